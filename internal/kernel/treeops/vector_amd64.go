//go:build !noasm

package treeops

import (
	"math"
	"unsafe"

	"golang.org/x/sys/cpu"

	"github.com/canward/canward/internal/kernel"
)

// Each function here reports whether a kernel did the work. Its caller has checked the lengths.

func first[To, From any](values []From) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(values))) }

func climbVector(dst []uint16, values []float32, valueStride int, rungs []float32, rungStride, levels int) bool {
	if kernel.Active == kernel.Plain || len(dst) == 0 {
		return false
	}
	climbs[kernel.Active-kernel.AVX2][levels-1](&dst[0], len(dst), &values[0], valueStride, &rungs[0], rungStride)
	return true
}

var climbs = [...][3]func(*uint16, int, *float32, int, *float32, int){
	{climb1AVX2, climb2AVX2, climb3AVX2},
	{climb1AVX512, climb2AVX512, climb3AVX512},
}

func routeVector(scores *[Block]int32, bins []uint8, stride int, splits []wideSplit, leaves []int32) bool {
	switch {
	case kernel.Active == kernel.Plain || len(splits) == 0:
		return false
	case kernel.Active == kernel.AVX512:
		routeAVX512(&scores[0], &bins[0], stride, &splits[0].column, len(splits), &leaves[0])
	default:
		routeAVX2(&scores[0], &bins[0], stride, &splits[0].column, len(splits), &leaves[0])
	}
	return true
}

func (w *GroveWalker) sumVector(scores []int32) bool {
	const shuffled = 16 // bins
	g := w.grove
	pages := max(1, (g.columns+shuffled-1)/shuffled)
	switch {
	case kernel.Active == kernel.Plain:
		return false
	case kernel.Active == kernel.AVX512 && cpu.X86.HasAVX512VBMI:
		groveVBMI(&w.reached[0], &w.bins[0], pages, first[uint8](g.steps), &g.lengths[0], len(g.lengths))
	default:
		groveAVX2(&w.reached[0], &w.bins[0], pages, first[uint8](g.steps), &g.lengths[0], len(g.lengths))
	}
	reached, leaves := w.reached, g.leaves
	for class, refs := range g.refs {
		var sum int32
		for _, ref := range refs {
			sum += leaves[ref.first+uint32(reached[ref.lane])]
		}
		scores[class] = sum
	}
	return true
}

func softmaxVector(dst [][Block]float32, scores [][Block]int32) bool {
	switch kernel.Active {
	case kernel.AVX512:
		softmaxAVX512(&dst[0][0], &scores[0][0], len(scores), &halving[0])
	case kernel.AVX2:
		softmaxAVX2(&dst[0][0], &scores[0][0], len(scores), &halving[0])
	}
	return kernel.Active != kernel.Plain
}

func errorsVector(dst *Mask, probabilities, weights, bars *[Block]float32, labels *[Block]uint8, class uint8) bool {
	switch kernel.Active {
	case kernel.AVX512:
		errorsAVX512(&dst[0], &probabilities[0], &weights[0], &bars[0], &labels[0], uint32(class))
	case kernel.AVX2:
		errorsAVX2(&dst[0], &probabilities[0], &weights[0], &bars[0], &labels[0], uint32(class))
	}
	return kernel.Active != kernel.Plain
}

func subtractVector(dst, other [][Lanes]Pair) bool {
	if kernel.Active == kernel.Plain || len(dst) == 0 {
		return false
	}
	subtractAVX2(first[uint64](dst), first[uint64](other), len(dst))
	return true
}

func scanVector(best *Best, search *Search, bins [][Lanes]Pair) bool {
	if kernel.Active == kernel.Plain || len(bins) == 0 {
		return false
	}
	scanAVX2(&best.Score[0], (*uint64)(&search.Total), first[uint64](bins), len(bins))
	return true
}

func (t *Thicket) descendVector(reached, keys []uint32, root uint32) bool {
	if kernel.Active == kernel.Plain {
		return false
	}
	groups := (len(reached) + descentLanes - 1) / descentLanes
	descendAMD64(&reached[:groups*descentLanes][0], &keys[0], t.groupSize, groups, first[uint64](t.tests), &t.next[0], root)
	return true
}

func addSharesVector(sums [][ShareLanes]float32, reached, starts []uint32, shares []float32) bool {
	if kernel.Active == kernel.Plain {
		return false
	}
	addSharesAVX2(&sums[0][0], &reached[0], len(reached), &starts[0], &shares[0])
	return true
}

// laneMasks holds, from 16-n on, a mask of the first n lanes.
var laneMasks = [32]int32{-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1}

func laneMask(lanes int) *int32 { return &laneMasks[16-lanes] }

