package tree

import (
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
)

type entry = treeops.Entry

// split sends the rows whose bin in column is above bin to the right.
type split struct {
	column, bin int
	threshold   float32
	gain        float64
}

// rule is what sets one kind of tree apart. S is what it knows of a node's rows.
type rule[S any] interface {
	// choose returns the node's split, if it should have one.
	choose(node S, rows []entry) (split, bool)
	// divide follows choose, and returns the two children. Their rows are nil if
	// they are bound to be leaves.
	divide(node S, s split, left, right []entry) (S, S)
	// leaf records the next leaf's value.
	leaf(node S)
}

// grower grows trees depth first, one after another, on one goroutine.
type grower[B bin, S any] struct {
	data     *binned[B]
	rule     rule[S]
	maxDepth int

	nodes Tree
	gains []float64 // of the latest tree, by column
	spare []entry
}

func newGrower[B bin, S any](data *binned[B], r rule[S], maxDepth int) *grower[B, S] {
	return &grower[B, S]{data: data, rule: r, maxDepth: maxDepth, gains: make([]float64, len(data.scales))}
}

// grow returns a new tree. It reorders rows.
func (g *grower[B, S]) grow(root S, rows []entry) Tree {
	g.nodes = g.nodes[:0]
	clear(g.gains)
	if g.spare == nil {
		g.spare = make([]entry, g.data.stride)
	}
	g.branch(root, rows, 0)
	return slices.Clone(g.nodes)
}

func (g *grower[B, S]) branch(node S, rows []entry, depth int) {
	s, ok := split{}, depth < g.maxDepth
	if ok {
		s, ok = g.rule.choose(node, rows)
	}
	if !ok {
		g.nodes = append(g.nodes, Node{Column: Leaf})
		g.rule.leaf(node)
		return
	}
	g.nodes = append(g.nodes, Node{Column: int32(s.column), Threshold: s.threshold})
	g.gains[s.column] += s.gain
	var leftRows, rightRows []entry
	if depth+1 < g.maxDepth {
		middle := treeops.Partition(rows, g.spare, g.data.column(s.column), B(s.bin))
		leftRows, rightRows = rows[:middle], rows[middle:]
	}
	left, right := g.rule.divide(node, s, leftRows, rightRows)
	g.branch(left, leftRows, depth+1)
	g.branch(right, rightRows, depth+1)
}
