package prepare

import (
	"cmp"
	"math"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

const neighbours = 3

// span is the range of some points in one column.
type span struct {
	column    int
	low, high float64
}

func (s span) width() float64 { return s.high - s.low }

// squaredGap is the squared distance from a row to the span.
func (s span) squaredGap(row []float32) float64 {
	value := float64(row[s.column])
	below, above := s.low-value, value-s.high
	gap := (below + math.Abs(below)) + (above + math.Abs(above))
	return gap * gap / 4
}

// cell is a box of points in a k-d tree: two halves, or else a leaf.
type cell struct {
	// narrowed is where the box differs from its parent's: first in the column that
	// was split, then in those that shrank by half with it, as payloads do with an ID.
	narrowed []span
	halves   [2]*cell

	leaf   int       // its number
	rows   []float32 // nil unless a leaf
	fixed  []int     // the columns in which a leaf's box has no width
	points treeops.Points
}

// kdTree holds some of a table's rows.
type kdTree struct {
	table  *learn.Table
	root   *cell
	leaves int
	count  int // neighbours to find
}

func newKDTree(table *learn.Table, rows []int) *kdTree {
	t := &kdTree{table: table, count: min(neighbours, len(rows))}
	t.root = t.build(slices.Clone(rows), slices.Repeat([]span{{high: math.Inf(1)}}, table.Width), 0)
	return t
}

func (t *kdTree) boundsOf(rows []int) []span {
	entries := make([]treeops.Entry, len(rows))
	for i, row := range rows {
		entries[i] = treeops.NewEntry(row, 0)
	}
	low, high, bounds := make([]float32, t.table.Width), make([]float32, t.table.Width), make([]span, t.table.Width)
	treeops.Ranges(low, high, entries, t.table.X)
	for column := range bounds {
		bounds[column] = span{column, float64(low[column]), float64(high[column])}
	}
	return bounds
}

// build makes the cell of the rows on one side of a split of the parent's box.
func (t *kdTree) build(rows []int, parent []span, split int) *cell {
	bounds, box := t.boundsOf(rows), slices.Clone(parent)
	c := &cell{narrowed: []span{bounds[split]}}
	box[split] = bounds[split]
	for column, b := range bounds {
		if b.width() < box[column].width()/2 {
			c.narrowed, box[column] = append(c.narrowed, b), b
		}
	}
	widest := slices.MaxFunc(bounds, func(a, b span) int { return cmp.Compare(a.width(), b.width()) })
	if widest.width() == 0 {
		rows = rows[:min(len(rows), neighbours)] // more copies of one point change nothing
	}
	if len(rows) > treeops.PointLanes {
		middle := t.halve(rows, widest.column)
		c.halves = [2]*cell{t.build(rows[:middle], box, widest.column), t.build(rows[middle:], box, widest.column)}
		return c
	}
	var varying []int
	for column, b := range box {
		if b.width() > 0 {
			varying = append(varying, column)
		} else {
			c.fixed = append(c.fixed, column)
		}
	}
	c.leaf, c.rows = t.leaves, t.table.Subset(rows).X
	c.points = treeops.NewPoints(c.rows, t.table.Width, varying)
	t.leaves++
	return c
}

// halve sorts rows by a column that varies, and returns a place near the middle between two unequal values.
func (t *kdTree) halve(rows []int, column int) int {
	value := func(row int) float32 { return t.table.X[row*t.table.Width+column] }
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(value(a), value(b)) })
	middle := (len(rows)/treeops.PointLanes + 1) / 2 * treeops.PointLanes // so that leaves are full
	for step := 1; middle <= 0 || middle >= len(rows) || value(rows[middle-1]) == value(rows[middle]); step++ {
		middle += step * (1 - step%2*2) // one down, one up, two down, ...
	}
	return middle
}
