package byteops

import "encoding/binary"

const tileRows = 32

// Untranspose turns src, stored column by column, back into rows. What follows
// the last whole row was stored as it is.
func Untranspose(dst, src []byte, rowSize int) {
	rows := len(src) / rowSize
	copy(dst[rows*rowSize:], src[rows*rowSize:])
	tiled := 0
	if rowSize >= 8 {
		const band = 256 // rows that stay in cache while their columns arrive
		tiled = rows - rows%tileRows
		for top := 0; top < tiled; top += band {
			for column := 0; column < rowSize; column += 8 {
				column := min(column, rowSize-8) // the last columns overlap those before
				transposeColumns(dst[top*rowSize+column:], rowSize, src[column*rows+top:], rows, min(band, tiled-top))
			}
		}
	}
	for row := tiled; row < rows; row++ {
		for column := range rowSize {
			dst[row*rowSize+column] = src[column*rows+row]
		}
	}
}

// transposeColumns does 8 columns of a whole number of tiles.
func transposeColumns(dst []byte, dstStride int, src []byte, srcStride, rows int) {
	if transposeVector(dst, dstStride, src, srcStride, rows) {
		return
	}
	for row := 0; row < rows; row += 8 {
		transposeSquare(dst[row*dstStride:], dstStride, src[row:], srcStride)
	}
}

// transposeSquare transposes 8 by 8 bytes by swapping ever larger squares across the diagonal.
func transposeSquare(dst []byte, dstStride int, src []byte, srcStride int) {
	const bytes, pairs, halves = 0x00FF00FF00FF00FF, 0x0000FFFF0000FFFF, 0x00000000FFFFFFFF
	load := func(i int) uint64 { return binary.LittleEndian.Uint64(src[i*srcStride:]) }
	store := func(i int, row uint64) { binary.LittleEndian.PutUint64(dst[i*dstStride:], row) }

	a, b := swap(load(0), load(1), 8, bytes)
	c, d := swap(load(2), load(3), 8, bytes)
	e, f := swap(load(4), load(5), 8, bytes)
	g, h := swap(load(6), load(7), 8, bytes)
	a, c = swap(a, c, 16, pairs)
	b, d = swap(b, d, 16, pairs)
	e, g = swap(e, g, 16, pairs)
	f, h = swap(f, h, 16, pairs)
	a, e = swap(a, e, 32, halves)
	b, f = swap(b, f, 32, halves)
	c, g = swap(c, g, 32, halves)
	d, h = swap(d, h, 32, halves)
	store(0, a)
	store(1, b)
	store(2, c)
	store(3, d)
	store(4, e)
	store(5, f)
	store(6, g)
	store(7, h)
}

// swap exchanges the bits of x under mask<<shift with the bits of y under mask.
func swap(x, y uint64, shift uint, mask uint64) (uint64, uint64) {
	difference := (x>>shift ^ y) & mask
	return x ^ difference<<shift, y ^ difference
}
