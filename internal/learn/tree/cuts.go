package tree

import (
	"math/bits"

	"github.com/canward/canward/internal/kernel/treeops"
)

// forestBins is the most bins in a column of a decision tree or a random forest.
const forestBins = 1024

// cutRule tries a threshold after each bin of a candidate column, or at one random place.
type cutRule struct {
	*gini
	data     *binned[uint16]
	cells    [][forestBins]mass // by index into present; all zero between columns
	occupied [forestBins]uint16
	small    *smallNodes // nil unless cuts are random
}

func (r *cutRule) partition(rows, spare []entry, s split) int {
	if r.small.takes(rows) {
		return r.small.partition(rows, spare, s)
	}
	return treeops.PartitionBins(rows, spare, r.data.column(s.column), uint16(s.bin))
}

func (r *cutRule) choose(node giniNode, rows []entry) (split, bool) {
	if !r.begin(node) {
		return split{}, false
	}
	if r.small.takes(rows) {
		r.small.search(rows)
		return r.end()
	}
	r.drawColumns(func(column int) bool {
		switch r.data.scales[column].bins() {
		case 1:
			return false
		case 2:
			return r.tryOnlyCut(rows, column)
		}
		occupied := r.count(rows, r.data.column(column), r.data.scales[column].bins())
		if r.small != nil && len(occupied) > 1 {
			r.tryRandomCut(column, occupied)
		} else {
			r.tryEveryCut(column, occupied)
		}
		return len(occupied) > 1
	})
	return r.end()
}

func (r *cutRule) keep(column int, left, right uint16) {
	s := &r.data.scales[column]
	r.best.column, r.best.bin, r.best.threshold = column, int(left), midway(s.high[left], s.low[right])
}

// tryOnlyCut sums in a register: adding to the same two cells would wait on memory.
func (r *cutRule) tryOnlyCut(rows []entry, column int) (varies bool) {
	bins := r.data.column(column)
	var left mass
	for i := range r.present {
		p := &r.present[i]
		p.left = p.all - newMass(treeops.SumOfOnes(rows[:p.all.rows()], bins))
		left, rows = left+p.left, rows[p.all.rows():]
	}
	if left == 0 || left == r.total {
		return false
	}
	if r.improves() {
		r.keep(column, 0, 1)
	}
	return true
}

// moveLeft empties one bin's cells into the left side.
func (r *cutRule) moveLeft(bin uint16) {
	cells := r.cells[:len(r.present)]
	for i := range cells {
		cell := &cells[i][bin%forestBins]
		r.present[i].left, *cell = r.present[i].left+*cell, 0
	}
}

func (r *cutRule) tryEveryCut(column int, occupied []uint16) {
	best := -1
	for at, bin := range occupied {
		if r.moveLeft(bin); at+1 < len(occupied) && r.improves() {
			best = at
		}
	}
	if best >= 0 {
		r.keep(column, occupied[best], occupied[best+1])
	}
}

func (r *cutRule) tryRandomCut(column int, occupied []uint16) {
	s, last := &r.data.scales[column], len(occupied)-1
	threshold, next := r.drawBetween(s.low[occupied[0]], s.high[occupied[last]]), 0
	for ; next == 0 || next < last && s.low[occupied[next]] <= threshold; next++ {
		r.moveLeft(occupied[next])
	}
	if r.improves() {
		r.keep(column, occupied[next-1], occupied[next])
		if threshold >= s.high[occupied[next-1]] && threshold < s.low[occupied[next]] { // else it fell inside a bin
			r.best.threshold = threshold
		}
	}
	for i := range r.present {
		clear(r.cells[i][occupied[next] : occupied[last]+1])
	}
}

// count fills the cells, empties the left side, and returns the bins that have rows.
func (r *cutRule) count(rows []entry, column []uint16, bins int) []uint16 {
	var seen [forestBins / 64]uint64
	for i, p := range r.present {
		cells, own := &r.cells[i], rows[:p.all.rows()]
		rows, r.present[i].left = rows[len(own):], 0
		if len(own) < bins {
			for _, e := range own {
				bin := column[e.Row()] % forestBins
				cells[bin] += entryMass(e)
				seen[bin/64] |= 1 << (bin % 64)
			}
			continue
		}
		for _, e := range own { // so many that looking at every bin costs less than noting each row's
			cells[column[e.Row()]%forestBins] += entryMass(e)
		}
		for word := range (bins + 63) / 64 {
			var mask uint64
			for _, m := range cells[word*64:][:64] {
				mask = mask>>1 | uint64(-m)&(1<<63)
			}
			seen[word] |= mask
		}
	}
	occupied := r.occupied[:0]
	for word, mask := range seen[:(bins+63)/64] {
		for ; mask != 0; mask &= mask - 1 {
			occupied = append(occupied, uint16(word*64+bits.TrailingZeros64(mask)))
		}
	}
	return occupied
}
