package treeops

import (
	"cmp"
	"slices"
)

const (
	groveLanes   = 128 // trees that take a step together
	groveColumns = 128 // bins that one shuffle can choose from
)

// step is one Split from each of many trees. A zero lane moves nothing.
type step struct{ column, bin, from, to [groveLanes]uint8 }

// leafRef finds a tree's leaf: its number is in lane, and its values start at first.
type leafRef struct{ lane, first uint32 }

// Grove serves one row at a time, with a tree in each vector lane.
type Grove struct {
	trees   [][]Tree // by class
	columns int
	steps   []step
	lengths []uint32    // steps in each group of lanes
	refs    [][]leafRef // by class
	leaves  []int32
}

// NewGrove takes each class's trees, over rows of the given number of columns.
func NewGrove(trees [][]Tree, columns int) *Grove {
	g := &Grove{trees: trees, columns: columns, refs: make([][]leafRef, len(trees))}
	if columns > groveColumns {
		return g
	}
	type member struct {
		Tree
		class int
	}
	var members []member
	for class := range trees {
		for _, t := range trees[class] {
			members = append(members, member{t, class})
		}
	}
	// Trees of like size share a group, so that few lanes idle.
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(len(b.splits), len(a.splits)) })
	var group []step
	for lane, m := range members {
		if lane%groveLanes == 0 {
			length := max(1, len(m.splits))
			g.lengths = append(g.lengths, uint32(length))
			g.steps = append(g.steps, make([]step, length)...)
			group = g.steps[len(g.steps)-length:]
		}
		for i, s := range m.splits {
			at, to := lane%groveLanes, &group[i]
			to.column[at], to.bin[at], to.from[at], to.to[at] = uint8(s.column), uint8(s.bin), uint8(s.from), uint8(s.to)
		}
		g.refs[m.class] = append(g.refs[m.class], leafRef{uint32(lane), uint32(len(g.leaves))})
		g.leaves = append(g.leaves, m.leaves...)
	}
	return g
}

// GroveWalker is one goroutine's working memory for a Grove.
type GroveWalker struct {
	grove   *Grove
	bins    []uint8
	reached []uint8 // the leaf number in each lane
}

// NewWalker returns working memory for one goroutine.
func (g *Grove) NewWalker() *GroveWalker {
	return &GroveWalker{g, make([]uint8, max(g.columns, groveColumns)), make([]uint8, len(g.lengths)*groveLanes)}
}

// Sum stores, for each class, the sum of the leaves that a row of bins reaches.
func (w *GroveWalker) Sum(scores []int32, bins []uint16) {
	g := w.grove
	for column, bin := range bins[:g.columns] {
		w.bins[column] = uint8(bin)
	}
	if len(g.lengths) > 0 && w.sumVector(scores) {
		return
	}
	for class, trees := range g.trees {
		var sum int32
		for i := range trees {
			sum += trees[i].leaves[trees[i].leaf(w.bins, 1)]
		}
		scores[class] = sum
	}
}
