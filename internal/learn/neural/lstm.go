package neural

import "github.com/canward/canward/internal/kernel/f32"

// lstm is the body of an LSTM, whose state starts at zero.
type lstm struct {
	reverser
	steps      []lstmStep
	bias       [Gates][]float32
	stateSlope []float32
}

// lstmStep is what one step leaves for the way back: Hidden values per row.
type lstmStep struct {
	gates                   [Gates][]float32
	state, squashed, hidden []float32
}

func newLSTM(net *Net, rows int) *lstm {
	l := &lstm{reverser: reverser{net: net}, steps: make([]lstmStep, net.architecture.Steps)}
	units := func() []float32 { return f32.Make(rows * Hidden) }
	for t := range l.steps {
		l.steps[t] = lstmStep{[Gates][]float32{units(), units(), units(), units()}, units(), units(), units()}
	}
	for gate := range Gates {
		l.bias[gate] = f32.Make(Hidden)
	}
	l.stateSlope = units()
	return l
}

// input returns the columns of x, or of its slope, that step t reads.
func (l *lstm) input(x []float32, t int) f32.Matrix {
	return matrix(x[t*l.net.layers[0].Inputs:], l.net.architecture.Width)
}

// idle reports whether a gate has no effect at step t: the first has no state to forget.
func idle(gate, t int) bool { return t == 0 && gate == ForgetGate }

func (l *lstm) forward(x []float32, rows int) f32.Matrix {
	for gate, bias := range l.bias {
		f32.Blend(bias, 1, l.net.layers[gate].Bias, 1, l.net.layers[Gates+gate].Bias)
	}
	n := rows * Hidden
	for t := range l.steps {
		l.openGates(x, t, rows)
		step := &l.steps[t]
		state := step.state[:n]
		f32.Mul(state, step.gates[InputGate][:n], step.gates[CandidateGate][:n])
		if t > 0 {
			f32.MulAdd(state, step.gates[ForgetGate][:n], l.steps[t-1].state[:n], state)
		}
		f32.Tanh(step.squashed[:n], state)
		f32.Mul(step.hidden[:n], step.gates[OutputGate][:n], step.squashed[:n])
	}
	return matrix(l.steps[len(l.steps)-1].hidden, Hidden)
}

func (l *lstm) openGates(x []float32, t, rows int) {
	for gate, values := range l.steps[t].gates {
		if idle(gate, t) {
			continue
		}
		values = values[:rows*Hidden]
		l.net.layers[gate].apply(values, f32.Repeated(l.bias[gate]), l.input(x, t), rows)
		if t > 0 {
			l.net.layers[Gates+gate].apply(values, matrix(values, Hidden), matrix(l.steps[t-1].hidden, Hidden), rows)
		}
		if gate == CandidateGate {
			f32.Tanh(values, values)
		} else {
			f32.Sigmoid(values, values)
		}
	}
}

func (l *lstm) backward(x, slope []float32, rows int, into slopes) {
	n := rows * Hidden
	clear(l.stateSlope[:n])
	for t := len(l.steps) - 1; t >= 0; t-- {
		step, before := &l.steps[t], zeros.Data
		if t > 0 {
			before = l.steps[t-1].state
		}
		gates := &step.gates
		f32.CellSlope(gates[InputGate][:n], gates[ForgetGate][:n], gates[CandidateGate][:n], gates[OutputGate][:n],
			before[:n], step.squashed[:n], slope[:n], l.stateSlope[:n])
		if into.layers != nil {
			l.addSlopes(into.layers, x, t, rows)
		}
		if into.input != nil {
			l.carryGates(l.input(into.input, t), 0, t, rows)
		}
		if t > 0 {
			l.carryGates(matrix(slope, Hidden), Gates, t, rows)
		}
	}
}

func (l *lstm) addSlopes(layers []Layer, x []float32, t, rows int) {
	for gate, slope := range l.steps[t].gates {
		if idle(gate, t) {
			continue
		}
		layers[gate].addSlopes(l.input(x, t), slope, rows)
		if t > 0 {
			layers[Gates+gate].addSlopes(matrix(l.steps[t-1].hidden, Hidden), slope, rows)
		} else {
			layers[Gates+gate].addBiasSlopes(slope, rows)
		}
	}
}

// carryGates sums the slopes of step t's gates back through the layers from firstLayer on.
func (l *lstm) carryGates(dst f32.Matrix, firstLayer, t, rows int) {
	base := zeros
	for gate, slope := range l.steps[t].gates {
		if !idle(gate, t) {
			l.carry(dst, base, firstLayer+gate, slope, rows)
			base = dst
		}
	}
}
