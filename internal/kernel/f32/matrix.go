package f32

import (
	"unsafe"

	"github.com/canward/canward/internal/kernel"
)

// Matrix is a view of numbers whose rows begin Stride apart. Rows may overlap,
// and a Stride of zero repeats one row.
type Matrix struct {
	Data   []float32
	Stride int
}

// Repeated returns a matrix with row as every row.
func Repeated(row []float32) Matrix { return Matrix{Data: row} }

// Size is the size of a product: Rows × Columns sums of Depth terms. None is zero.
type Size struct{ Rows, Columns, Depth int }

// DotLanes is the number of partial sums that MultiplyByTransposed keeps.
const DotLanes = 16

const (
	floatSize  = 4
	dotColumns = 4
	cacheLine  = 64
)

// strip computes a few columns of a product. Its strides are in bytes.
type strip func(dst, base, a, b *float32, rows, columns, depth, dstStride, baseStride, aStride, aStep, bStride int)

// Make returns n zeros that begin on a cache line, where vector loads are fastest.
func Make(n int) []float32 {
	padded := make([]float32, n+cacheLine/floatSize)
	skip := int(-uintptr(unsafe.Pointer(&padded[0])) % cacheLine / floatSize)
	return padded[skip : skip+n : skip+n]
}

// Multiply sets dst = base + a·b, adding each sum's terms in order.
func Multiply(dst, base, a, b Matrix, size Size) { multiply(dst, base, a, 1, b, size) }

// MultiplyTransposed sets dst = base + aᵀ·b, adding each sum's terms in order.
func MultiplyTransposed(dst, base, a, b Matrix, size Size) {
	multiply(dst, base, Matrix{a.Data, 1}, a.Stride, b, size)
}

// multiply finds the terms of one row of a at intervals of aStep.
func multiply(dst, base, a Matrix, aStep int, b Matrix, size Size) {
	dst.mustHold(size.Rows, size.Columns)
	base.mustHold(size.Rows, size.Columns)
	a.mustHold(size.Rows, (size.Depth-1)*aStep+1)
	b.mustHold(size.Depth, size.Columns)
	if kernel.Active == kernel.Plain {
		multiplyPlain(dst, base, a, aStep, b, size)
		return
	}
	level := &levels[kernel.Active]
	for column := 0; column < size.Columns; {
		run, width := level.multiplyWide, level.wideColumns
		if left := size.Columns - column; left < width/2 {
			run, width = level.multiplyNarrow, min(left, level.lanes)
		} else if left < width {
			run, width = level.multiplyHalf, width/2
		}
		run(&dst.Data[column], &base.Data[column], &a.Data[0], &b.Data[column], size.Rows, width, size.Depth,
			dst.Stride*floatSize, base.Stride*floatSize, a.Stride*floatSize, aStep*floatSize, b.Stride*floatSize)
		column += width
	}
}

// MultiplyByTransposed sets dst = base + a·bᵀ. It suits a dst of few columns.
// Depth must be a multiple of DotLanes.
func MultiplyByTransposed(dst, base, a, b Matrix, size Size) {
	if size.Depth%DotLanes != 0 {
		panic("f32: depth is not a multiple of DotLanes")
	}
	dst.mustHold(size.Rows, size.Columns)
	base.mustHold(size.Rows, size.Columns)
	a.mustHold(size.Rows, size.Depth)
	b.mustHold(size.Columns, size.Depth)
	if kernel.Active == kernel.Plain {
		dotsPlain(dst, base, a, b, size)
		return
	}
	for column := 0; column < size.Columns; column += dotColumns {
		levels[kernel.Active].dots(&dst.Data[column], &base.Data[column], &a.Data[0], &b.Data[column*b.Stride],
			size.Rows, min(dotColumns, size.Columns-column), size.Depth,
			dst.Stride*floatSize, base.Stride*floatSize, a.Stride*floatSize, floatSize, b.Stride*floatSize)
	}
}

func (m Matrix) mustHold(rows, columns int) {
	if rows < 1 || columns < 1 || m.Stride < 0 || (rows-1)*m.Stride+columns > len(m.Data) {
		panic("f32: matrix does not fit its size")
	}
}

func (m Matrix) row(i, columns int) []float32 { return m.Data[i*m.Stride:][:columns] }

func multiplyPlain(dst, base, a Matrix, aStep int, b Matrix, size Size) {
	for i := range size.Rows {
		sums := dst.row(i, size.Columns)
		copy(sums, base.row(i, size.Columns))
		for k := range size.Depth {
			factor := a.Data[i*a.Stride+k*aStep]
			for j, term := range b.row(k, len(sums)) {
				sums[j] = fma(factor, term, sums[j])
			}
		}
	}
}

func dotsPlain(dst, base, a, b Matrix, size Size) {
	for i := range size.Rows {
		for j := range size.Columns {
			dst.Data[i*dst.Stride+j] = base.Data[i*base.Stride+j] + dot(a.row(i, size.Depth), b.row(j, size.Depth))
		}
	}
}

func dot(a, b []float32) float32 {
	var s [DotLanes]float32
	for k := range a {
		s[k%DotLanes] = fma(a[k], b[k], s[k%DotLanes])
	}
	for lane := range DotLanes / 2 {
		s[lane] += s[lane+DotLanes/2]
	}
	return ((s[0] + s[1]) + (s[2] + s[3])) + ((s[4] + s[5]) + (s[6] + s[7]))
}
