package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

// beyond measures 64 points from one query, and marks those past a bar.
func beyond(v isa) {
	const points = 64
	function("beyond"+v.name, "func(distances, query *float32, columns *uint32, values *float32, width int, bar float32) uint64")
	query, columns, values, sums := argument("query"), argument("columns"), argument("values"), v.zeros(points*4/v.bytes)
	repeat("column", argument("width"), func() {
		column := GP64()
		MOVL(at(columns, 0), column.As32())
		value := v.broadcast(at(query, 0).Idx(column, 4))
		for i, sum := range sums {
			difference := v.vector()
			VSUBPS(at(values, i*v.bytes), value, difference)
			VFMADD231PS(difference, difference, sum)
		}
		ADDQ(U8(4), columns)
		ADDQ(U32(points*4), values)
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
