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
	hex()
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

// hex reads 16 characters as 8 bytes, and counts the hex digits that they start with.
func hex() {
	repeated := func(name string, pair uint16) Mem {
		constant := GLOBL(name, RODATA|NOPTR)
		DATA(0, U64(uint64(pair)*0x0001000100010001))
		DATA(8, U64(uint64(pair)*0x0001000100010001))
		return constant
	}
	each := func(name string, value byte) Mem { return repeated(name, uint16(value)*0x0101) }
	zero, nine, small, a, five, ten := each("zero", '0'), each("nine", 9), each("small", 'a'-'A'), each("a", 'a'), each("five", 5), each("ten", 10)
	places := repeated("places", 1<<8|16)

	TEXT("hexAVX2", NOSPLIT, "func(text *[16]byte) (data uint64, digits uint)")
	Pragma("noescape")
	digit, letter, valid, isLetter := XMM(), XMM(), XMM(), XMM()
	VMOVDQU(Mem{Base: Load(Param("text"), GP64())}, letter)
	VPSUBB(zero, letter, digit)
	VPOR(small, letter, letter)
	VPSUBB(a, letter, letter)
	VPMINUB(nine, digit, valid)
	VPCMPEQB(valid, digit, valid)
	VPMINUB(five, letter, isLetter)
	VPCMPEQB(isLetter, letter, isLetter)
	VPOR(isLetter, valid, valid)
	digits := GP64()
	VPMOVMSKB(valid, digits.As32())
	NOTL(digits.As32())
	BSFL(digits.As32(), digits.As32())
	Store(digits, Return("digits"))

	VPADDB(ten, letter, letter)
	VPMINUB(letter, digit, digit)
	VPMADDUBSW(places, digit, digit)
	VPACKUSWB(digit, digit, digit)
	data := GP64()
	VMOVQ(digit, data)
	Store(data, Return("data"))
	RET()
}
