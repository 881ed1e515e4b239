package prepare

import (
	"math"
	"math/bits"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
)

// slack widens every bound by far more than its rounding error.
const slack = 1 + 1e-11

// searcher is one goroutine's working memory for a kdTree. Its distances are squared.
type searcher struct {
	*kdTree
	query   []float32
	gaps    []float64 // from the query to the current box, by column
	saved   []float64 // a stack of the gaps to the boxes around it
	nearest []float64 // rising; the last is the radius of the search
	probe   float64   // if finite, look no farther, and stop at the first point this near
	scanned []int     // for each leaf, the last query that scanned it
	queries int
	rough   [treeops.PointLanes]float32
}

func (t *kdTree) newSearcher() *searcher {
	return &searcher{kdTree: t, gaps: make([]float64, t.table.Width), nearest: make([]float64, t.count), scanned: make([]int, t.leaves)}
}

func squaredBound(distance float64) float64 { return distance*distance*slack + 1e-300 }

// sumUpTo returns the sum of the distances to the query's nearest points, or limit if that is less.
func (s *searcher) sumUpTo(query []float32, limit float64) (sum float64) {
	s.query = query
	s.queries++
	for i := range s.nearest {
		s.nearest[i] = squaredBound(limit)
	}
	gap := 0.0
	for _, b := range s.root.narrowed {
		s.gaps[b.column] = b.squaredGap(query)
		gap += s.gaps[b.column]
	}
	// Most rows fail a cheaper test: even their nearest is farther than an even share of the limit.
	s.probe = squaredBound(limit / float64(s.count))
	if s.visit(s.root, gap); s.nearest[0] >= s.probe {
		return limit
	}
	s.probe = math.Inf(1)
	s.visit(s.root, gap)
	for _, distance := range s.nearest {
		sum += math.Sqrt(distance)
	}
	return min(sum, limit)
}

func (s *searcher) beyond(gap float64) bool {
	return gap >= s.nearest[len(s.nearest)-1]*slack || gap >= s.probe*slack || s.nearest[0] < s.probe && s.probe <= math.MaxFloat64
}

func (s *searcher) visit(c *cell, gap float64) {
	switch {
	case s.beyond(gap):
	case c.rows != nil:
		s.scan(c)
	case c.halves[0].narrowed[0].squaredGap(s.query) <= c.halves[1].narrowed[0].squaredGap(s.query):
		s.enter(c.halves[0], gap)
		s.enter(c.halves[1], gap)
	default:
		s.enter(c.halves[1], gap)
		s.enter(c.halves[0], gap)
	}
}

// enter visits a cell from its parent.
func (s *searcher) enter(c *cell, gap float64) {
	depth := len(s.saved)
	saved := slices.Grow(s.saved, len(c.narrowed))[:depth+len(c.narrowed)]
	for i, b := range c.narrowed {
		before, after := s.gaps[b.column], b.squaredGap(s.query)
		saved[depth+i], s.gaps[b.column], gap = before, after, gap+(after-before)
	}
	s.saved = saved
	s.visit(c, gap)
	for i, b := range c.narrowed {
		s.gaps[b.column] = saved[depth+i]
	}
	s.saved = s.saved[:depth]
}

// scan screens a leaf in float32, and measures in float64 the few points that
// pass, nearest first. It screens on the varying columns alone, since beside a
// large distance in the others float32 would lose them.
func (s *searcher) scan(c *cell) {
	if s.scanned[c.leaf] == s.queries {
		return
	}
	s.scanned[c.leaf] = s.queries
	fixed := 0.0
	for _, column := range c.fixed {
		fixed += s.gaps[column]
	}
	last := len(s.nearest) - 1
	for near := c.points.Within(&s.rough, s.query, c.points.Bar(s.nearest[last]*slack-fixed)); near != 0; {
		lane := s.nearestLane(near)
		if s.rough[lane] > c.points.Bar(s.nearest[last]*slack-fixed) {
			return
		}
		near &^= 1 << lane
		distance := squaredDistance(s.query, c.rows[lane*len(s.query):])
		for i, other := range s.nearest {
			if distance < other {
				s.nearest[i], distance = distance, other
			}
		}
	}
}

func (s *searcher) nearestLane(lanes uint64) int {
	best := uint64(math.MaxUint64)
	for ; lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros64(lanes) % treeops.PointLanes
		best = min(best, uint64(math.Float32bits(s.rough[lane]))<<8|uint64(lane))
	}
	return int(uint8(best))
}

func squaredDistance(a, b []float32) float64 {
	square := func(i int) float64 {
		difference := float64(a[i]) - float64(b[i])
		return float64(difference * difference)
	}
	sum, i := 0.0, 0
	for ; i+3 < len(a); i += 4 {
		sum += (square(i) + square(i+1)) + (square(i+2) + square(i+3))
	}
	for ; i < len(a); i++ {
		sum += square(i)
	}
	return sum
}
