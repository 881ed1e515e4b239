package tree

import (
	"math"
	"math/bits"
	"math/rand/v2"
)

// giniBins is the most bins in a column of a decision tree or a forest.
const giniBins = 1024

// mass is a number of rows above their total weight, so that one addition sums both.
type mass uint64

const oneRow mass = 1 << 32

func (m mass) rows() int       { return int(m >> 32) }
func (m mass) weight() float64 { return float64(uint32(m)) }

// An entry's tag is its weight above its class.
const classBits = 8

func entryClass(e entry) uint8 { return uint8(e.Tag()) }
func entryMass(e entry) mass   { return oneRow | mass(e.Tag()>>classBits) }

// giniNode is what a node holds of each class.
type giniNode struct {
	masses   []mass
	constant int // this many columns, at the front of the rule's order, do not vary here
}

// giniRule splits so as to lower the Gini impurity most, among a few columns
// drawn at random, as scikit-learn's trees do.
type giniRule struct {
	Growth
	data       *binned[uint16]
	classes    int
	candidates int
	randomCuts bool // try one random threshold per column, not all

	random *rand.Rand
	order  []int // of columns
	leaves Shares
	idle   [][]mass

	// The search of one node.
	present    []uint8 // classes
	total      mass
	cells      [][giniBins]mass // by class; all zero between searches
	occupied   []uint16         // bins, rising
	left, kept []mass           // by index into present: running, and at the best split
	best       split
	constant   int
}

func newGiniRule(data *binned[uint16], classes int, growth Growth, randomCuts bool) *giniRule {
	width := len(data.scales)
	return &giniRule{
		Growth: growth, data: data, classes: classes, candidates: growth.Candidates.of(width), randomCuts: randomCuts,
		order: make([]int, width), cells: make([][giniBins]mass, classes), occupied: make([]uint16, giniBins),
		left: make([]mass, classes), kept: make([]mass, classes),
	}
}

// root starts a tree on rows.
func (r *giniRule) root(rows []entry, random *rand.Rand) giniNode {
	r.random, r.leaves = random, Shares{}
	for i := range r.order {
		r.order[i] = i
	}
	node := r.newNode()
	for _, e := range rows {
		node.masses[entryClass(e)] += entryMass(e)
	}
	return node
}

func (r *giniRule) newNode() giniNode {
	last := len(r.idle) - 1
	if last < 0 {
		return giniNode{masses: make([]mass, r.classes)}
	}
	node := giniNode{masses: r.idle[last]}
	r.idle = r.idle[:last]
	clear(node.masses)
	return node
}

// survey notes which classes a node holds, and their total.
func (r *giniRule) survey(node giniNode) {
	r.present, r.total = r.present[:0], 0
	for class, m := range node.masses {
		if m != 0 {
			r.present, r.total = append(r.present, uint8(class)), r.total+m
		}
	}
}

// choose draws columns without replacement. A constant one counts as drawn, but
// the drawing goes on until one varies.
func (r *giniRule) choose(node giniNode, rows []entry) (split, bool) {
	r.survey(node)
	if len(r.present) < 2 || len(rows) < max(r.MinSplit, 2*r.MinLeaf) {
		return split{}, false
	}
	r.best, r.constant = split{gain: -1}, node.constant
	known, end := node.constant, len(r.order) // known constants not yet drawn; the end of the undrawn columns
	for drawn := 0; end > r.constant && (drawn < r.candidates || end == len(r.order)); drawn++ {
		pick := r.random.IntN(known+end-r.constant) - known
		if pick < 0 {
			known--
			continue
		}
		pick += r.constant
		to := r.constant
		if r.try(node, rows, r.order[pick]) {
			end--
			to = end
		} else {
			r.constant++
		}
		r.order[pick], r.order[to] = r.order[to], r.order[pick]
	}
	if r.best.gain < 0 {
		return split{}, false
	}
	clear(r.left)
	r.best.gain = max(0, r.best.gain-r.purity(node, 0))
	return r.best, true
}

// try improves r.best with a split on column if it can, and reports whether the column varies.
func (r *giniRule) try(node giniNode, rows []entry, column int) bool {
	s := &r.data.scales[column]
	if s.bins() == 1 {
		return false
	}
	occupied := r.count(rows, r.data.column(column), s.bins())
	clear(r.left)
	switch {
	case len(occupied) == 1:
	case r.randomCuts:
		r.tryRandomCut(node, column, occupied)
	default:
		r.tryEveryCut(node, column, occupied)
	}
	for _, class := range r.present {
		cells := &r.cells[class]
		for _, bin := range occupied {
			cells[bin%giniBins] = 0
		}
	}
	return len(occupied) > 1
}

