package tree

import (
	"cmp"
	"math"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
)

// bundle is the columns that share one histogram, with their bins row by row.
type bundle struct {
	columns []int
	bins    int // of the column that has most
	rows    [][treeops.Lanes]uint8
}

// newBundles groups columns with like numbers of bins, and leaves out constant ones.
func newBundles(data *binned[uint8]) []bundle {
	var varying []int
	for c := range data.scales {
		if data.scales[c].bins() > 1 {
			varying = append(varying, c)
		}
	}
	slices.SortStableFunc(varying, func(a, b int) int { return cmp.Compare(data.scales[b].bins(), data.scales[a].bins()) })
	var bundles []bundle
	for columns := range slices.Chunk(varying, treeops.Lanes) {
		b := bundle{columns, data.scales[columns[0]].bins(), make([][treeops.Lanes]uint8, data.stride)}
		for lane, c := range columns {
			for row, bin := range data.column(c) {
				b.rows[row][lane] = bin
			}
		}
		bundles = append(bundles, b)
	}
	return bundles
}

// newtonNode is the sums of a node's gradients and curvatures.
type newtonNode struct {
	total      treeops.Pair
	histograms []treeops.Histogram // one per bundle; nil if the node cannot split
}

// newtonRule grows a tree whose leaves are Newton steps on the loss.
type newtonRule struct {
	settings Boost
	data     *binned[uint8]
	bundles  []bundle

	pairs  []treeops.Pair // by an entry's tag
	unit   float64        // what 1.0 is in a pair
	search treeops.Search
	left   treeops.Pair // of the split last chosen
	leaves []int32
	idle   [][]treeops.Histogram
}

// root starts a tree on rows, whose pairs are in r.pairs in the given unit.
func (r *newtonRule) root(rows []entry, total treeops.Pair, unit float64) newtonNode {
	r.unit, r.leaves = unit, nil
	r.search.L2 = float32(r.settings.L2 * unit)
	r.search.MinCurvature = int32(min(max(1, math.Ceil(r.settings.MinChildWeight*unit)), math.MaxInt32))
	if !r.canSplit(total) {
		return newtonNode{total: total}
	}
	return newtonNode{total, r.count(rows)}
}

func (r *newtonRule) canSplit(total treeops.Pair) bool {
	return total.Curvature()/2 >= r.search.MinCurvature
}

func (r *newtonRule) count(rows []entry) (histograms []treeops.Histogram) {
	if last := len(r.idle) - 1; last >= 0 {
		histograms, r.idle = r.idle[last], r.idle[:last]
	} else {
		histograms = make([]treeops.Histogram, len(r.bundles))
	}
	for i, b := range r.bundles {
		clear(histograms[i][:b.bins])
		histograms[i].Add(rows, r.pairs, b.rows, len(b.columns))
	}
	return histograms
}

func (r *newtonRule) release(node newtonNode) {
	if node.histograms != nil {
		r.idle = append(r.idle, node.histograms)
	}
}

func (r *newtonRule) choose(node newtonNode, _ []entry) (split, bool) {
	const minGain, roundingError = 1e-6, 1e-6
	if node.histograms == nil || !r.canSplit(node.total) {
		return split{}, false
	}
	r.search.Total = node.total
	unsplit := float64(r.search.Score(node.total))
	top := float32(unsplit) + float32(max(minGain*r.unit, unsplit*roundingError))
	at, lane, last := -1, 0, 0
	var best treeops.Best
	for i, b := range r.bundles {
		node.histograms[i].Scan(&best, &r.search, b.bins)
		for l := range b.columns {
			if best.Score[l] > top {
				top, at, lane, last = best.Score[l], i, l, int(best.Bin[l])
			}
		}
	}
	if at < 0 {
		return split{}, false
	}
	histogram, column := &node.histograms[at], r.bundles[at].columns[lane]
	r.left = 0
	for bin := range last + 1 {
		r.left += histogram[bin][lane]
	}
	next := last + 1
	for histogram[next][lane] == 0 {
		next++
	}
	bin := r.data.scales[column].between(last, next)
	return split{column, r.data.scales[column].edges[bin], bin, (float64(top) - unsplit) / r.unit}, true
}

func (r *newtonRule) partition(rows, spare []entry, s split) int {
	return treeops.PartitionBins(rows, spare, r.data.column(s.column), uint8(s.bin))
}

// divide counts only the smaller child: the larger is what is left of the parent.
func (r *newtonRule) divide(node newtonNode, leftRows, rightRows []entry) (left, right newtonNode) {
	left.total, right.total = r.left, node.total-r.left
	if leftRows == nil || !r.canSplit(left.total) && !r.canSplit(right.total) {
		r.release(node)
		return left, right
	}
	small, large, rows := &left, &right, leftRows
	if len(rightRows) < len(leftRows) {
		small, large, rows = &right, &left, rightRows
	}
	small.histograms, large.histograms = r.count(rows), node.histograms
	for i, b := range r.bundles {
		large.histograms[i].Subtract(&small.histograms[i], b.bins)
	}
	return left, right
}

func (r *newtonRule) leaf(node newtonNode) {
	const longestStep = 16 // without L2, a leaf with almost no curvature would have no bound
	r.release(node)
	curvature := max(1, float64(node.total.Curvature())+float64(r.search.L2))
	step := -float64(node.total.Gradient()) / curvature * r.settings.LearningRate
	r.leaves = append(r.leaves, int32(math.Round(min(max(step, -longestStep), longestStep)/ScoreUnit)))
}
