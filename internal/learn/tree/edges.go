package tree

import (
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

// sampleRows returns the rows that decide where bins begin. Each class has the
// same allowance, so that a rare class's values get bins of their own.
func sampleRows(table *learn.Table, allowance int) []int {
	counts := table.Counts()
	owed := make([]int, len(counts))
	var rows []int
	for i, class := range table.Y {
		if owed[class] += allowance; owed[class] >= counts[class] {
			owed[class] = (owed[class] - counts[class]) % counts[class]
			rows = append(rows, i)
		}
	}
	return rows
}

// edgeFinder is the working memory for choosing one column's edges.
type edgeFinder struct {
	keys, spare []uint32
	values      []float32 // distinct, rising
	counts      []int32
	cuts        []int // indexes into values of each bin's first, but for bin 0
}

// find returns the edges of at most limit bins for the values in f.keys.
func (f *edgeFinder) find(limit int) []float32 {
	f.sortKeys()
	f.values, f.counts = f.values[:0], f.counts[:0]
	for i, key := range f.keys {
		if i == 0 || key != f.keys[i-1] {
			f.values, f.counts = append(f.values, treeops.KeyValue(key)), append(f.counts, 0)
		}
		f.counts[len(f.counts)-1]++
	}
	for size := (len(f.values) + limit - 1) / limit; f.cut(size) > limit; {
		size = size*(len(f.cuts)+1)/limit + 1
	}
	edges := make([]float32, len(f.cuts))
	for i, first := range f.cuts {
		edges[i] = midway(f.values[first-1], f.values[first])
	}
	return edges
}

// cut makes bins of about size rows and returns their number. A frequent value
// gets a bin to itself, and no bin spans a wide gap.
func (f *edgeFinder) cut(size int) int {
	const mostGaps = 32
	wideGap := (float64(f.values[len(f.values)-1]) - float64(f.values[0])) / mostGaps
	f.cuts = f.cuts[:0]
	filled := int(f.counts[0])
	for i := 1; i < len(f.values); i++ {
		count := int(f.counts[i])
		if filled >= size || count >= size || float64(f.values[i])-float64(f.values[i-1]) > wideGap {
			f.cuts, filled = append(f.cuts, i), 0
		}
		filled += count
	}
	return len(f.cuts) + 1
}

// sortKeys is a radix sort that skips the bytes in which all keys agree.
func (f *edgeFinder) sortKeys() {
	f.spare = slices.Grow(f.spare[:0], len(f.keys))[:len(f.keys)]
	var varying uint32
	for _, key := range f.keys {
		varying |= key ^ f.keys[0]
	}
	for shift := uint(0); shift < 32; shift += 8 {
		if uint8(varying>>shift) == 0 {
			continue
		}
		var starts [256]uint32
		keys, sorted, next := f.keys, f.spare, uint32(0)
		for _, key := range keys {
			starts[uint8(key>>shift)]++
		}
		for digit, count := range starts {
			starts[digit], next = next, next+count
		}
		for _, key := range keys {
			sorted[starts[uint8(key>>shift)]] = key
			starts[uint8(key>>shift)]++
		}
		f.keys, f.spare = sorted, keys
	}
}

// midway returns a threshold that low does not exceed and high does.
func midway(low, high float32) float32 {
	if middle := float32((float64(low) + float64(high)) / 2); middle >= low && middle < high {
		return middle
	}
	return low
}
