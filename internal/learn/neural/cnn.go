package neural

import "github.com/canward/canward/internal/kernel/f32"

// cnn is the body of a CNN. The convolution is a dense layer on overlapping
// windows: those at even columns and those at odd ones, which the pool then
// compares. Each row has one spare position, so that the windows of all rows
// lie at one stride; the head never reads it, and so its slope stays zero.
type cnn struct {
	reverser
	positions   int // with the spare one
	padded      []float32
	convolved   [2][]float32 // even and odd
	pooled      []float32
	windowSlope [2][]float32
}

// windowStride is Taps, rounded up so that no window's slopes cross a cache line.
const windowStride = 4

func newCNN(net *Net, rows int) *cnn {
	c := &cnn{reverser: reverser{net: net}, positions: net.architecture.Positions() + 1}
	windows := rows * c.positions
	c.padded, c.pooled = f32.Make(2*windows+Taps), f32.Make(windows*Channels)
	for parity := range 2 {
		c.convolved[parity], c.windowSlope[parity] = f32.Make(windows*Channels), f32.Make(windows*windowStride)
	}
	return c
}

func (c *cnn) windows(parity int) f32.Matrix { return matrix(c.padded[parity:], 2) }

func (c *cnn) forward(x []float32, rows int) f32.Matrix {
	width, span := c.net.architecture.Width, 2*c.positions
	for row := range rows {
		copy(c.padded[row*span:][:span], x[row*width:][:width])
	}
	for parity, convolved := range c.convolved {
		c.net.layers[0].forward(convolved, c.windows(parity), rows*c.positions)
	}
	n := rows * c.positions * Channels
	f32.Pool(c.pooled[:n], c.convolved[0][:n], c.convolved[1][:n])
	return matrix(c.pooled, c.positions*Channels)
}

func (c *cnn) backward(_, slope []float32, rows int, into slopes) {
	windows := rows * c.positions
	n := windows * Channels
	f32.PoolSlope(c.convolved[0][:n], c.convolved[1][:n], slope[:n])
	for parity, slope := range c.convolved {
		if into.layers != nil {
			into.layers[0].addSlopes(c.windows(parity), slope, windows)
		}
		if into.input != nil {
			c.carry(matrix(c.windowSlope[parity], windowStride), zeros, 0, slope, windows)
		}
	}
	if into.input != nil {
		for row := range rows {
			c.sumWindows(into.input[row*c.net.architecture.Width:][:c.net.architecture.Width], row)
		}
	}
}

// sumWindows gives each column of a row the slopes of the windows that cover it.
func (c *cnn) sumWindows(dst []float32, row int) {
	var first, second float32 // from the windows of the position before
	for position := range c.positions {
		at := (row*c.positions + position) * windowStride
		even, odd := (*[Taps]float32)(c.windowSlope[0][at:]), (*[Taps]float32)(c.windowSlope[1][at:])
		dst[0] = first + even[0]
		if len(dst) == 1 {
			return
		}
		dst[1] = second + even[1] + odd[0]
		first, second, dst = even[2]+odd[1], odd[2], dst[2:]
		if len(dst) == 0 {
			return
		}
	}
	clear(dst) // a last column that the pool leaves out
}
