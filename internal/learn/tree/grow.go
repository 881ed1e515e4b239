package tree

import (
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

type entry = treeops.Entry

// split sends the rows whose value in column is above threshold to the right.
type split struct {
	column    int
	threshold float32
	bin       int // the last on the left, if the rule has bins
	gain      float64
}

// rule is what sets one kind of tree apart. S is what it knows of a node's rows.
type rule[S any] interface {
	// choose returns the node's split, if it should have one.
	choose(node S, rows []entry) (split, bool)
	// partition moves the rows that go left to the front, and returns their number.
	partition(rows, spare []entry, s split) int
	// divide follows choose, and returns the two children. Their rows are nil if
	// they are bound to be leaves.
	divide(node S, left, right []entry) (S, S)
	// leaf records the next leaf's value.
	leaf(node S)
}

// grower grows trees depth first, one after another, on one goroutine.
type grower[S any] struct {
	rule     rule[S]
	maxDepth int

	nodes Tree
	gains []float64 // of the latest tree, by column
	spare []entry
}

func newGrower[S any](r rule[S], table *learn.Table, maxDepth int) *grower[S] {
	return &grower[S]{rule: r, maxDepth: maxDepth, gains: make([]float64, table.Width), spare: make([]entry, table.Len())}
}

// grow returns a new tree. It reorders rows.
func (g *grower[S]) grow(root S, rows []entry) Tree {
	g.nodes = g.nodes[:0]
	clear(g.gains)
	g.branch(root, rows, 0)
	return slices.Clone(g.nodes)
}

func (g *grower[S]) branch(node S, rows []entry, depth int) {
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
		middle := g.rule.partition(rows, g.spare, s)
		leftRows, rightRows = rows[:middle], rows[middle:]
	}
	left, right := g.rule.divide(node, leftRows, rightRows)
	g.branch(left, leftRows, depth+1)
	g.branch(right, rightRows, depth+1)
}
