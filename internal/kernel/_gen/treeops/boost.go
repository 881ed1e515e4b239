package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// softmax follows the plain twin operation by operation, with no fused multiply-add.
func softmax(v isa) {
	const scoreBits, mantissaBits, maxLag, terms = 16, 23, 60 << 16, 6
	function("softmax"+v.name, "func(dst *float32, scores *int32, classes int, polynomial *float32)")
	dst, scores, classes, polynomial := argument("dst"), argument("scores"), argument("classes"), argument("polynomial")
	var coefficients []VecVirtual
	for i := range terms {
		coefficients = append(coefficients, v.broadcast(at(polynomial, 4*i)))
	}
	limit, fraction, unit := v.splat(maxLag), v.splat(1<<scoreBits-1), v.splat(math.Float32bits(1.0/(1<<scoreBits)))
	eachClass := func(label string, body func(dst, score Mem)) {
		offset := constant(0)
		repeat(label, copyOf(classes), func() {
			body(at(dst, 0).Idx(offset, 1), at(scores, 0).Idx(offset, 1))
			ADDQ(U32(4*block), offset)
		})
	}
	repeat("rows", constant(4*block/v.bytes), func() {
		top, sum := v.load(at(scores, 0)), v.zeros(1)[0]
		eachClass("top", func(_, score Mem) { VPMAXSD(score, top, top) })
		eachClass("odds", func(dst, score Mem) {
			lag, x, y := v.vector(), v.vector(), v.vector()
			VPSUBD(score, top, lag)
			VPMINUD(limit, lag, lag)
			VANDPS(fraction, lag, x)
			VCVTDQ2PS(x, x)
			VMULPS(unit, x, x)
			VMOVUPS(coefficients[0], y)
			for _, coefficient := range coefficients[1:] {
				VMULPS(x, y, y)
				VADDPS(coefficient, y, y)
			}
			VPSRLD(U8(scoreBits), lag, lag)
			VPSLLD(U8(mantissaBits), lag, lag)
			VPSUBD(lag, y, y)
			VMOVUPS(y, dst)
			VADDPS(y, sum, sum)
		})
		eachClass("share", func(dst, _ Mem) {
			odds := v.load(dst)
			VDIVPS(sum, odds, odds)
			VMOVUPS(odds, dst)
		})
		ADDQ(U8(v.bytes), dst)
		ADDQ(U8(v.bytes), scores)
	})
	finish()
}

func markErrors(v isa) {
	function("errors"+v.name, "func(dst *uint64, probabilities, weights, bars *float32, labels *uint8, class uint32)")
	dst, probabilities, weights, bars, labels := argument("dst"), argument("probabilities"), argument("weights"), argument("bars"), argument("labels")
	wanted := XMM()
	VMOVD(Load(Param("class"), GP32()), wanted)
	class, one, magnitude, row := v.broadcast(wanted), v.splat(math.Float32bits(1)), v.splat(math.MaxInt32), constant(0)
	lanes := v.bytes / 4
	repeat("rows", constant(block/lanes), func() {
		truth, miss := v.vector(), v.load(at(probabilities, 0).Idx(row, 4))
		VPMOVZXBD(at(labels, 0).Idx(row, 1), truth)
		if v.masked() {
			inClass := K()
			VPCMPEQD(class, truth, inClass)
			VSUBPS(one, miss, inClass, miss)
		} else {
			VPCMPEQD(class, truth, truth)
			VANDPS(one, truth, truth)
			VSUBPS(truth, miss, miss)
		}
		VANDPS(magnitude, miss, miss)
		VMULPS(at(weights, 0).Idx(row, 4), miss, miss)
		if v.masked() {
			marked := K()
			VCMPPS(greaterFloat, at(bars, 0).Idx(row, 4), miss, marked)
			KMOVW(marked, at(dst, 0))
		} else {
			marked := GP32()
			VCMPPS(greaterFloat, at(bars, 0).Idx(row, 4), miss, miss)
			VMOVMSKPS(miss, marked)
			MOVB(marked.As8(), at(dst, 0))
		}
		ADDQ(U8(lanes/8), dst)
		ADDQ(U8(lanes), row)
	})
	finish()
}

func subtract() {
	function("subtractAVX2", "func(dst, other *uint64, bins int)")
	dst, other := argument("dst"), argument("other")
	repeat("bin", argument("bins"), func() {
		for _, half := range []int{0, 32} {
			pairs := avx2.load(at(dst, half))
			VPSUBQ(at(other, half), pairs, pairs)
			VMOVUPS(pairs, at(dst, half))
		}
		ADDQ(U8(64), dst)
		ADDQ(U8(64), other)
	})
	finish()
}

// scan tries every bin of eight columns at once. Parting gradients from
// curvatures leaves the columns in the order 0 1 4 5 2 3 6 7 until the end.
func scan() {
	const evenLanes, oddLanes, swapMiddle = U8(0x88), U8(0xDD), U8(0xD8)
	v := avx2
	function("scanAVX2", "func(best *float32, search *uint64, histogram *uint64, bins int)")
	search, histogram := argument("search"), argument("histogram")
	totalCurvature, totalGradient := v.broadcast(at(search, 0)), v.broadcast(at(search, 4))
	l2, tooLittle, minusOne := v.broadcast(at(search, 8)), v.broadcast(at(search, 12)), v.splat(math.MaxUint32)
	VPADDD(minusOne, tooLittle, tooLittle)
	state := v.zeros(5)
	gradient, curvature, top, topBin, bin := state[0], state[1], state[2], state[3], state[4]
	score := func(gradient, curvature VecVirtual) VecVirtual {
		g, h := YMM(), YMM()
		VCVTDQ2PS(gradient, g)
		VCVTDQ2PS(curvature, h)
		VMULPS(g, g, g)
		VADDPS(l2, h, h)
		VDIVPS(h, g, g)
		return g
	}
	repeat("bin", argument("bins"), func() {
		g, h, allowed := v.load(at(histogram, 0)), YMM(), YMM()
		VSHUFPS(evenLanes, at(histogram, 32), g, h)
		VSHUFPS(oddLanes, at(histogram, 32), g, g)
		VPADDD(g, gradient, gradient)
		VPADDD(h, curvature, curvature)
		VPSUBD(gradient, totalGradient, g)
		VPSUBD(curvature, totalCurvature, h)
		VPMINSD(curvature, h, allowed)
		VPCMPGTD(tooLittle, allowed, allowed)
		sum := score(g, h)
		VADDPS(score(gradient, curvature), sum, sum)
		VANDPS(allowed, sum, sum)
		VPCMPGTD(top, sum, allowed) // floats that are not negative sort as integers
		VPMAXSD(sum, top, top)
		VPAND(bin, allowed, allowed)
		VPMAXSD(allowed, topBin, topBin)
		VPSUBD(minusOne, bin, bin)
		ADDQ(U8(64), histogram)
	})
	best := argument("best")
	for i, result := range []VecVirtual{top, topBin} {
		VPERMQ(swapMiddle, result, result)
		VMOVUPS(result, at(best, 32*i))
	}
	finish()
}
