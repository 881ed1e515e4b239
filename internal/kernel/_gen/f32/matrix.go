package main

import (
	"fmt"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// stripSignature is package f32's strip. Strides are in bytes.
const stripSignature = "func(dst, base, a, b *float32, rows, columns, depth, dstStride, baseStride, aStride, aStep, bStride int)"

// product is the registers that walk down one strip of a matrix product.
type product struct {
	instructionSet
	dst, base, a, rows, aStride, aStride3 reg.Register
	mask                                  reg.Register
	vectors                               int
}

// anyWidth is a strip of one vector, which may be partly filled.
const anyWidth = 0

// multiply emits dst = base + a·b for a strip of columns.
func multiply(set instructionSet, name string, columns, tileRows int) {
	TEXT(name+set.name, NOSPLIT, stripSignature)
	Pragma("noescape")
	p := product{
		instructionSet: set, vectors: max(1, columns/set.lanes),
		dst: loadArgument("dst"), base: loadArgument("base"), a: loadArgument("a"),
		rows: loadArgument("rows"), aStride: loadArgument("aStride"), aStride3: GP64(),
	}
	LEAQ(Mem{Base: p.aStride, Index: p.aStride, Scale: 2}, p.aStride3)
	if columns == anyWidth {
		p.mask = set.firstLanes(loadArgument("columns"))
	}
	for _, height := range []int{tileRows, 3, 1} {
		p.tiles(height)
	}
	VZEROUPPER()
	RET()
}

// tiles emits a loop that takes height rows at a time while that many remain.
func (p product) tiles(height int) {
	label := func(name string) string { return fmt.Sprintf("%s%d", name, height) }
	Label(label("tile"))
	CMPQ(p.rows, U8(height))
	JL(LabelRef(label("done")))

	sums := make([][]vector, height)
	for row := range sums {
		sums[row] = p.loadRow(p.base)
		ADDQ(argument("baseStride"), p.base)
	}
	p.accumulate(sums, label("depth"))
	for _, row := range sums {
		for column, sum := range row {
			p.store(sum, Mem{Base: p.dst, Disp: column * p.bytes()}, p.mask)
		}
		ADDQ(argument("dstStride"), p.dst)
		ADDQ(p.aStride, p.a)
	}
	SUBQ(U8(height), p.rows)
	JMP(LabelRef(label("tile")))
	Label(label("done"))
}

func (p product) loadRow(from reg.Register) []vector {
	row := make([]vector, p.vectors)
	for column := range row {
		row[column] = p.vector()
		p.load(Mem{Base: from, Disp: column * p.bytes()}, row[column], p.mask)
	}
	return row
}

func (p product) accumulate(sums [][]vector, loop string) {
	// One pointer reaches four rows of a.
	fours := []reg.Register{clone(p.a)}
	if len(sums) > 4 {
		fours = append(fours, GP64())
		LEAQ(Mem{Base: p.a, Index: p.aStride, Scale: 4}, fours[1])
	}
	b, depth := loadArgument("b"), loadArgument("depth")
	aStep, bStride := loadArgument("aStep"), loadArgument("bStride")
	Label(loop)
	bRow := p.loadRow(b)
	for row := range sums {
		four := fours[row/4]
		factor := p.broadcast([]Mem{
			{Base: four},
			{Base: four, Index: p.aStride, Scale: 1},
			{Base: four, Index: p.aStride, Scale: 2},
			{Base: four, Index: p.aStride3, Scale: 1},
		}[row%4])
		for column, sum := range sums[row] {
			VFMADD231PS(bRow[column], factor, sum)
		}
	}
	for _, four := range fours {
		ADDQ(aStep, four)
	}
	ADDQ(bStride, b)
	DECQ(depth)
	JNZ(LabelRef(loop))
}

const (
	dotColumns = 4
	dotLanes   = 16
)

// dots emits dst = base + a·bᵀ for a strip of up to four columns.
func dots(set instructionSet) {
	TEXT("dots"+set.name, NOSPLIT, stripSignature)
	Pragma("noescape")
	columns := loadArgument("columns")
	mask := set.firstLanes(columns)
	if !set.hasMaskRegisters() {
		mask = mask.(vector).AsX()
	}
	// Columns past the end repeat the first row of b, and are not stored.
	bRows := []reg.Register{loadArgument("b")}
	for column := 1; column < dotColumns; column++ {
		next := clone(bRows[column-1])
		ADDQ(argument("bStride"), next)
		CMPQ(columns, U8(column))
		CMOVQLE(bRows[0], next)
		bRows = append(bRows, next)
	}
	dst, base, a := loadArgument("dst"), loadArgument("base"), loadArgument("a")
	rows, depth := loadArgument("rows"), loadArgument("depth")

	Label("row")
	totals, bases := sumLanes(laneProducts(set, a, bRows, depth)), XMM()
	set.load(Mem{Base: base}, bases, mask)
	VADDPS(bases, totals, totals)
	set.store(totals, Mem{Base: dst}, mask)
	ADDQ(argument("dstStride"), dst)
	ADDQ(argument("baseStride"), base)
	ADDQ(argument("aStride"), a)
	DECQ(rows)
	JNZ(LabelRef("row"))
	VZEROUPPER()
	RET()
}

// laneProducts sums a·b in sixteen lanes for each row of b, then folds them to eight.
func laneProducts(set instructionSet, a reg.Register, bRows []reg.Register, depth reg.Register) []reg.Register {
	parts := dotLanes / set.lanes
	sums := make([][]vector, len(bRows))
	for column := range sums {
		for range parts {
			sum := set.vector()
			VXORPS(sum, sum, sum)
			sums[column] = append(sums[column], sum)
		}
	}
	index := GP64()
	XORQ(index, index)
	Label("depth")
	for part := range parts {
		at := func(row reg.Register) Mem {
			return Mem{Base: row, Index: index, Scale: floatSize, Disp: part * set.bytes()}
		}
		factor := set.vector()
		VMOVUPS(at(a), factor)
		for column, b := range bRows {
			VFMADD231PS(at(b), factor, sums[column][part])
		}
	}
	ADDQ(U8(dotLanes), index)
	CMPQ(index, depth)
	JL(LabelRef("depth"))

	folded := make([]reg.Register, len(sums))
	for column, sum := range sums {
		high := sum[parts-1]
		if parts == 1 {
			high = YMM()
			VEXTRACTF32X8(U8(1), sum[0], high)
		}
		VADDPS(sum[0].AsY(), high, high)
		folded[column] = high
	}
	return folded
}

// sumLanes returns the totals of four vectors of eight lanes, adding neighbours first.
func sumLanes(v []reg.Register) vector {
	first, second, totals := YMM(), YMM(), XMM()
	VHADDPS(v[1], v[0], first)
	VHADDPS(v[3], v[2], second)
	VHADDPS(second, first, first)
	VEXTRACTF128(U8(1), first, totals)
	VADDPS(first.AsX(), totals, totals)
	return totals
}
