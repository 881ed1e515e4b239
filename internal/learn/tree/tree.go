// Package tree grows decision trees, forests and boosted trees, all with one
// grower. A rule says how each kind chooses its splits.
package tree

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Leaf is the Column of a Node that has no children.
const Leaf = -1

// DepthLimit bounds every tree, even one that is grown without a limit.
const DepthLimit = 1024

// Node sends a row right if its value in Column is above Threshold. So NaN goes left.
type Node struct {
	_         struct{} `cbor:",toarray"`
	Column    int32
	Threshold float32
}

// Tree is nodes in depth-first order, left first. Its leaves are numbered in that order.
type Tree []Node

// Leaves returns the number of leaves.
func (t Tree) Leaves() int { return (len(t) + 1) / 2 }

// check reports whether stored nodes make one whole tree over width columns.
func (t Tree) check(width int) error {
	pending := []int{0} // the depths of the nodes still to come
	for _, node := range t {
		if len(pending) == 0 {
			return errors.New("a tree has nodes after its last leaf")
		}
		depth := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		switch {
		case node.Column == Leaf:
		case node.Column < 0 || int(node.Column) >= width:
			return fmt.Errorf("a tree splits on column %d of %d", node.Column, width)
		case math.IsNaN(float64(node.Threshold)) || depth >= DepthLimit:
			return fmt.Errorf("a tree splits at %v, at depth %d", node.Threshold, depth)
		default:
			pending = append(pending, depth+1, depth+1)
		}
	}
	if len(pending) > 0 {
		return errors.New("a tree lacks leaves")
	}
	return nil
}

func checkImportances(importances []float64, width int) error {
	if len(importances) != width || slices.ContainsFunc(importances, isNoShare) {
		return fmt.Errorf("its importances are not %d shares", width)
	}
	return nil
}

func isNoShare[F float32 | float64](value F) bool {
	return value < 0 || value > 1 || math.IsNaN(float64(value))
}

// inRange reports a setting that is outside its range, or NaN.
func inRange[N int | float64](name string, value, low, high N) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s %v: want %v to %v", name, value, low, high)
}
