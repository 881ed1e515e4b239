package neural

import (
	"math"

	"github.com/canward/canward/internal/kernel/f32"
	"github.com/canward/canward/internal/learn"
)

// Trainer fits a copy of a net with Adam, on mean cross-entropy.
type Trainer struct {
	// Rate is the learning rate of the next update.
	Rate float64

	net          *Net
	pass         *Pass
	slope        []float32
	layerSlopes  []Layer
	mean, square []float32
	// Adam's decays, raised to the number of updates.
	meanDecay, squareDecay float64
	outcomes               []Outcome
	lossSum                float64
}

// NewTrainer starts from net, which it leaves unchanged.
func NewTrainer(net *Net) *Trainer {
	net = newNet(net.architecture, net.scaling, net.parameters)
	n := len(net.parameters)
	t := &Trainer{
		Rate: DefaultRate, net: net, pass: net.NewPass(),
		slope: f32.Make(n), mean: f32.Make(n), square: f32.Make(n), meanDecay: 1, squareDecay: 1,
	}
	t.layerSlopes, t.outcomes = net.architecture.layersOver(t.slope), make([]Outcome, t.pass.chunk)
	return t
}

// Net returns the net in training, which each update changes.
func (t *Trainer) Net() *Net { return t.net }

// Learn makes one update from the batch alone, and returns its loss before it.
func (t *Trainer) Learn(batch *learn.Table) float64 {
	t.ClearSlope()
	loss := t.AddSlope(batch)
	t.Update()
	return loss
}

// ClearSlope forgets the slopes added so far.
func (t *Trainer) ClearSlope() { clear(t.slope) }

// AddSlope adds the slope of the batch's loss, the mean over its rows of weight
// times cross-entropy, and returns that loss.
func (t *Trainer) AddSlope(batch *learn.Table) float64 {
	width, classes := t.net.Shape()
	loss := 0.0
	for from := 0; from < batch.Len(); from += t.pass.chunk {
		to := min(from+t.pass.chunk, batch.Len())
		outcomes := t.outcomes[:to-from]
		logits := t.pass.forward(batch.X[from*width:to*width], to-from)
		slope := t.pass.softmax.slope(outcomes, logits, batch.Y[from:to], CrossEntropy)
		for i, outcome := range outcomes {
			share := batch.Weight(from+i) / float32(batch.Len())
			loss += float64(share * outcome.Loss)
			for class := range classes {
				slope[i*classes+class] *= share
			}
		}
		t.pass.backward(slope, to-from, slopes{layers: t.layerSlopes})
	}
	t.lossSum += loss
	return loss
}

// Update takes one step against the slopes added since ClearSlope.
func (t *Trainer) Update() {
	t.meanDecay = decay(t.meanDecay, f32.AdamMeanDecay)
	t.squareDecay = decay(t.squareDecay, f32.AdamSquareDecay)
	f32.Adam(t.net.parameters, t.mean, t.square, t.slope, float32(t.Rate/(1-t.meanDecay)), float32(1/math.Sqrt(1-t.squareDecay)))
	t.net.updates++
}

func decay(value, factor float64) float64 {
	if value < negligible {
		return 0
	}
	return value * factor
}
