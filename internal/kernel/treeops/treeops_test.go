package treeops

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/canward/canward/internal/kernel/kerneltest"
)

// sameAtEveryLevel gives each level the same random numbers, and compares what it returns with plain Go's.
func sameAtEveryLevel(t *testing.T, trial func(*rand.Rand) any) {
	const trials = 150
	var plain []any
	kerneltest.EachLevel(t, func(t *testing.T) {
		for i := range trials {
			got := trial(rand.New(rand.NewPCG(1, uint64(i))))
			if len(plain) == i {
				plain = append(plain, got)
			} else if !reflect.DeepEqual(got, plain[i]) {
				t.Fatalf("trial %d:\n got %v\nwant %v", i, got, plain[i])
			}
		}
	})
}

func fill[T any](count int, next func() T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = next()
	}
	return values
}

var oddFloats = []float32{0, float32(math.Copysign(0, -1)), 1e-42, float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))}

// floats returns values that often tie, some of them odd.
func floats(r *rand.Rand, count int) []float32 {
	return fill(count, func() float32 {
		if r.IntN(8) == 0 {
			return oddFloats[r.IntN(len(oddFloats))]
		}
		return float32(r.IntN(41)-20) / 4
	})
}

func entriesOf(r *rand.Rand, rows int) []Entry {
	return fill(r.IntN(50), func() Entry { return NewEntry(r.IntN(rows), r.Uint32N(1000)) })
}

func TestLadders(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		edges := make([]float32, []int{0, 1, 15, 16, 255, 256, MaxEdges}[r.IntN(7)])
		for i := range edges {
			edges[i] = float32(i-len(edges)/2) / float32(1+len(edges)/9)
		}
		ladders, values, column, row := NewLadders([]float32{0}, edges), floats(r, 60), make([]uint16, 20), make([]uint16, 2)
		ladders.Column(column, 1, values, 3)
		ladders.Row(row, values)
		for i, bin := range column {
			if below := slices.DeleteFunc(slices.Clone(edges), func(edge float32) bool { return !(edge < values[3*i]) }); int(bin) != len(below) {
				t.Fatalf("%v is in bin %d, above %d edges", values[3*i], bin, len(below))
			}
		}
		return row
	})
}

func randomTree(r *rand.Rand, columns int) Tree {
	leaves := fill([]int{1, 2, 8, 9, 32, 33, 64, 65, MaxLeaves}[r.IntN(9)], r.Int32)
	var splits []Split
	var grow func(from, end int)
	grow = func(from, end int) {
		if end-from > 1 {
			to := from + 1 + r.IntN(end-from-1)
			splits = append(splits, Split{r.IntN(columns), uint8(r.Uint32()), uint8(from), uint8(to)})
			grow(from, to)
			grow(to, end)
		}
	}
	grow(0, len(leaves))
	return NewTree(splits, leaves)
}

func TestBlocksAndSingleRowsReachTheSameLeaves(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		columns := 1 + r.IntN(groveColumns+10)
		trees := fill(1+r.IntN(1+r.IntN(200)), func() Tree { return randomTree(r, columns) })
		bins := fill(columns*Block, func() uint8 { return uint8(r.Uint32()) })
		var scores [Block]int32
		for i := range trees {
			trees[i].AddTo(&scores, bins, Block)
		}
		row, single, sums := r.IntN(Block), make([]uint16, columns), make([]int32, 2)
		for column := range single {
			single[column] = uint16(bins[column*Block+row])
		}
		NewGrove([][]Tree{nil, trees}, columns).NewWalker().Sum(sums, single)
		if sums[0] != 0 || sums[1] != scores[row] {
			t.Fatalf("alone %v, in a block %v", sums, scores[row])
		}
		return scores
	})
}

func TestSoftmaxAndErrors(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		scores := fill(1+r.IntN(6), func() [Block]int32 {
			return [Block]int32(fill(Block, func() int32 { return int32(r.Uint32()) >> r.IntN(20) }))
		})
		probabilities := make([][Block]float32, len(scores))
		SoftmaxBlock(probabilities, scores)
		weights, bars := [Block]float32(fill(Block, r.Float32)), [Block]float32(fill(Block, r.Float32))
		labels := [Block]uint8(fill(Block, func() uint8 { return uint8(r.IntN(3)) }))
		var mask Mask
		Errors(&mask, &probabilities[0], &weights, &bars, &labels, 1)
		return []any{probabilities, mask}
	})
}

