package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// band is a pass over some rows of a table, a few vectors wide. The last vector is masked.
type band struct {
	isa
	vectors int
	mask    Register
}

const bandParameters = "entries *uint64, count int, table *float32, width, vectors int, lastMask *int32"

// eachBand emits body once for each number of vectors.
func eachBand(v isa, body func(band)) {
	const mostVectors = 4
	var mask Register = v.load(at(argument("lastMask"), 0))
	if v.masked() {
		bits := K()
		VPMOVD2M(mask, bits)
		mask = bits
	}
	vectors := argument("vectors")
	for n := 1; n <= mostVectors; n++ {
		wider := fmt.Sprintf("over%d", n)
		if n < mostVectors {
			CMPQ(vectors, U8(n))
			JA(LabelRef(wider))
		}
		body(band{v, n, mask})
		finish()
		if n < mostVectors {
			Label(wider)
		}
	}
}

func (b band) read(from Mem) []VecVirtual {
	values := make([]VecVirtual, b.vectors)
	for i := range values {
		values[i] = b.vector()
		switch source := from.Offset(i * b.bytes); {
		case i+1 < b.vectors:
			VMOVUPS(source, values[i])
		case b.masked():
			VMOVUPS_Z(source, b.mask, values[i])
		default:
			VMASKMOVPS(source, b.mask, values[i])
		}
	}
	return values
}

func (b band) write(values []VecVirtual, to Register) {
	for i, value := range values {
		switch target := at(to, i*b.bytes); {
		case i+1 < b.vectors:
			VMOVUPS(value, target)
		case b.masked():
			VMOVUPS(value, b.mask, target)
		default:
			VMASKMOVPS(value, b.mask, target)
		}
	}
}

func (b band) filled(value float64) []VecVirtual {
	values := []VecVirtual{b.splat(math.Float32bits(float32(value)))}
	for len(values) < b.vectors {
		values = append(values, b.vector())
		VMOVUPS(values[0], values[len(values)-1])
	}
	return values
}

func (b band) eachRow(body func(values []VecVirtual)) {
	entries, table, width := argument("entries"), argument("table"), argument("width")
	repeat(fmt.Sprintf("row%d", b.vectors), argument("count"), func() {
		row := GP64()
		MOVL(at(entries, 0), row.As32())
		IMULQ(width, row)
		body(b.read(at(table, 0).Idx(row, 4)))
		ADDQ(U8(8), entries)
	})
}

func ranges(v isa) {
	function("ranges"+v.name, "func(low, high *float32, "+bandParameters+")")
	eachBand(v, func(b band) {
		low, high, lowest := b.filled(math.Inf(1)), b.filled(math.Inf(-1)), v.splat(math.Float32bits(float32(math.Inf(-1))))
		b.eachRow(func(values []VecVirtual) {
			for i, value := range values {
				VMAXPS(lowest, value, value) // NaN gives the second operand
				VMINPS(low[i], value, low[i])
				VMAXPS(high[i], value, high[i])
			}
		})
		b.write(low, argument("low"))
		b.write(high, argument("high"))
	})
}

func above(v isa) {
	function("above"+v.name, "func(dst *uint32, thresholds *float32, weights *uint32, weightStride int, "+bandParameters+")")
	eachBand(v, func(b band) {
		sums, thresholds := v.zeros(b.vectors), b.read(at(argument("thresholds"), 0))
		weights, weightStride := argument("weights"), argument("weightStride")
		b.eachRow(func(values []VecVirtual) {
			weight := v.broadcast(at(weights, 0))
			ADDQ(weightStride, weights)
			for i, value := range values {
				if v.masked() {
					isAbove := K()
					VCMPPS(greaterFloat, thresholds[i], value, isAbove)
					VPADDD(weight, sums[i], isAbove, sums[i])
					continue
				}
				VCMPPS(greaterFloat, thresholds[i], value, value)
				VPAND(weight, value, value)
				VPADDD(value, sums[i], sums[i])
			}
		})
		b.write(sums, argument("dst"))
	})
}

// match searches eight known values for eight of a column's at a time, by halves.
// It returns a bit for each lane in which every value was found.
func match() {
	const equal = U8(0)
	v := avx2
	function("matchAVX2", "func(dst *uint16, groups int, known, values *float32, stride int) uint32")
	dst, values, stride, known := argument("dst"), argument("values"), argument("stride"), v.load(at(argument("known"), 0))
	found, halves, probes := v.splat(math.MaxUint32), []VecVirtual{v.splat(4), v.splat(2), v.splat(1)}, []VecVirtual{v.splat(3), v.splat(1), v.splat(0)}
	repeat("group", argument("groups"), func() {
		value, other, place := YMM(), YMM(), v.zeros(1)[0]
		for lane := range 8 {
			VBROADCASTSS(at(values, 0), other)
			if lane == 0 {
				VMOVUPS(other, value)
			} else {
				VBLENDPS(U8(1<<lane), other, value, value)
			}
			LEAQ(at(values, 0).Idx(stride, 4), values)
		}
		for step, half := range halves {
			VPOR(probes[step], place, other)
			VPERMPS(known, other, other)
			VCMPPS(greaterFloat, other, value, other)
			VPAND(half, other, other)
			VPOR(other, place, place)
		}
		VPERMPS(known, place, other)
		VCMPPS(equal, other, value, other)
		VPAND(other, found, found)
		VEXTRACTI128(U8(1), place, other.AsX())
		VPACKUSDW(other.AsX(), place.AsX(), other.AsX())
		VMOVUPS(other.AsX(), at(dst, 0))
		ADDQ(U8(16), dst)
	})
	lanes := GP32()
	VMOVMSKPS(found, lanes)
	Store(lanes, ReturnIndex(0))
	finish()
}

// partition writes each entry to both sides, and advances only the side that it belongs to.
func partition(bytes uint8, load func(from, to Op)) {
	function(fmt.Sprintf("partition%dAMD64", 8*bytes), "func(entries *uint64, count int, spare *uint64, column *uint8, limit uint32) int")
	entries, spare, column, limit := argument("entries"), argument("spare"), argument("column"), Load(Param("limit"), GP32())
	right := constant(0)
	repeat("entry", argument("count"), func() {
		entry, bin, left := GP64(), GP64(), copyOf(right)
		MOVQ(at(entries, 0), entry)
		MOVL(entry.As32(), bin.As32())
		load(at(column, 0).Idx(bin, bytes), bin.As32())
		NEGQ(left)
		MOVQ(entry, at(entries, 0).Idx(left, 8))
		MOVQ(entry, at(spare, 0).Idx(right, 8))
		CMPL(limit, bin.As32())
		ADCQ(U8(0), right)
		ADDQ(U8(8), entries)
	})
	Store(right, ReturnIndex(0))
	RET()
}

func sumOfOnes() {
	const unrolled = 4
	function("sumOfOnesAMD64", "func(entries *uint64, groups int, column *uint16) (count int, tags uint32)")
	entries, column, count, tags := argument("entries"), argument("column"), constant(0), GP32()
	XORL(tags, tags)
	repeat("group", argument("groups"), func() {
		for i := range unrolled {
			bin := GP64()
			MOVL(at(entries, 8*i), bin.As32())
			MOVWLZX(at(column, 0).Idx(bin, 2), bin.As32())
			ADDQ(bin, count)
			IMULL(at(entries, 8*i+4), bin.As32())
			ADDL(bin.As32(), tags)
		}
		ADDQ(U8(8*unrolled), entries)
	})
	Store(count, ReturnIndex(0))
	Store(tags, ReturnIndex(1))
	RET()
}
