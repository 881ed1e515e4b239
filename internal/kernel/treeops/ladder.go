// Package treeops holds the inner loops that grow and serve decision trees.
// Each gives the same bits at every kernel level and on every architecture.
package treeops

//go:generate go run -C ../_gen ./treeops -out ../treeops/treeops_amd64.s -stubs ../treeops/treeops_amd64.go -pkg treeops

import "math"

const rung = 16 // edges compared at once

// MaxEdges is the most edges that one column may have.
const MaxEdges = rung*rung*rung - 1

// Ladders finds the bins of values among the sorted edges of several columns.
// A value's bin is the number of edges below it; NaN's is zero.
type Ladders struct {
	edges  [][]float32
	rungs  []float32 // for each column a 16-way search tree, level by level
	levels int
	size   int // of one column's search tree
}

// NewLadders takes each column's edges, in rising order.
func NewLadders(edges ...[]float32) *Ladders {
	l := &Ladders{edges: edges, levels: 1, size: rung}
	bins := rung
	for _, column := range edges {
		if len(column) > MaxEdges {
			panic("treeops: too many edges")
		}
		for len(column) >= bins {
			bins *= rung
			l.levels++
			l.size += bins
		}
	}
	l.rungs = make([]float32, 0, l.size*len(edges))
	for _, column := range edges {
		for step := bins / rung; step > 0; step /= rung {
			for at := step - 1; at < bins; at += step {
				edge := float32(math.Inf(1))
				if at < len(column) {
					edge = column[at]
				}
				l.rungs = append(l.rungs, edge)
			}
		}
	}
	return l
}

// Row stores the bin of one value from each column.
func (l *Ladders) Row(dst []uint16, row []float32) {
	dst, row = dst[:len(l.edges)], row[:len(l.edges)]
	if climbVector(dst, row, 1, l.rungs, l.size, l.levels) {
		return
	}
	for column, value := range row {
		dst[column] = edgesBelow(l.edges[column], value)
	}
}

// Column fills dst with the bins of values[0], values[stride] and so on.
func (l *Ladders) Column(dst []uint16, column int, values []float32, stride int) {
	if len(dst) == 0 {
		return
	}
	values = values[:(len(dst)-1)*stride+1]
	if climbVector(dst, values, stride, l.rungs[column*l.size:][:l.size], 0, l.levels) {
		return
	}
	for i := range dst {
		dst[i] = edgesBelow(l.edges[column], values[i*stride])
	}
}

func edgesBelow(edges []float32, value float32) uint16 {
	below := 0
	for left := len(edges); left > 0; left /= 2 {
		half := (left + 1) / 2
		below += half & -oneIf(edges[below+half-1] < value)
	}
	return uint16(below)
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
