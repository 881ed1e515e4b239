package neural

import (
	"math"
	"slices"
	"testing"

	"github.com/canward/canward/internal/learn"
)

// exactLoss is the net's loss on one row in float64, written straight from the
// definitions so that small differences of it are meaningful.
func exactLoss(net *Net, row []float32, label uint8, loss Loss) float64 {
	x := make([]float64, len(row)+net.architecture.Padding)
	for i, value := range row {
		x[i] = (float64(value) - float64(net.scaling.Offset[i])) * float64(net.scaling.Factor[i])
	}
	hidden, head := exactBody(net, x), last(net.layers)
	var own, others float64
	for class, bias := range head.Bias {
		logit := float64(bias)
		for i, value := range hidden {
			logit += value * float64(head.Weights[class*head.Inputs+i])
		}
		if class == int(label) {
			own = math.Exp(logit)
		} else {
			others += math.Exp(logit)
		}
	}
	if loss == LogOdds {
		return math.Log(others / own)
	}
	return math.Log1p(others / own)
}

func exactBody(net *Net, x []float64) (hidden []float64) {
	unit := func(layer, output int, x []float64) float64 {
		l := &net.layers[layer]
		sum := float64(l.Bias[output])
		for i := range l.Inputs {
			sum += x[i] * float64(l.Weights[i*l.Outputs+output])
		}
		return sum
	}
	switch net.architecture.Kind {
	case DNN:
		for i := range Hidden {
			hidden = append(hidden, max(0, unit(0, i, x)))
		}
	case CNN:
		for i := range net.architecture.Positions() * Channels {
			window := x[i/Channels*2:]
			hidden = append(hidden, max(0, unit(0, i%Channels, window), unit(0, i%Channels, window[1:])))
		}
	case LSTM:
		hidden = make([]float64, Hidden)
		var state [Hidden]float64
		for input := range slices.Chunk(x, net.layers[0].Inputs) {
			before := slices.Clone(hidden)
			for i := range hidden {
				sum := func(gate int) float64 { return unit(gate, i, input) + unit(Gates+gate, i, before) }
				open := func(gate int) float64 { return 1 / (1 + math.Exp(-sum(gate))) }
				state[i] = open(ForgetGate)*state[i] + open(InputGate)*math.Tanh(sum(CandidateGate))
				hidden[i] = open(OutputGate) * math.Tanh(state[i])
			}
		}
	}
	return hidden
}

// checkSlopes compares some of slopes with central differences of loss in values.
func checkSlopes(t *testing.T, name string, values, slopes []float32, samples int, loss func() float64) {
	t.Helper()
	const nudge = 1e-6
	for i := len(values) - 1; i >= 0; i -= len(values)/samples | 1 {
		value := values[i]
		above, below := value+nudge, value-nudge
		values[i] = above
		rise := loss()
		values[i] = below
		rise -= loss()
		values[i] = value
		if want := rise / float64(above-below); math.Abs(float64(slopes[i])-want) > 1e-7+1e-3*math.Abs(want) {
			t.Errorf("%s[%d]: slope %g, finite difference %g", name, i, slopes[i], want)
		}
	}
}

func TestEveryLayersSlopesMatchFiniteDifferences(t *testing.T) {
	eachArchitecture(t, 35, func(t *testing.T, net *Net, table *learn.Table) {
		trainer := NewTrainer(net)
		trainer.Learn(table) // so that anything cached from the first weights would show
		net = trainer.Net()
		loss := func() (mean float64) {
			for i, label := range table.Y {
				mean += float64(table.Weights[i]) * exactLoss(net, table.Row(i), label, CrossEntropy) / float64(table.Len())
			}
			return mean
		}
		trainer.ClearSlope()
		if got, want := trainer.AddSlope(table), loss(); math.Abs(got-want) > 1e-5 {
			t.Errorf("loss %g, want %g", got, want)
		}
		for i, layer := range net.layers {
			checkSlopes(t, "weights", layer.Weights, trainer.shards[0].layers[i].Weights, 6, loss)
			checkSlopes(t, "bias", layer.Bias, trainer.shards[0].layers[i].Bias, 2, loss)
		}
	})
}

func TestInputSlopesMatchFiniteDifferences(t *testing.T) {
	eachArchitecture(t, 35, func(t *testing.T, net *Net, table *learn.Table) {
		pass, outcomes := net.NewPass(), make([]Outcome, table.Len())
		for _, loss := range []Loss{CrossEntropy, LogOdds} {
			slopes := learn.Table{X: slices.Repeat([]float32{9}, len(table.X)), Width: table.Width}
			pass.InputSlope(slopes.X, outcomes, table.X, table.Y, loss)
			for _, i := range []int{0, 13, 34} {
				exact := func() float64 { return exactLoss(net, table.Row(i), table.Y[i], loss) }
				checkSlopes(t, "input", table.Row(i), slopes.Row(i), table.Width, exact)
				if got := outcomes[i]; math.Abs(float64(got.Loss)-exact()) > 1e-5 || int(got.Predicted) != learn.Likeliest(predict(net, table.Row(i))) {
					t.Errorf("row %d: outcome %v, want a loss of %g", i, got, exact())
				}
			}
		}
	})
}
