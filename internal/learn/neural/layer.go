package neural

import "github.com/canward/canward/internal/kernel/f32"

var (
	zeroRow [(maxWidth/2 + 1) * Channels]float32 // as long as the widest layer

	one   = f32.Repeated([]float32{1})
	zeros = f32.Repeated(zeroRow[:])
)

func matrix(data []float32, stride int) f32.Matrix { return f32.Matrix{Data: data, Stride: stride} }

func size(rows, columns, depth int) f32.Size {
	return f32.Size{Rows: rows, Columns: columns, Depth: depth}
}

// apply sets y = base + x·Weights.
func (l *Layer) apply(y []float32, base, x f32.Matrix, rows int) {
	f32.Multiply(matrix(y, l.Outputs), base, x, matrix(l.Weights, l.Outputs), size(rows, l.Outputs, l.Inputs))
}

// forward sets y = Bias + x·Weights.
func (l *Layer) forward(y []float32, x f32.Matrix, rows int) {
	l.apply(y, f32.Repeated(l.Bias), x, rows)
}

// addSlopes adds to a layer of slopes, given the layer's input and the slope at its output.
func (l *Layer) addSlopes(x f32.Matrix, slope []float32, rows int) {
	weights := matrix(l.Weights, l.Outputs)
	f32.MultiplyTransposed(weights, weights, x, matrix(slope, l.Outputs), size(l.Inputs, l.Outputs, rows))
	l.addBiasSlopes(slope, rows)
}

func (l *Layer) addBiasSlopes(slope []float32, rows int) {
	bias := f32.Repeated(l.Bias)
	f32.MultiplyTransposed(bias, bias, one, matrix(slope, l.Outputs), size(1, l.Outputs, rows))
}

// reverser carries slopes from the outputs of a net's layers to their inputs.
type reverser struct {
	net        *Net
	transposes [2 * Gates]struct {
		weights f32.Matrix
		updates int
	}
}

// fewInputs is the most for which dot products beat a product with the transposed weights.
const fewInputs = 4

// carry sets dst = base + slope·Weightsᵀ for one layer.
func (r *reverser) carry(dst, base f32.Matrix, layer int, slope []float32, rows int) {
	l := &r.net.layers[layer]
	shape := size(rows, l.Inputs, l.Outputs)
	if l.Inputs <= fewInputs {
		f32.MultiplyByTransposed(dst, base, matrix(slope, l.Outputs), matrix(l.Weights, l.Outputs), shape)
		return
	}
	f32.Multiply(dst, base, matrix(slope, l.Outputs), r.transposed(layer), shape)
}

func (r *reverser) transposed(layer int) f32.Matrix {
	l, t := &r.net.layers[layer], &r.transposes[layer]
	if t.weights.Data == nil {
		stride := (l.Inputs + f32.DotLanes - 1) / f32.DotLanes * f32.DotLanes // keeps each row aligned
		t.weights = matrix(f32.Make(l.Outputs*stride), stride)
	} else if t.updates == r.net.updates {
		return t.weights
	}
	t.updates = r.net.updates
	data, stride := t.weights.Data, t.weights.Stride
	for input := range l.Inputs {
		for output, weight := range l.Weights[input*l.Outputs:][:l.Outputs] {
			data[output*stride+input] = weight
		}
	}
	return t.weights
}
