package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// climb searches 16-way trees of edges: one compare and a bit count per level.
func climb(v isa, levels int) {
	function(fmt.Sprintf("climb%d%s", levels, v.name), "func(dst *uint16, count int, values *float32, valueStride int, rungs *float32, rungStride int)")
	dst, values, valueStride := argument("dst"), argument("values"), argument("valueStride")
	rungs, rungStride := argument("rungs"), argument("rungStride")
	repeat("value", argument("count"), func() {
		value := v.broadcast(at(values, 0))
		bin := countBelow(v, value, at(rungs, 0))
		for level, start := 1, 64; level < levels; level, start = level+1, start*16+64 {
			SHLQ(U8(4), bin)
			ADDQ(countBelow(v, value, at(rungs, start).Idx(bin, 4)), bin)
		}
		MOVW(bin.As16(), at(dst, 0))
		ADDQ(U8(2), dst)
		LEAQ(at(values, 0).Idx(valueStride, 4), values)
		LEAQ(at(rungs, 0).Idx(rungStride, 4), rungs)
	})
	finish()
}

func countBelow(v isa, value VecVirtual, rung Mem) GPVirtual {
	count := GP64()
	if v.masked() {
		below := K()
		VCMPPS(greaterFloat, rung, value, below)
		KMOVW(below, count.As32())
		POPCNTL(count.As32(), count.As32())
		return count
	}
	low, high := YMM(), YMM()
	VCMPPS(greaterFloat, rung, value, low)
	VCMPPS(greaterFloat, rung.Offset(32), value, high)
	VPACKSSDW(high, low, low)
	VPMOVMSKB(low, count.As32())
	POPCNTL(count.As32(), count.As32())
	SHRL(U8(1), count.As32())
	return count
}

// advance moves the lanes of leaf that equal from, and whose value is above bin, on to to.
func advance(v isa, leaf, bin VecVirtual, value, from, to Op) {
	if v.masked() {
		moves := K()
		VPCMPUB(lessInteger, value, bin, moves)
		VPCMPEQB(from, leaf, moves, moves)
		VMOVDQU8(to, moves, leaf)
		return
	}
	stays, moves := YMM(), YMM()
	VPMAXUB(value, bin, stays)
	VPCMPEQB(stays, bin, stays)
	VPANDN(to, stays, stays)
	VPCMPEQB(from, leaf, moves)
	VPAND(stays, moves, moves)
	VPMAXUB(moves, leaf, leaf)
}

// route takes a block of rows through one tree, with a row in each byte lane.
func route(v isa) {
	function("route"+v.name, "func(scores *int32, bins *uint8, stride int, splits *uint32, count int, leaves *int32)")
	reached := AllocLocal(block)
	bins, stride, splits, count := argument("bins"), argument("stride"), argument("splits"), argument("count")
	leaf := v.zeros(block / v.bytes)
	repeat("split", copyOf(count), func() {
		column := GP64()
		MOVL(at(splits, 0), column.As32())
		IMULQ(stride, column)
		ADDQ(bins, column)
		bin, from, to := v.broadcast(at(splits, 4)), v.broadcast(at(splits, 8)), v.broadcast(at(splits, 12))
		for i := range leaf {
			advance(v, leaf[i], bin, at(column, i*v.bytes), from, to)
		}
		ADDQ(U8(16), splits)
	})
	for i := range leaf {
		VMOVUPS(leaf[i], reached.Offset(i*v.bytes))
	}
	addLeaves(v, reached, count)
}

// addLeaves looks leaves up in registers if they fit, and else gathers them.
func addLeaves(v isa, reached Mem, splits Register) {
	scores, leaves := argument("scores"), argument("leaves")
	variant := func(mostLeaves int, lookUp func(index VecVirtual, table []VecVirtual) VecVirtual) {
		larger := fmt.Sprintf("over%d", mostLeaves)
		var table []VecVirtual
		if mostLeaves > 0 {
			CMPQ(splits, U8(mostLeaves))
			JAE(LabelRef(larger))
			for offset := 0; offset < mostLeaves*4; offset += v.bytes {
				table = append(table, v.load(at(leaves, offset)))
			}
		}
		offset := constant(0)
		repeat(fmt.Sprintf("add%d", mostLeaves), constant(block*4/v.bytes), func() {
			index := v.vector()
			VPMOVZXBD(reached.Idx(offset, 1), index)
			value := lookUp(index, table)
			VPADDD(at(scores, 0).Idx(offset, 4), value, value)
			VMOVUPS(value, at(scores, 0).Idx(offset, 4))
			ADDQ(U8(v.bytes/4), offset)
		})
		finish()
		if mostLeaves > 0 {
			Label(larger)
		}
	}
	if v.masked() {
		variant(32, permuteTwo)
		variant(64, permuteFour)
	} else {
		variant(8, permuteOne)
	}
	variant(0, func(index VecVirtual, _ []VecVirtual) VecVirtual { return gather(v, at(leaves, 0).Idx(index, 4)) })
}

