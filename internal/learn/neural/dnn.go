package neural

import "github.com/canward/canward/internal/kernel/f32"

// dnn is the body of a DNN.
type dnn struct {
	reverser
	hidden []float32
}

func newDNN(net *Net, rows int) *dnn {
	return &dnn{reverser{net: net}, f32.Make(rows * Hidden)}
}

func (d *dnn) forward(x []float32, rows int) f32.Matrix {
	d.net.layers[0].forward(d.hidden, matrix(x, d.net.architecture.Width), rows)
	f32.Rectify(d.hidden[:rows*Hidden])
	return matrix(d.hidden, Hidden)
}

func (d *dnn) backward(x, slope []float32, rows int, into slopes) {
	width := d.net.architecture.Width
	f32.RectifySlope(slope[:rows*Hidden], d.hidden[:rows*Hidden])
	if into.layers != nil {
		into.layers[0].addSlopes(matrix(x, width), slope, rows)
	}
	if into.input != nil {
		d.carry(matrix(into.input, width), zeros, 0, slope, rows)
	}
}
