//go:build !noasm

package treeops

import (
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
	const pageSize = 16
	g := w.grove
	pages := max(1, (g.columns+pageSize-1)/pageSize)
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
	descendAMD64(&reached[:groups*descentLanes][0], &keys[0], t.width*descentLanes, groups, first[uint64](t.tests), &t.next[0], root)
	return true
}

func addSharesVector(sums [][ShareLanes]float32, reached, starts []uint32, shares []float32) bool {
	if kernel.Active == kernel.Plain {
		return false
	}
	addSharesAVX2(&sums[0][0], &reached[0], len(reached), &starts[0], &shares[0])
	return true
}

func beyondVector(distances *[PointLanes]float32, query []float32, columns [][PointLanes]float32, bar float32) (beyond uint64, done bool) {
	switch kernel.Active {
	case kernel.AVX512:
		return beyondAVX512(&distances[0], &query[0], &columns[0][0], len(query), bar), true
	case kernel.AVX2:
		return beyondAVX2(&distances[0], &query[0], &columns[0][0], len(query), bar), true
	}
	return 0, false
}
