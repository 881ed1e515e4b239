package treeops

const (
	// Block is the number of rows that the routines for many rows take at once.
	Block = 256
	// MaxLeaves is the size limit of a Tree: a leaf's number is one byte.
	MaxLeaves = 256

	leafWindow = 32 // kernels load leaves in whole windows
	eachByte   = 0x01010101
)

// Split moves the rows that stand at leaf From on to leaf To, if their bin in
// Column is above Bin. Every row starts at leaf 0, so a tree's splits in
// depth-first order take each row to its leaf without one branch.
type Split struct {
	Column        int
	Bin, From, To uint8
}

// wideSplit has each byte four times over, which makes a broadcast a plain load.
type wideSplit struct{ column, bin, from, to uint32 }

// Tree is a small tree over binned columns, with a whole number in each leaf.
// Whole numbers sum to the same bits in any order.
type Tree struct {
	splits  []wideSplit
	leaves  []int32
	columns int
}

// NewTree takes the splits in depth-first order and the leaves left to right.
func NewTree(splits []Split, leaves []int32) Tree {
	if len(leaves) != len(splits)+1 || len(leaves) > MaxLeaves {
		panic("treeops: wrong number of leaves")
	}
	t := Tree{splits: make([]wideSplit, len(splits))}
	t.leaves = append(make([]int32, 0, (len(leaves)+leafWindow-1)/leafWindow*leafWindow), leaves...)
	for i, s := range splits {
		if s.Column < 0 || s.To <= s.From || int(s.To) >= len(leaves) {
			panic("treeops: split out of range")
		}
		t.splits[i] = wideSplit{uint32(s.Column), uint32(s.Bin) * eachByte, uint32(s.From) * eachByte, uint32(s.To) * eachByte}
		t.columns = max(t.columns, s.Column+1)
	}
	return t
}

// AddTo adds each row's leaf to its score. Row i's bin in column c is bins[c*stride+i].
func (t *Tree) AddTo(scores *[Block]int32, bins []uint8, stride int) {
	if t.columns > 0 {
		_ = bins[(t.columns-1)*stride+Block-1]
	}
	if routeVector(scores, bins, stride, t.splits, t.leaves) {
		return
	}
	for i := range scores {
		scores[i] += t.leaves[t.leaf(bins[i:], stride)]
	}
}

// leaf follows one row, and visits only the splits on its way.
func (t *Tree) leaf(bins []uint8, stride int) int {
	first, end := 0, len(t.leaves)
	for at := 0; end-first > 1; {
		s := &t.splits[at]
		if to := int(uint8(s.to)); bins[int(s.column)*stride] > uint8(s.bin) {
			at, first = at+to-first, to
		} else {
			at, end = at+1, to
		}
	}
	return first
}
