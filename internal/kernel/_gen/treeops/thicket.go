package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

const descentLanes = 10

// loadKeys turns rows of floats into pages of eight keys that sort as integers.
func loadKeys() {
	const page = 32
	v := avx2
	function("loadKeysAVX2", "func(keys *uint32, groupSize int, rows *float32, count, width, wholePages int, lastMask *int32)")
	keys, rows, width, wholePages := argument("keys"), argument("rows"), argument("width"), argument("wholePages")
	sign, lowest, lastMask := v.splat(1<<31), v.splat(math.Float32bits(float32(math.Inf(-1)))), v.load(at(argument("lastMask"), 0))
	convert := func(value VecVirtual, to Register) {
		size := YMM()
		VMAXPS(lowest, value, value) // NaN gives the second operand
		VPANDN(value, sign, size)
		VPSIGND(value, size, size)
		VPADDD(sign, size, size)
		VMOVUPS(size, at(to, 0))
	}
	lane := constant(0)
	repeat("row", argument("count"), func() {
		from, to, pages := copyOf(rows), copyOf(keys), copyOf(wholePages)
		ADDQ(lane, to)
		TESTQ(pages, pages)
		JZ(LabelRef("last"))
		repeat("page", pages, func() {
			convert(v.load(at(from, 0)), to)
			ADDQ(U8(page), from)
			ADDQ(U32(page*descentLanes), to)
		})
		Label("last")
		value := YMM()
		VMASKMOVPS(at(from, 0), lastMask, value)
		convert(value, to)
		LEAQ(at(rows, 0).Idx(width, 4), rows)
		ADDQ(U8(page), lane)
		CMPQ(lane, U32(page*descentLanes))
		JB(LabelRef("next"))
		XORQ(lane, lane)
		LEAQ(at(keys, 0).Idx(argument("groupSize"), 4), keys)
		Label("next")
	})
	finish()
}

// descend walks several rows down one deep tree in step, without a branch on
// their values. Scalar loads beat gathers here.
func descend() {
	const lanes, stepsPerCheck = descentLanes, 3
	function("descendAMD64", "func(reached *uint32, keys *uint32, groupSize int, groups int, tests *uint64, next *uint32, root uint32)")
	reached, groups := AllocLocal(8), AllocLocal(8)
	keys, tests, next := argument("keys"), argument("tests"), argument("next")
	MOVQ(argument("reached"), reached)
	MOVQ(argument("groups"), groups)
	Label("group")
	nodes := make([]GPVirtual, lanes)
	for i := range nodes {
		nodes[i] = GP64()
		Load(Param("root"), nodes[i].As32())
	}
	Label("step")
	for range stepsPerCheck {
		for i, node := range nodes {
			key := GP64()
			MOVL(at(tests, 4).Idx(node, 8), key.As32())
			MOVL(at(keys, 32*i).Idx(key, 4), key.As32())
			CMPL(at(tests, 0).Idx(node, 8), key.As32())
			MOVL(at(next, 0).Idx(node, 4), node.As32())
			ADCL(U8(0), node.As32())
		}
	}
	allLeaves := GP32()
	MOVL(at(tests, 0).Idx(nodes[0], 8), allLeaves)
	for _, node := range nodes[1:] {
		ANDL(at(tests, 0).Idx(node, 8), allLeaves)
	}
	INCL(allLeaves)
	JNZ(LabelRef("step"))
	dst := GP64()
	MOVQ(reached, dst)
	for i, node := range nodes {
		MOVL(node.As32(), at(dst, 4*i))
	}
	ADDQ(U8(4*lanes), reached)
	LEAQ(at(keys, 0).Idx(argument("groupSize"), 4), keys)
	DECQ(groups)
	JNZ(LabelRef("group"))
	RET()
}

// addShares adds eight classes of each row's leaf to the row's sums.
func addShares() {
	function("addSharesAVX2", "func(sums *float32, reached *uint32, count int, starts *uint32, shares *float32)")
	sums, reached, starts, shares := argument("sums"), argument("reached"), argument("starts"), argument("shares")
	repeat("row", argument("count"), func() {
		index, sum := GP64(), avx2.load(at(sums, 0))
		MOVL(at(reached, 0), index.As32())
		MOVL(at(starts, 0).Idx(index, 4), index.As32())
		VADDPS(at(shares, 0).Idx(index, 4), sum, sum)
		VMOVUPS(sum, at(sums, 0))
		ADDQ(U8(32), sums)
		ADDQ(U8(4), reached)
	})
	finish()
}

func storeMeans() {
	function("storeMeansAVX2", "func(dst *float32, stride int, sums *float32, rows int, count float32)")
	dst, stride, sums, count := argument("dst"), argument("stride"), argument("sums"), avx2.broadcast(Load(Param("count"), XMM()))
	repeat("row", argument("rows"), func() {
		sum := avx2.load(at(sums, 0))
		VDIVPS(count, sum, sum)
		VMOVUPS(sum, at(dst, 0))
		ADDQ(U8(32), sums)
		LEAQ(at(dst, 0).Idx(stride, 4), dst)
	})
	finish()
}
