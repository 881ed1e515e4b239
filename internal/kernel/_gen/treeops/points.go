package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// beyond measures 64 points from one query, and marks those past a bar.
func beyond(v isa) {
	const points = 64
	function("beyond"+v.name, "func(distances, query, columns *float32, width int, bar float32) uint64")
	query, columns, sums := argument("query"), argument("columns"), v.zeros(points*4/v.bytes)
	repeat("column", argument("width"), func() {
		value := v.broadcast(at(query, 0))
		for i, sum := range sums {
			difference := v.vector()
			VSUBPS(at(columns, i*v.bytes), value, difference)
			VFMADD231PS(difference, difference, sum)
		}
		ADDQ(U8(4), query)
		ADDQ(U32(points*4), columns)
	})
	distances, bar, marks := argument("distances"), v.broadcast(Load(Param("bar"), XMM())), constant(0)
	for i, sum := range sums {
		part := GP64()
		VMOVUPS(sum, at(distances, i*v.bytes))
		if v.masked() {
			past := K()
			VCMPPS(greaterFloat, bar, sum, past)
			KMOVW(past, part.As32())
		} else {
			VCMPPS(greaterFloat, bar, sum, sum)
			VMOVMSKPS(sum, part.As32())
		}
		SHLQ(U8(i*v.bytes/4), part)
		ORQ(part, marks)
	}
	Store(marks, ReturnIndex(0))
	finish()
}
