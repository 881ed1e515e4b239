package tree

import "math/rand/v2"

// mass is a number of rows above their total weight, so that one addition sums both.
type mass uint64

func newMass(rows int, weight uint32) mass { return mass(rows)<<32 | mass(weight) }

func (m mass) rows() int       { return int(m >> 32) }
func (m mass) weight() float64 { return float64(uint32(m)) }

// In a forest, an entry's tag is its weight, and a node's entries are sorted by class.
func entryMass(e entry) mass { return newMass(1, e.Tag()) }

// giniNode is what a node holds of each class.
type giniNode struct {
	masses   []mass
	constant int // this many columns, at the front of gini.order, do not vary here
}

// gini is the search for a forest's splits. It lowers the Gini impurity
// as far as a few random columns allow, as scikit-learn's trees do.
type gini struct {
	Growth
	classes    int
	candidates int

	random *rand.Rand
	order  []int // of columns
	leaves Shares
	idle   [][]mass

	// The search of one node.
	present  []presentClass
	total    mass
	best     split // its gain is a purity until the search ends
	constant int
}

type presentClass struct {
	class           int
	all, left, kept mass // in the node, left of the split on trial, and left of the best
}

func newGini(width, classes int, growth Growth) *gini {
	return &gini{Growth: growth, classes: classes, candidates: growth.Candidates.of(width), order: make([]int, width)}
}

// root starts a tree, and returns an empty node.
func (g *gini) root(random *rand.Rand) giniNode {
	g.random, g.leaves = random, Shares{}
	for i := range g.order {
		g.order[i] = i
	}
	return g.newNode()
}

func (g *gini) newNode() giniNode {
	last := len(g.idle) - 1
	if last < 0 {
		return giniNode{masses: make([]mass, g.classes)}
	}
	node := giniNode{masses: g.idle[last]}
	g.idle = g.idle[:last]
	clear(node.masses)
	return node
}

// begin starts the search of a node, and reports whether it may be split.
func (g *gini) begin(node giniNode) bool {
	g.present, g.total = g.present[:0], 0
	for class, m := range node.masses {
		if m != 0 {
			g.present, g.total = append(g.present, presentClass{class: class, all: m}), g.total+m
		}
	}
	g.best.gain, g.constant = -1, node.constant
	return len(g.present) > 1 && g.total.rows() >= max(g.MinSplit, 2*g.MinLeaf)
}

// drawColumns offers columns without replacement to try, which reports whether
// one varies. A constant one counts as drawn, but drawing goes on until one varies.
func (g *gini) drawColumns(try func(column int) bool) {
	known, end := g.constant, len(g.order) // known constants not yet drawn; the end of the undrawn columns
	for drawn := 0; end > g.constant && (drawn < g.candidates || end == len(g.order)); drawn++ {
		pick := g.random.IntN(known+end-g.constant) - known
		if pick < 0 {
			known--
			continue
		}
		pick += g.constant
		to := g.constant
		if try(g.order[pick]) {
			end--
			to = end
		} else {
			g.constant++
		}
		g.order[pick], g.order[to] = g.order[to], g.order[pick]
	}
}

// drawBetween returns a random threshold that low does not exceed and high does.
func (g *gini) drawBetween(low, high float32) float32 {
	share := float32(int32(g.random.Uint32()>>8)) / (1 << 24)
	if threshold := low + float32(share*(high-low)); threshold < high {
		return threshold
	}
	return low // after rounding up, or in an infinite range
}

// improves reports whether the split on trial is the best so far, and if so keeps
// its masses. A side's purity is the squares of its classes' weights over its own
// weight; the sum of both rises by as much as the weighted Gini impurity falls.
func (g *gini) improves() bool {
	var left mass
	var leftSquares, rightSquares int64
	for i := range g.present {
		p := &g.present[i]
		l, r := int64(uint32(p.left)), int64(uint32(p.all-p.left))
		left, leftSquares, rightSquares = left+p.left, leftSquares+l*l, rightSquares+r*r
	}
	right := g.total - left
	purity := float64(leftSquares)/left.weight() + float64(rightSquares)/right.weight()
	if purity <= g.best.gain || min(left.rows(), right.rows()) < g.MinLeaf {
		return false
	}
	g.best.gain = purity
	for i := range g.present {
		g.present[i].kept = g.present[i].left
	}
	return true
}

// end returns the best split of the search, if there was any.
func (g *gini) end() (split, bool) {
	found, squares := g.best.gain >= 0, 0.0
	for _, p := range g.present {
		squares += float64(p.all.weight() * p.all.weight())
	}
	g.best.gain = max(0, g.best.gain-squares/g.total.weight())
	return g.best, found
}

func (g *gini) divide(node giniNode, _, _ []entry) (left, right giniNode) {
	left, right = g.newNode(), node
	left.constant, right.constant = g.constant, g.constant
	for _, p := range g.present {
		left.masses[p.class], right.masses[p.class] = p.kept, p.all-p.kept
	}
	return left, right
}

func (g *gini) leaf(node giniNode) {
	g.begin(node)
	g.idle = append(g.idle, node.masses)
	if len(g.present) == 1 {
		g.leaves.Rows = append(g.leaves.Rows, uint32(g.present[0].class))
		return
	}
	g.leaves.Rows = append(g.leaves.Rows, uint32(g.classes+len(g.leaves.Mixed)/g.classes))
	for _, m := range node.masses {
		g.leaves.Mixed = append(g.leaves.Mixed, float32(m.weight()/g.total.weight()))
	}
}
