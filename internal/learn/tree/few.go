package tree

import (
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
)

// fewValues bins a column for as long as it shows only a few distinct values, as
// flags and bits do. Such a column needs no sample and no search.
type fewValues[B bin] struct {
	values []float32 // rising
	bins   []B
	failed bool
}

// add bins len(found) more rows, from row start on. Found is working memory.
func (f *fewValues[B]) add(start int, found []uint16, values []float32, stride int) {
	if !f.failed && !treeops.Match(found, f.values, values, stride) {
		for i := 0; i < len(found) && !f.failed; i++ {
			f.admit(values[i*stride], start)
		}
		f.failed = f.failed || !treeops.Match(found, f.values, values, stride)
	}
	if !f.failed {
		narrow(f.bins[start:], found)
	}
}

// admit makes room for a value among the bins of the rows so far.
func (f *fewValues[B]) admit(value float32, rows int) {
	if slices.Contains(f.values, value) {
		return
	}
	if f.failed = len(f.values) == treeops.MatchLimit || value != value; f.failed {
		return
	}
	at, _ := slices.BinarySearch(f.values, value)
	f.values = slices.Insert(f.values, at, value)
	if at == len(f.values)-1 {
		return
	}
	for row, bin := range f.bins[:rows] {
		if bin >= B(at) {
			bin++
		}
		f.bins[row] = bin
	}
}

func narrow[B bin](dst []B, found []uint16) {
	if wide, ok := any(dst).([]uint16); ok {
		copy(wide, found)
		return
	}
	dst = dst[:len(found)]
	for i, bin := range found {
		dst[i] = B(bin)
	}
}
