// Command byteops generates the assembly of the package of the same name.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const width = 32 // bytes in a vector

func main() {
	ConstraintExpr("!noasm")
	sums()
	transpose()
	Generate()
}

func sums() {
	weights := GLOBL("weights", RODATA|NOPTR)
	for i := range width {
		DATA(i, U8(width-i))
	}
	TEXT("sumsAVX2", NOSPLIT, "func(data *byte, vectors int) (sum, weighted uint32)")
	Pragma("noescape")
	data, vectors := Load(Param("data"), GP64()), Load(Param("vectors"), GP64())
	zero, sum, earlierSums, weighted, ones := YMM(), YMM(), YMM(), YMM(), YMM()
	for _, v := range []VecVirtual{zero, sum, earlierSums, weighted} {
		VPXOR(v, v, v)
	}
	VPCMPEQW(zero, zero, ones)
	VPSRLW(U8(15), ones, ones)

	Label("vector")
	bytes, part := YMM(), YMM()
	VMOVDQU(Mem{Base: data}, bytes)
	VPADDD(sum, earlierSums, earlierSums)
	VPSADBW(zero, bytes, part)
	VPADDD(part, sum, sum)
	VPMADDUBSW(weights, bytes, part)
	VPMADDWD(ones, part, part)
	VPADDD(part, weighted, weighted)
	ADDQ(U8(width), data)
	DECQ(vectors)
	JNZ(LabelRef("vector"))

	VPSLLD(U8(5), earlierSums, earlierSums) // each vector that follows a byte adds 32 to its weight
	VPADDD(earlierSums, weighted, weighted)
	Store(total(sum), Return("sum"))
	Store(total(weighted), Return("weighted"))
	VZEROUPPER()
	RET()
}

func total(lanes VecVirtual) Register {
	half, result := XMM(), GP32()
	VEXTRACTI128(U8(1), lanes, half)
	VPADDD(lanes.AsX(), half, half)
	VPHADDD(half, half, half)
	VPHADDD(half, half, half)
	VMOVD(half, result)
	return result
}

// transpose turns 8 columns of 32*tiles bytes into rows of 8 bytes.
func transpose() {
	TEXT("transposeAVX2", NOSPLIT, "func(dst *byte, dstStride int, src *byte, srcStride, tiles int)")
	Pragma("noescape")
	argument := func(name string) Register { return Load(Param(name), GP64()) }
	dst, dstStride, src, srcStride, tiles := argument("dst"), argument("dstStride"), argument("src"), argument("srcStride"), argument("tiles")

	Label("tile")
	column, v := GP64(), make([]VecVirtual, 8)
	MOVQ(src, column)
	for i := range v {
		v[i] = YMM()
		VMOVDQU(Mem{Base: column}, v[i])
		ADDQ(srcStride, column)
	}
	// Three perfect shuffles leave rows 2i and 2i+1 in v[i]'s low half, and the rows 16 further on in its high half.
	for range 3 {
		var mixed []VecVirtual
		for i := range 4 {
			low, high := YMM(), YMM()
			VPUNPCKLBW(v[i+4], v[i], low)
			VPUNPCKHBW(v[i+4], v[i], high)
			mixed = append(mixed, low, high)
		}
		v = mixed
	}
	for half := range 2 {
		for _, rows := range v {
			if half == 1 {
				VEXTRACTI128(U8(1), rows, rows.AsX())
			}
			VMOVQ(rows.AsX(), Mem{Base: dst})
			VMOVHPS(rows.AsX(), Mem{Base: dst, Index: dstStride, Scale: 1})
			LEAQ(Mem{Base: dst, Index: dstStride, Scale: 2}, dst)
		}
	}
	ADDQ(U8(width), src)
	DECQ(tiles)
	JNZ(LabelRef("tile"))
	VZEROUPPER()
	RET()
}
