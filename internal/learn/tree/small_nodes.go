package tree

import (
	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

// smallNodes tries random cuts in nodes whose rows fit in the cache. There a few
// vector instructions take all of a row's columns, for less than it costs to
// start on one column's bins.
type smallNodes struct {
	*gini
	table    *learn.Table
	weighted bool

	drawn                 []int
	low, high, thresholds []float32
	rows, weights         []uint32 // above the thresholds: by index into present, then column
}

func newSmallNodes(g *gini, table *learn.Table, weighted bool) *smallNodes {
	r := &smallNodes{gini: g, table: table, weighted: weighted}
	r.low, r.high, r.thresholds = make([]float32, table.Width), make([]float32, table.Width), make([]float32, table.Width)
	r.rows = make([]uint32, table.Classes*table.Width)
	if r.weights = r.rows; weighted {
		r.weights = make([]uint32, len(r.rows))
	}
	return r
}

func (r *smallNodes) takes(rows []entry) bool {
	const mostRows = 1024
	return r != nil && len(rows) <= mostRows
}

func (r *smallNodes) partition(rows, spare []entry, s split) int {
	return treeops.Partition(rows, spare, r.table.X[s.column:], r.table.Width, s.threshold)
}

func (r *smallNodes) search(rows []entry) {
	treeops.Ranges(r.low, r.high, rows, r.table.X)
	r.drawn = r.drawn[:0]
	r.drawColumns(r.drawThreshold)
	width := r.table.Width
	for i, p := range r.present {
		own := rows[:p.all.rows()]
		rows = rows[len(own):]
		treeops.Above(r.rows[i*width:], r.thresholds, own, r.table.X, false)
		if r.weighted {
			treeops.Above(r.weights[i*width:], r.thresholds, own, r.table.X, true)
		}
	}
	for _, column := range r.drawn {
		for i := range r.present {
			r.present[i].left = r.present[i].all - newMass(int(r.rows[i*width+column]), r.weights[i*width+column])
		}
		if r.improves() {
			r.best.column, r.best.threshold = column, r.thresholds[column]
		}
	}
}

func (r *smallNodes) drawThreshold(column int) (varies bool) {
	low, high := r.low[column], r.high[column]
	if low >= high {
		return false
	}
	r.thresholds[column], r.drawn = r.drawBetween(low, high), append(r.drawn, column)
	return true
}
