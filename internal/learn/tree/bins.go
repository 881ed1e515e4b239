package tree

import (
	"math"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

type bin interface{ uint8 | uint16 }

// scale is how one column's values fall into bins.
type scale struct {
	edges     []float32 // edges[b] lies midway between high[b] and low[b+1]
	low, high []float32 // the least and the greatest training value in each bin
}

func (s *scale) bins() int { return len(s.low) }

// between returns the bin whose upper edge is nearest the middle of the gap
// between two bins, so that an unseen value goes with the nearer side.
func (s *scale) between(left, right int) int {
	middle := midway(s.high[left], s.low[right])
	above, _ := slices.BinarySearch(s.edges[left:right-1], middle)
	best := left + above
	if best > left && middle-s.edges[best-1] < s.edges[best]-middle {
		best--
	}
	return best
}

// binned is a table's values as bin numbers, column by column.
type binned[B bin] struct {
	scales []scale
	bins   []B
	stride int // the number of rows, rounded up to whole blocks
}

func (b *binned[B]) column(c int) []B { return b.bins[c*b.stride : (c+1)*b.stride] }

// binner is the working memory for binning a band of neighbouring columns. A
// band is read a few rows at a time, so that the table crosses the cache once.
type binner[B bin] struct {
	edgeFinder
	sampled []uint32
	found   [1024]uint16
}

func newBinned[B bin](table *learn.Table, limit int) *binned[B] {
	const samplesPerClass, widestBand, fewestBands = 8192, 16, 2
	b := &binned[B]{scales: make([]scale, table.Width)}
	b.stride = (table.Len() + treeops.Block - 1) / treeops.Block * treeops.Block
	b.bins = make([]B, b.stride*table.Width)
	sample := sampleRows(table, samplesPerClass)
	band := min(widestBand, (table.Width+fewestBands-1)/fewestBands)
	learn.NewCrew(func() *binner[B] { return new(binner[B]) }).Spans(table.Width, band, func(w *binner[B], first, end int) {
		w.fill(b, table, first, w.ladders(table, sample, first, end, limit))
	})
	return b
}

// ladders returns, for the columns from first to end, edges that suit the sample.
func (w *binner[B]) ladders(table *learn.Table, sample []int, first, end, limit int) [][]float32 {
	size := (end - first) * len(sample)
	w.sampled = slices.Grow(w.sampled[:0], size)[:size]
	for i, row := range sample {
		for c, value := range table.Row(row)[first:end] {
			w.sampled[c*len(sample)+i] = treeops.OrderKey(value)
		}
	}
	edges := make([][]float32, end-first)
	for c := range edges {
		w.keys = append(w.keys[:0], w.sampled[c*len(sample):][:len(sample)]...)
		edges[c] = w.find(limit)
	}
	return edges
}

// fill bins every row, then moves each edge midway between its true neighbours.
func (w *binner[B]) fill(b *binned[B], table *learn.Table, first int, edges [][]float32) {
	scales := b.scales[first:][:len(edges)]
	ladders := make([]*treeops.Ladders, len(edges))
	for c := range scales {
		ladders[c] = treeops.NewLadders(edges[c])
		scales[c] = scale{
			edges: edges[c],
			low:   slices.Repeat([]float32{float32(math.Inf(1))}, len(edges[c])+1),
			high:  slices.Repeat([]float32{float32(math.Inf(-1))}, len(edges[c])+1),
		}
	}
	for start := 0; start < table.Len(); start += len(w.found) {
		found := w.found[:min(len(w.found), table.Len()-start)]
		for c := range scales {
			values := table.X[start*table.Width+first+c:]
			ladders[c].Column(found, 0, values, table.Width)
			record(&scales[c], b.column(first + c)[start:], found, values, table.Width)
		}
	}
	for _, s := range scales {
		s.low[0] = min(s.low[0], s.high[0]) // bin 0 may hold nothing but NaN
		for i := range s.edges {
			s.edges[i] = midway(s.high[i], s.low[i+1])
		}
	}
}

func record[B bin](s *scale, dst []B, found []uint16, values []float32, stride int) {
	low, high := s.low, s.high[:len(s.low)]
	dst = dst[:len(found)]
	for i, bin := range found {
		dst[i] = B(bin)
		value := values[i*stride]
		if value < low[bin] {
			low[bin] = value
		}
		if value > high[bin] {
			high[bin] = value
		}
	}
}
