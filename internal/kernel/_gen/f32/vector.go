package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const floatSize = 4

type vector = reg.VecVirtual

// instructionSet hides what differs between AVX2 and AVX-512.
type instructionSet struct {
	name        string
	lanes       int
	wideVectors int // columns of the widest matrix tile that fits in the registers
	vector      func() vector
}

var (
	avx2   = instructionSet{"AVX2", 8, 2, YMM}
	avx512 = instructionSet{"AVX512", 16, 4, ZMM}
)

func (s instructionSet) bytes() int { return s.lanes * floatSize }

func (s instructionSet) hasMaskRegisters() bool { return s.name == avx512.name }

// firstLanes returns a mask of the first count lanes.
func (s instructionSet) firstLanes(count reg.Register) reg.Register {
	counts, indexes := s.vector(), s.vector()
	low := XMM()
	VMOVQ(count, low)
	VPBROADCASTD(low, counts)
	VMOVUPS(laneIndexes(), indexes)
	if s.hasMaskRegisters() {
		mask := K()
		VPCMPGTD(indexes, counts, mask)
		return mask
	}
	VPCMPGTD(indexes, counts, counts)
	return counts
}

// load reads the lanes in mask, or all of them if mask is nil.
func (s instructionSet) load(from Mem, to, mask reg.Register) {
	switch {
	case mask == nil:
		VMOVUPS(from, to)
	case s.hasMaskRegisters():
		VMOVUPS_Z(from, mask, to)
	default:
		VMASKMOVPS(from, mask, to)
	}
}

// store writes the lanes in mask, or all of them if mask is nil.
func (s instructionSet) store(from reg.Register, to Mem, mask reg.Register) {
	switch {
	case mask == nil:
		VMOVUPS(from, to)
	case s.hasMaskRegisters():
		VMOVUPS(from, mask, to)
	default:
		VMASKMOVPS(from, mask, to)
	}
}

func (s instructionSet) broadcast(from Mem) vector {
	v := s.vector()
	VBROADCASTSS(from, v)
	return v
}

var tables = map[string]Mem{}

// table returns read-only words, which it declares the first time.
func table(name string, words ...uint32) Mem {
	if _, declared := tables[name]; !declared {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i, word := range words {
			DATA(i*floatSize, U32(word))
		}
	}
	return tables[name]
}

func laneIndexes() Mem {
	return table("lanes", 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
}

func literal(value float32) Mem {
	bits := math.Float32bits(value)
	return table(fmt.Sprintf("float%08x", bits), bits)
}

// argument returns a parameter's place on the stack.
func argument(name string) Mem {
	resolved, err := Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return resolved.Addr
}

func loadArgument(name string) reg.Register { return Load(Param(name), GP64()) }

func clone(from reg.Register) reg.Register {
	to := GP64()
	MOVQ(from, to)
	return to
}