func TestOddsAreAccurate(t *testing.T) {
	for lag := uint32(0); lag < maxLag; lag += 97 {
		if ratio := float64(odds(lag)) / math.Exp2(-float64(lag)/(1<<ScoreBits)); math.Abs(ratio-1) > 5e-7 {
			t.Fatalf("lag %d: off by a factor of %v", lag, ratio)
		}
	}
}

func TestHistograms(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		bins := 1 + r.IntN(256)
		rows := fill(50, func() [Lanes]uint8 { return [Lanes]uint8(fill(Lanes, func() uint8 { return uint8(r.IntN(bins)) })) })
		pairs, entries := fill(1000, func() Pair { return NewPair(r.Int32N(2e6)-1e6, r.Int32N(1e6)) }), entriesOf(r, len(rows))
		var all, part Histogram
		all.Add(entries, pairs, rows, Lanes)
		part.Add(entries[:len(entries)/3], pairs, rows, Lanes)
		all.Subtract(&part, bins)
		search, best := Search{L2: float32(r.IntN(2) * 1e5), MinCurvature: 1 + r.Int32N(2e6)}, Best{}
		for _, e := range entries[len(entries)/3:] {
			search.Total += pairs[e.Tag()]
		}
		all.Scan(&best, &search, bins)
		return best
	})
}

func TestPassesOverRows(t *testing.T) {
	const rows, guard = 30, 20 // the guard shows stray writes
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		width := 1 + r.IntN(140)
		table, entries := floats(r, rows*width), entriesOf(r, rows)
		low, high, above := make([]float32, width+guard), make([]float32, width+guard), slices.Repeat([]uint32{7}, width+guard)
		Ranges(low[:width], high, entries, table)
		Above(above, floats(r, width), entries, table, r.IntN(2) == 0)
		count, tags := SumOfOnes(entries, fill(rows, func() uint16 { return uint16(r.IntN(2)) }))
		spare := make([]Entry, len(entries))
		narrow := PartitionBins(entries, spare, fill(rows, func() uint8 { return uint8(r.IntN(4) * 80) }), 160)
		wide := PartitionBins(entries, spare, fill(rows, func() uint16 { return uint16(r.IntN(4) * 300) }), 300)
		return []any{low, high, above, count, tags, narrow, wide, entries}
	})
}

func TestMatch(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		known := []float32{float32(math.Inf(-1)), -2, 0, 1, 2, 3, 9, 1e30}[r.IntN(MatchLimit):]
		found := make([]uint16, 1+r.IntN(40))
		values := fill(2*len(found), func() float32 { return known[r.IntN(len(known))] })
		values[r.IntN(len(values))] = floats(r, 1)[0]
		if !Match(found, known, values, 2) {
			return nil
		}
		return found
	})
}

func TestThicket(t *testing.T) {
	sameAtEveryLevel(t, func(r *rand.Rand) any {
		const leaves, guard = 9, 10
		width, classes, rows := 1+r.IntN(30), 1+r.IntN(20), r.IntN(1+r.IntN(700))
		thicket := NewThicket(width, classes, 0, fill(leaves*classes, r.Float32))
		for range 1 + r.IntN(4) {
			open := []uint32{thicket.AddTree()}
			for _, threshold := range floats(r, r.IntN(40)) {
				at := r.IntN(len(open))
				left, right := thicket.Split(open[at], r.IntN(width), threshold)
				open[at] = left
				open = append(open, right)
			}
			for _, leaf := range open {
				thicket.SetLeaf(leaf, r.IntN(leaves))
			}
		}
		dst := make([]float32, rows*classes+guard)
		thicket.NewWalker().Predict(dst, floats(r, rows*width))
		return dst
	})
}

func TestKeysSortAsValuesDo(t *testing.T) {
	values := floats(rand.New(rand.NewPCG(1, 1)), 200)
	for _, a := range values {
		for _, b := range slices.DeleteFunc(slices.Clone(values), func(b float32) bool { return b != b }) {
			if (a > b) != (OrderKey(a) > OrderKey(b)) || KeyValue(OrderKey(b)) != b {
				t.Fatalf("%v and %v", a, b)
			}
		}
	}
}
