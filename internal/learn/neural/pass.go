package neural

import (
	"github.com/canward/canward/internal/kernel/f32"
)

// body is the layers of a net before its last, with room for one chunk of rows.
type body interface {
	forward(x []float32, rows int) f32.Matrix
	// backward takes the slope at what forward returned, and may overwrite both.
	backward(x, slope []float32, rows int, into slopes)
}

// slopes says where a backward pass puts its results. Either may be nil.
type slopes struct {
	layers []Layer   // added to
	input  []float32 // overwritten
}

// Pass runs rows through a net on one goroutine, a cache-sized chunk at a time.
type Pass struct {
	net            *Net
	body           body
	chunk          int
	offset, factor []float32 // repeated for each row of a chunk
	scaled         []float32

	x           []float32 // the chunk in hand, as the body read it
	hidden      f32.Matrix
	hiddenSlope []float32
	logits      []float32
	softmax     softmax
}

// NewPass returns working memory for one goroutine.
func (n *Net) NewPass() *Pass {
	p := &Pass{net: n}
	switch n.architecture.Kind {
	case DNN:
		p.chunk = 32
		p.body = newDNN(n, p.chunk)
	case CNN:
		p.chunk = 8
		p.body = newCNN(n, p.chunk)
	case LSTM:
		p.chunk = 32
		if n.architecture.Steps > 8 {
			p.chunk = 8
		}
		p.body = newLSTM(n, p.chunk)
	}
	if n.scaling.Factor != nil {
		p.offset, p.factor = repeat(n.scaling.Offset, p.chunk), repeat(n.scaling.Factor, p.chunk)
		p.scaled = f32.Make(len(p.factor))
	}
	p.logits = f32.Make(p.chunk * n.architecture.Classes)
	p.softmax = newSoftmax(p.chunk, n.architecture.Classes)
	return p
}

func repeat(row []float32, count int) []float32 {
	rows := f32.Make(count * len(row))
	for i := range count {
		copy(rows[i*len(row):], row)
	}
	return rows
}

// Predict writes one probability per class to dst for each row.
func (p *Pass) Predict(dst, rows []float32) {
	width, classes := p.net.Shape()
	for from, count := 0, len(rows)/width; from < count; from += p.chunk {
		to := min(from+p.chunk, count)
		p.softmax.of(dst[from*classes:to*classes], p.forward(rows[from*width:to*width], to-from))
	}
}

// InputSlope writes the slope of each row's loss with respect to that row to
// dst, and how each row fared to outcomes, which may be nil.
func (p *Pass) InputSlope(dst []float32, outcomes []Outcome, rows []float32, labels []uint8, loss Loss) {
	width := p.net.architecture.Width
	for from := 0; from < len(labels); from += p.chunk {
		to := min(from+p.chunk, len(labels))
		var judged []Outcome
		if outcomes != nil {
			judged = outcomes[from:to]
		}
		logits := p.forward(rows[from*width:to*width], to-from)
		p.backward(p.softmax.slope(judged, logits, labels[from:to], loss), to-from, slopes{input: dst[from*width : to*width]})
	}
}

// forward returns the logits of one chunk.
func (p *Pass) forward(x []float32, rows int) []float32 {
	if p.scaled != nil {
		scaled := p.scaled[:len(x)]
		f32.Blend(scaled, 1, x, -1, p.offset[:len(x)])
		f32.Mul(scaled, scaled, p.factor[:len(x)])
		x = scaled
	}
	p.x, p.hidden = x, p.body.forward(x, rows)
	head := last(p.net.layers)
	f32.MultiplyByTransposed(matrix(p.logits, head.Outputs), f32.Repeated(head.Bias),
		p.hidden, matrix(head.Weights, head.Inputs), size(rows, head.Outputs, head.Inputs))
	return p.logits[:rows*head.Outputs]
}

// backward carries the slope at the logits of the last forward back through the net.
func (p *Pass) backward(logitSlope []float32, rows int, into slopes) {
	head := last(p.net.layers)
	slope := matrix(logitSlope, head.Outputs)
	if into.layers != nil {
		weights := matrix(last(into.layers).Weights, head.Inputs)
		f32.MultiplyTransposed(weights, weights, slope, p.hidden, size(head.Outputs, head.Inputs, rows))
		last(into.layers).addBiasSlopes(logitSlope, rows)
	}
	if p.hiddenSlope == nil {
		p.hiddenSlope = f32.Make(len(p.hidden.Data))
	}
	f32.Multiply(matrix(p.hiddenSlope, p.hidden.Stride), zeros, slope, matrix(head.Weights, head.Inputs), size(rows, head.Inputs, head.Outputs))
	p.body.backward(p.x, p.hiddenSlope, rows, into)
	if into.input != nil && p.factor != nil {
		f32.Mul(into.input, into.input, p.factor[:len(into.input)])
	}
}
