package treeops

// Lanes is the number of columns that one histogram covers.
const Lanes = 8

// Pair is a gradient above a curvature, as whole numbers, so that one addition
// sums both and subtraction is exact.
type Pair uint64

// NewPair joins a gradient and a curvature, which is not negative.
func NewPair(gradient, curvature int32) Pair {
	return Pair(uint32(gradient))<<32 | Pair(uint32(curvature))
}

// Gradient returns the high half.
func (p Pair) Gradient() int32 { return int32(p >> 32) }

// Curvature returns the low half.
func (p Pair) Curvature() int32 { return int32(p) }

// Histogram sums pairs by bin for several columns. With the columns side by
// side, one vector addition advances all their running sums.
type Histogram [256][Lanes]Pair

// Add adds pairs[e.Tag()] at bins[e.Row()] for each entry, in the first lanes
// columns at least.
func (h *Histogram) Add(entries []Entry, pairs []Pair, bins [][Lanes]uint8, lanes int) {
	if lanes <= Lanes/2 {
		for _, e := range entries {
			pair, b := pairs[e.Tag()], &bins[e.Row()]
			h[b[0]][0] += pair
			h[b[1]][1] += pair
			h[b[2]][2] += pair
			h[b[3]][3] += pair
		}
		return
	}
	for _, e := range entries {
		pair, b := pairs[e.Tag()], &bins[e.Row()]
		h[b[0]][0] += pair
		h[b[1]][1] += pair
		h[b[2]][2] += pair
		h[b[3]][3] += pair
		h[b[4]][4] += pair
		h[b[5]][5] += pair
		h[b[6]][6] += pair
		h[b[7]][7] += pair
	}
}

// Subtract takes other's first bins from h's.
func (h *Histogram) Subtract(other *Histogram, bins int) {
	if subtractVector(h[:bins], other[:bins]) {
		return
	}
	for bin := range h[:bins] {
		for lane, pair := range &other[bin] {
			h[bin][lane] -= pair
		}
	}
}

// Search is the terms of a search for the best split of one node.
type Search struct {
	Total        Pair
	L2           float32 // in units of curvature
	MinCurvature int32   // on each side; at least 1
}

// Score is gradient² / (curvature + L2): twice the loss that a leaf saves.
func (s *Search) Score(p Pair) float32 {
	gradient := float32(p.Gradient())
	return float32(gradient*gradient) / (float32(p.Curvature()) + s.L2)
}

// Best is, for each column, the highest sum of two sides' scores, and the first
// bin that gives it as the end of the left side. No allowed split scores zero.
type Best struct {
	Score [Lanes]float32
	Bin   [Lanes]int32
}

// Scan searches the first bins of each column.
func (h *Histogram) Scan(best *Best, search *Search, bins int) {
	if scanVector(best, search, h[:bins]) {
		return
	}
	*best = Best{}
	for lane := range Lanes {
		var left Pair
		for bin := range h[:bins] {
			left += h[bin][lane]
			right := search.Total - left
			if h[bin][lane] == 0 || min(left.Curvature(), right.Curvature()) < search.MinCurvature {
				continue
			}
			if score := search.Score(left) + search.Score(right); score > best.Score[lane] {
				best.Score[lane], best.Bin[lane] = score, int32(bin)
			}
		}
	}
}