func permuteOne(index VecVirtual, table []VecVirtual) VecVirtual {
	VPERMD(table[0], index, index)
	return index
}

func permuteTwo(index VecVirtual, table []VecVirtual) VecVirtual {
	VPERMI2D(table[1], table[0], index)
	return index
}

func permuteFour(index VecVirtual, table []VecVirtual) VecVirtual {
	high, isHigh := ZMM(), K()
	VPSLLD(U8(26), index, high)
	VPMOVD2M(high, isHigh)
	VMOVUPS(index, high)
	VMOVDQA32(permuteTwo(high, table[2:]), isHigh, permuteTwo(index, table))
	return index
}

func gather(v isa, from Mem) VecVirtual {
	value := v.zeros(1)[0]
	if v.masked() {
		all := K()
		KXNORW(K0, K0, all)
		VPGATHERDD(from, all, value)
		return value
	}
	all := YMM()
	VPCMPEQD(value, value, all)
	VPGATHERDD(all, from, value)
	return value
}

// The layout of a grove's step.
const (
	groveLanes                            = 128
	stepColumn, stepBin, stepFrom, stepTo = 0, groveLanes, 2 * groveLanes, 3 * groveLanes
)

const groveSignature = "func(reached *uint8, bins *uint8, pages int, steps *uint8, lengths *uint32, groups int)"

// grove takes one row through many trees, with a tree in each byte lane. Select
// returns the row's bins in the columns that a step names.
func grove(v isa, selectBins func(columns Mem) []VecVirtual) {
	reached, steps, lengths := argument("reached"), argument("steps"), argument("lengths")
	repeat("group", argument("groups"), func() {
		leaf, length := v.zeros(groveLanes/v.bytes), GP64()
		MOVL(at(lengths, 0), length.As32())
		repeat("step", length, func() {
			for i, value := range selectBins(at(steps, stepColumn)) {
				lanes := at(steps, i*v.bytes)
				advance(v, leaf[i], v.load(lanes.Offset(stepBin)), value, lanes.Offset(stepFrom), lanes.Offset(stepTo))
			}
			ADDQ(U32(4*groveLanes), steps)
		})
		for i := range leaf {
			VMOVUPS(leaf[i], at(reached, i*v.bytes))
		}
		ADDQ(U32(groveLanes), reached)
		ADDQ(U8(4), lengths)
	})
	finish()
}

func groveVBMI() {
	function("groveVBMI", groveSignature)
	bins := argument("bins")
	low, high := avx512.load(at(bins, 0)), avx512.load(at(bins, 64))
	grove(avx512, func(columns Mem) []VecVirtual {
		values := []VecVirtual{avx512.load(columns), avx512.load(columns.Offset(64))}
		for _, value := range values {
			VPERMI2B(high, low, value)
		}
		return values
	})
}

// groveAVX2 shuffles from 16 bins at a time. A lane whose column is on another
// page gets an index with its top bit set, which selects zero.
func groveAVX2() {
	function("groveAVX2", groveSignature)
	bins, pages := argument("bins"), argument("pages")
	pageSize, bias := avx2.splat(0x10101010), avx2.splat(0x70707070)
	grove(avx2, func(columns Mem) []VecVirtual {
		values, first, from := avx2.zeros(groveLanes/32), avx2.zeros(1)[0], copyOf(bins)
		repeat("page", copyOf(pages), func() {
			page := YMM()
			VBROADCASTI128(at(from, 0), page)
			for i, value := range values {
				index := YMM()
				VPXOR(columns.Offset(i*32), first, index)
				VPADDUSB(bias, index, index)
				VPSHUFB(index, page, index)
				VPOR(index, value, value)
			}
			VPADDB(pageSize, first, first)
			ADDQ(U8(16), from)
		})
		return values
	})
}