func (t *Thicket) loadVector(keys []uint32, rows []float32) bool {
	if kernel.Active == kernel.Plain {
		return false
	}
	whole := (t.width - 1) / pageSize
	loadKeysAVX2(&keys[0], t.groupSize, &rows[0], len(rows)/t.width, t.width, whole, laneMask(t.width-whole*pageSize))
	return true
}

// storeMeansVector writes all lanes of a row, and lets the next row overwrite the
// spare ones. It returns the number of rows that it could do so.
func storeMeansVector(dst []float32, stride int, sums [][ShareLanes]float32, lanes int, count float32) (done int) {
	if kernel.Active == kernel.Plain || len(dst) < ShareLanes || lanes < min(stride, ShareLanes) {
		return 0
	}
	done = min(len(sums), (len(dst)-ShareLanes)/stride+1)
	storeMeansAVX2(&dst[0], stride, &sums[0][0], done, count)
	return done
}

func (p *Points) beyondVector(distances *[PointLanes]float32, query []float32, bar float32) (beyond uint64, done bool) {
	switch {
	case kernel.Active == kernel.Plain || len(p.columns) == 0:
		return 0, false
	case kernel.Active == kernel.AVX512:
		return beyondAVX512(&distances[0], &query[0], &p.columns[0], &p.values[0][0], len(p.columns), bar), true
	}
	return beyondAVX2(&distances[0], &query[0], &p.columns[0], &p.values[0][0], len(p.columns), bar), true
}

// band returns the shape of the next pass over some columns: how many it takes,
// in how many vectors, and the mask of the last.
func band(columns int) (taken, vectors int, mask *int32) {
	const mostVectors = 4
	shift := 2 + uint(kernel.Active)
	taken = min(columns, mostVectors<<shift)
	whole := (taken - 1) >> shift
	return taken, whole + 1, laneMask(taken - whole<<shift)
}

func rangesVector(low, high []float32, entries []Entry, table []float32) bool {
	if kernel.Active == kernel.Plain || len(entries) == 0 {
		return false
	}
	for at := 0; at < len(low); {
		taken, vectors, mask := band(len(low) - at)
		if kernel.Active == kernel.AVX512 {
			rangesAVX512(&low[at], &high[at], first[uint64](entries), len(entries), &table[at], len(low), vectors, mask)
		} else {
			rangesAVX2(&low[at], &high[at], first[uint64](entries), len(entries), &table[at], len(low), vectors, mask)
		}
		at += taken
	}
	return true
}

func aboveVector(dst []uint32, thresholds []float32, entries []Entry, table []float32, byTag bool) bool {
	if kernel.Active == kernel.Plain || len(entries) == 0 {
		return false
	}
	weights, weightStride := &one, 0
	if byTag {
		weights, weightStride = &first[[2]uint32](entries)[1], 8
	}
	for at := 0; at < len(dst); {
		taken, vectors, mask := band(len(dst) - at)
		if kernel.Active == kernel.AVX512 {
			aboveAVX512(&dst[at], &thresholds[at], weights, weightStride, first[uint64](entries), len(entries), &table[at], len(dst), vectors, mask)
		} else {
			aboveAVX2(&dst[at], &thresholds[at], weights, weightStride, first[uint64](entries), len(entries), &table[at], len(dst), vectors, mask)
		}
		at += taken
	}
	return true
}

var one uint32 = 1

func matchVector(dst []uint16, known, values []float32, stride int) (done int, ok bool) {
	if kernel.Active == kernel.Plain || len(dst) < MatchLimit || len(known) == 0 {
		return 0, true
	}
	var padded [MatchLimit]float32
	for i := copy(padded[:], known); i < MatchLimit; i++ {
		padded[i] = known[len(known)-1]
	}
	return len(dst) / 8 * 8, matchAVX2(&dst[0], len(dst)/8, &padded[0], &values[0], stride) == math.MaxUint8
}

func partitionVector[B uint8 | uint16](entries, spare []Entry, column []B, limit B) (right int, done bool) {
	switch {
	case kernel.Active == kernel.Plain || len(entries) == 0:
		return 0, false
	case unsafe.Sizeof(limit) == 1:
		return partition8AMD64(first[uint64](entries), len(entries), first[uint64](spare), first[uint8](column), uint32(limit)), true
	}
	return partition16AMD64(first[uint64](entries), len(entries), first[uint64](spare), first[uint8](column), uint32(limit)), true
}

func sumOfOnesVector(entries []Entry, column []uint16) (done, count int, tags uint32) {
	const unrolled = 4
	if kernel.Active == kernel.Plain || len(entries) < unrolled {
		return 0, 0, 0
	}
	count, tags = sumOfOnesAMD64(first[uint64](entries), len(entries)/unrolled, &column[0])
	return len(entries) / unrolled * unrolled, count, tags
}
