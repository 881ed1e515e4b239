package main

import (
	"fmt"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// formula is a routine that treats each index of some slices of one length alike.
type formula struct {
	name    string
	slices  string // parameter names, with commas between
	scalars string
	body    func(l lanes)
}

// lanes emits arithmetic on one vector's worth of a formula's slices.
type lanes struct {
	instructionSet
	pointers map[string]reg.Register
	index    reg.Register
	mask     reg.Register
}

// elementwise emits a loop over whole vectors, then the body once more under a mask.
func elementwise(set instructionSet, f formula) {
	parameters := f.slices + " []float32"
	if f.scalars != "" {
		parameters += ", " + f.scalars + " float32"
	}
	TEXT(f.name+set.name, NOSPLIT, fmt.Sprintf("func(%s)", parameters))
	Pragma("noescape")
	l := lanes{instructionSet: set, pointers: map[string]reg.Register{}, index: GP64()}
	names := strings.Split(f.slices, ", ")
	for _, name := range names {
		l.pointers[name] = Load(Param(name).Base(), GP64())
	}
	left := Load(Param(names[0]).Len(), GP64())
	XORQ(l.index, l.index)
	JMP(LabelRef("test"))

	Label("whole")
	f.body(l)
	ADDQ(U8(set.bytes()), l.index)
	SUBQ(U8(set.lanes), left)
	Label("test")
	CMPQ(left, U8(set.lanes))
	JGE(LabelRef("whole"))

	TESTQ(left, left)
	JZ(LabelRef("done"))
	l.mask = set.firstLanes(left)
	f.body(l)
	Label("done")
	VZEROUPPER()
	RET()
}

func (l lanes) at(slice string) Mem { return Mem{Base: l.pointers[slice], Index: l.index, Scale: 1} }

func (l lanes) get(slice string) vector {
	v := l.vector()
	l.load(l.at(slice), v, l.mask)
	return v
}

func (l lanes) set(slice string, v vector) { l.store(v, l.at(slice), l.mask) }

func (l lanes) scalar(name string) vector { return l.broadcast(argument(name)) }

func (l lanes) number(value float32) vector { return l.broadcast(literal(value)) }

func (l lanes) binary(instruction func(...Op), a, b vector) vector {
	result := l.vector()
	instruction(b, a, result)
	return result
}

func (l lanes) add(a, b vector) vector { return l.binary(VADDPS, a, b) }
func (l lanes) sub(a, b vector) vector { return l.binary(VSUBPS, a, b) }
func (l lanes) mul(a, b vector) vector { return l.binary(VMULPS, a, b) }
func (l lanes) div(a, b vector) vector { return l.binary(VDIVPS, a, b) }

// larger and smaller return b if either is NaN.
func (l lanes) larger(a, b vector) vector  { return l.binary(VMAXPS, a, b) }
func (l lanes) smaller(a, b vector) vector { return l.binary(VMINPS, a, b) }

func (l lanes) clamp(x, low, high vector) vector { return l.smaller(high, l.larger(low, x)) }

func (l lanes) sqrt(x vector) vector {
	root := l.vector()
	VSQRTPS(x, root)
	return root
}

// fma returns a·b + c, rounded once. It overwrites c.
func (l lanes) fma(a, b, c vector) vector {
	VFMADD231PS(a, b, c)
	return c
}

// ifGreater returns value where a > b, and zero elsewhere.
func (l lanes) ifGreater(a, b, value vector) vector {
	const greaterThan = 0x1e
	result := l.vector()
	if l.hasMaskRegisters() {
		mask := K()
		VCMPPS(U8(greaterThan), b, a, mask)
		VMOVAPS_Z(value, mask, result)
		return result
	}
	VCMPPS(U8(greaterThan), b, a, result)
	VANDPS(value, result, result)
	return result
}

// asExponent moves the low bits of x into a float's exponent.
func (l lanes) asExponent(x vector) vector {
	power := l.vector()
	VPSLLD(U8(23), x, power)
	return power
}
