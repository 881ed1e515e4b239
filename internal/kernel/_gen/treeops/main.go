// Command treeops generates the assembly of the package of the same name.
package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const block = 256 // rows

// Predicates of the compare instructions.
const (
	lessInteger  = U8(1)
	greaterFloat = U8(0x1E) // false for NaN
)

// isa is one width of vector.
type isa struct {
	name   string
	bytes  int
	vector func() VecVirtual
}

var (
	avx2   = isa{"AVX2", 32, YMM}
	avx512 = isa{"AVX512", 64, ZMM}
)

func (v isa) masked() bool { return v.bytes == 64 }

func main() {
	ConstraintExpr("!noasm")
	for _, v := range []isa{avx2, avx512} {
		for levels := 1; levels <= 3; levels++ {
			climb(v, levels)
		}
		route(v)
		softmax(v)
		markErrors(v)
		beyond(v)
		ranges(v)
		above(v)
	}
	groveVBMI()
	groveAVX2()
	subtract()
	scan()
	match()
	partition(1, MOVBLZX)
	partition(2, MOVWLZX)
	sumOfOnes()
	loadKeys()
	descend()
	addShares()
	storeMeans()
	Generate()
}

func function(name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func argument(name string) Register { return Load(Param(name), GP64()) }

func at(base Register, offset int) Mem { return Mem{Base: base, Disp: offset} }

// repeat emits body in a loop that counts a register, at least 1, down to zero.
func repeat(label string, count Register, body func()) {
	Label(label)
	body()
	DECQ(count)
	JNZ(LabelRef(label))
}

func copyOf(r Register) Register {
	c := GP64()
	MOVQ(r, c)
	return c
}

func constant(n int) Register {
	c := GP64()
	MOVQ(U32(n), c)
	return c
}

func (v isa) zeros(count int) []VecVirtual {
	vectors := make([]VecVirtual, count)
	for i := range vectors {
		vectors[i] = v.vector()
		VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

func (v isa) load(from Mem) VecVirtual {
	vector := v.vector()
	VMOVUPS(from, vector)
	return vector
}

func (v isa) broadcast(from Op) VecVirtual {
	vector := v.vector()
	VPBROADCASTD(from, vector)
	return vector
}

// splat fills every 32-bit lane with bits.
func (v isa) splat(bits uint32) VecVirtual {
	scalar, low := GP32(), XMM()
	MOVL(U32(bits), scalar)
	VMOVD(scalar, low)
	return v.broadcast(low)
}