// count fills the cells, and returns the bins that have rows.
func (r *giniRule) count(rows []entry, column []uint16, bins int) []uint16 {
	cells, occupied, n := r.cells, r.occupied, 0
	if len(rows) > 2*bins { // then looking at every bin costs less than noting each row's
		for _, e := range rows {
			cells[entryClass(e)][column[e.Row()]%giniBins] += entryMass(e)
		}
		for bin := range bins {
			var sum mass
			for _, class := range r.present {
				sum |= cells[class][bin]
			}
			occupied[n] = uint16(bin)
			n += min(sum.rows(), 1)
		}
		return occupied[:n]
	}
	var seen [giniBins / 64]uint64
	for _, e := range rows {
		bin := column[e.Row()] % giniBins
		cells[entryClass(e)][bin] += entryMass(e)
		seen[bin/64] |= 1 << (bin % 64)
	}
	for word, mask := range seen[:(bins+63)/64] {
		for ; mask != 0; mask &= mask - 1 {
			occupied[n] = uint16(word*64 + bits.TrailingZeros64(mask))
			n++
		}
	}
	return occupied[:n]
}

// moveLeft adds one bin to r.left, and returns its mass.
func (r *giniRule) moveLeft(bin uint16) (moved mass) {
	for i, class := range r.present {
		m := r.cells[class][bin%giniBins]
		r.left[i] += m
		moved += m
	}
	return moved
}

// purity is, summed over both sides, the squares of the classes' weights over the
// side's weight. It rises by as much as the weighted Gini impurity falls.
func (r *giniRule) purity(node giniNode, left mass) float64 {
	var leftSquares, rightSquares uint64
	for i, class := range r.present {
		l, all := uint64(uint32(r.left[i])), uint64(uint32(node.masses[class]))
		leftSquares += l * l
		rightSquares += (all - l) * (all - l)
	}
	return float64(int64(leftSquares))/float64(max(1, uint32(left))) + float64(int64(rightSquares))/(r.total-left).weight()
}

// improves reports whether the split that r.left describes is the best so far, and if so keeps its masses.
func (r *giniRule) improves(node giniNode, left mass) bool {
	if min(left.rows(), (r.total-left).rows()) < r.MinLeaf {
		return false
	}
	purity := r.purity(node, left)
	if purity <= r.best.gain {
		return false
	}
	r.best.gain = purity
	for i := range r.present {
		r.kept[i] = r.left[i]
	}
	return true
}

func (r *giniRule) tryEveryCut(node giniNode, column int, occupied []uint16) {
	var left mass
	best := -1
	for i, bin := range occupied[:len(occupied)-1] {
		if left += r.moveLeft(bin); r.improves(node, left) {
			best = i
		}
	}
	if s := &r.data.scales[column]; best >= 0 {
		r.best.column, r.best.bin = column, int(occupied[best])
		r.best.threshold = midway(s.high[occupied[best]], s.low[occupied[best+1]])
	}
}

func (r *giniRule) tryRandomCut(node giniNode, column int, occupied []uint16) {
	s, last := &r.data.scales[column], len(occupied)-1
	low, high := max(s.low[occupied[0]], -math.MaxFloat32), min(s.high[occupied[last]], math.MaxFloat32)
	threshold := float32(float64(low) + float64(r.random.Float64()*(float64(high)-float64(low))))
	left, next := r.moveLeft(occupied[0]), 1
	for ; next < last && s.low[occupied[next]] <= threshold; next++ {
		left += r.moveLeft(occupied[next])
	}
	if !r.improves(node, left) {
		return
	}
	if below, above := s.high[occupied[next-1]], s.low[occupied[next]]; threshold < below || threshold >= above {
		threshold = midway(below, above) // it fell inside a bin
	}
	r.best.column, r.best.bin, r.best.threshold = column, int(occupied[next-1]), threshold
}

func (r *giniRule) divide(node giniNode, _ split, _, _ []entry) (left, right giniNode) {
	left, right = r.newNode(), node
	left.constant, right.constant = r.constant, r.constant
	for i, class := range r.present {
		left.masses[class] = r.kept[i]
		right.masses[class] -= r.kept[i]
	}
	return left, right
}

func (r *giniRule) leaf(node giniNode) {
	r.survey(node)
	r.idle = append(r.idle, node.masses)
	if len(r.present) == 1 {
		r.leaves.Rows = append(r.leaves.Rows, uint32(r.present[0]))
		return
	}
	r.leaves.Rows = append(r.leaves.Rows, uint32(r.classes+len(r.leaves.Mixed)/r.classes))
	for _, m := range node.masses {
		r.leaves.Mixed = append(r.leaves.Mixed, float32(m.weight()/r.total.weight()))
	}
}
