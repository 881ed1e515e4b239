package prepare

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

const neighbours = 3

// cell is a box of points in a k-d tree: two halves, or else a leaf.
type cell struct {
	column int
	spans  [2]span // of each half, in column
	halves [2]*cell

	rows   []int
	points treeops.Points
}

type span struct{ low, high float32 }

// squaredGap is the squared distance from a value to the span.
func (s span) squaredGap(value float32) float64 {
	gap := 0.0
	if value < s.low {
		gap = float64(s.low) - float64(value)
	} else if value > s.high {
		gap = float64(value) - float64(s.high)
	}
	return gap * gap
}

// neighbourIndex finds the nearest among some of a table's rows.
type neighbourIndex struct {
	table  *learn.Table
	root   *cell
	bounds []span
	count  int // neighbours to find
}

func newNeighbourIndex(table *learn.Table, rows []int) *neighbourIndex {
	index := &neighbourIndex{table: table, count: min(neighbours, len(rows))}
	index.bounds = index.boundsOf(rows)
	index.root = index.build(slices.Clone(rows), index.bounds)
	return index
}

func (x *neighbourIndex) boundsOf(rows []int) []span {
	bounds := slices.Repeat([]span{{math.MaxFloat32, -math.MaxFloat32}}, x.table.Width)
	for _, row := range rows {
		for column, value := range x.table.Row(row) {
			if b := &bounds[column]; value < b.low || value > b.high {
				*b = span{min(b.low, value), max(b.high, value)}
			}
		}
	}
	return bounds
}

// build splits the widest column near its median, between two unequal values.
func (x *neighbourIndex) build(rows []int, bounds []span) *cell {
	c := new(cell)
	for column, b := range bounds {
		if widest := bounds[c.column]; b.high-b.low > widest.high-widest.low {
			c.column = column
		}
	}
	if widest := bounds[c.column]; widest.low == widest.high {
		rows = rows[:min(len(rows), neighbours)] // more copies of one point change nothing
	}
	if len(rows) <= treeops.PointLanes {
		c.rows, c.points = rows, treeops.NewPoints(x.table.Subset(rows).X, x.table.Width)
		return c
	}
	value := func(row int) float32 { return x.table.X[row*x.table.Width+c.column] }
	slices.SortFunc(rows, func(a, b int) int { return cmp.Compare(value(a), value(b)) })
	middle := (len(rows)/treeops.PointLanes + 1) / 2 * treeops.PointLanes // so that leaves are full
	differs := func(at int) bool { return at > 0 && at < len(rows) && value(rows[at-1]) != value(rows[at]) }
	for step := 1; !differs(middle); step++ {
		middle += step * (1 - step%2*2) // one down, one up, two down, ...
	}
	for side, half := range [][]int{rows[:middle], rows[middle:]} {
		bounds := x.boundsOf(half)
		c.spans[side], c.halves[side] = bounds[c.column], x.build(half, bounds)
	}
	return c
}

// searcher is one goroutine's working memory for an index. Its distances are squared.
type searcher struct {
	*neighbourIndex
	query   []float32
	gaps    []float64 // from the query to the current cell, by column
	nearest []float64 // rising; the last is the radius of the search
	first   bool      // stop at the first point inside the radius
}

func (x *neighbourIndex) newSearcher() *searcher {
	return &searcher{neighbourIndex: x, gaps: make([]float64, x.table.Width), nearest: make([]float64, x.count)}
}

// slack widens every bound by far more than its rounding error.
const slack = 1 + 1e-9

// sumWithin returns the sum of the distances to the query's nearest points, unless it is above limit.
func (s *searcher) sumWithin(query []float32, limit float64) (sum float64, ok bool) {
	s.query = query
	gap := 0.0
	for column, value := range query {
		s.gaps[column] = s.bounds[column].squaredGap(value)
		gap += s.gaps[column]
	}
	// Most rows fail the cheaper test: even their nearest is farther than an even share of the limit.
	if !s.search(gap, limit/float64(s.count), true) {
		return 0, false
	}
	s.search(gap, limit-float64(s.count-1)*math.Sqrt(gap)/slack, false)
	for _, distance := range s.nearest {
		sum += math.Sqrt(distance)
	}
	return sum, sum <= limit
}

// search fills s.nearest with the points inside radius, and reports whether there is one.
func (s *searcher) search(gap, radius float64, first bool) bool {
	outside := radius*radius*slack + 1e-300
	for i := range s.nearest {
		s.nearest[i] = outside
	}
	s.first = first
	s.visit(s.root, gap)
	return s.nearest[0] < outside
}

func (s *searcher) visit(c *cell, gap float64) {
	radius := s.nearest[len(s.nearest)-1]
	if gap >= radius*slack || s.first && s.nearest[0] < radius {
		return
	}
	if c.rows != nil {
		s.scan(c)
		return
	}
	value, before := s.query[c.column], s.gaps[c.column]
	near, far := c.halves[0], c.halves[1]
	nearGap, farGap := c.spans[0].squaredGap(value), c.spans[1].squaredGap(value)
	if farGap < nearGap {
		near, far, nearGap, farGap = far, near, farGap, nearGap
	}
	s.gaps[c.column] = nearGap
	s.visit(near, gap+(nearGap-before))
	s.gaps[c.column] = farGap
	s.visit(far, gap+(farGap-before))
	s.gaps[c.column] = before
}

// scan screens a leaf in float32, and measures in float64 the few points that pass.
func (s *searcher) scan(c *cell) {
	var rough [treeops.PointLanes]float32
	last := len(s.nearest) - 1
	bar := c.points.Bar(s.nearest[last])
	for near := c.points.Within(&rough, s.query, bar); near != 0; near &= near - 1 {
		lane := bits.TrailingZeros64(near)
		if rough[lane] > bar {
			continue
		}
		distance := 0.0
		for column, value := range s.table.Row(c.rows[lane]) {
			difference := float64(value) - float64(s.query[column])
			distance += float64(difference * difference)
		}
		if distance >= s.nearest[last] {
			continue
		}
		at := last
		for ; at > 0 && s.nearest[at-1] > distance; at-- {
			s.nearest[at] = s.nearest[at-1]
		}
		s.nearest[at] = distance
		bar = c.points.Bar(s.nearest[last])
		if s.first {
			return
		}
	}
}
