// Package neural holds three small neural nets (dense, convolutional and
// recurrent), their training with Adam, and their gradients with respect to
// the input. A gradient is called a slope throughout.
package neural

import (
	"fmt"

	"github.com/canward/canward/internal/learn"
)

// Kind is a family of nets. Each ends in a dense layer with one logit per class.
type Kind string

// The kinds of net.
const (
	DNN  Kind = "dnn"  // a dense layer and ReLU
	CNN  Kind = "cnn"  // a convolution along the row, ReLU and a max-pool of two
	LSTM Kind = "lstm" // an LSTM layer, read at its last step
)

// The sizes of the layers.
const (
	Hidden   = 64 // units of the DNN and of the LSTM
	Channels = 32 // filters of the CNN
	Taps     = 3  // inputs of one filter
)

// The LSTM's gates, in the order of their layers.
const (
	InputGate = iota
	ForgetGate
	CandidateGate
	OutputGate
	Gates
)

const maxWidth = 1 << 14

// Architecture is all that decides the shape of a net.
type Architecture struct {
	Kind           Kind
	Width, Classes int
	// Steps is the number of equal parts in which the LSTM reads a row.
	Steps int
	// Padding is the number of zeros that the CNN appends to a row.
	Padding int
}

// FullPadding returns the least padding with which the CNN's pool takes in every column.
func FullPadding(width int) int { return max(width%2, Taps+1-width) }

// Positions returns the length of each of the CNN's channels after pooling.
func (a Architecture) Positions() int { return (a.Width + a.Padding - Taps + 1) / 2 }

func (a Architecture) check() error {
	switch {
	case a.Kind != DNN && a.Kind != CNN && a.Kind != LSTM:
		return fmt.Errorf("kind of net %q: not one of %s, %s, %s", a.Kind, DNN, CNN, LSTM)
	case a.Width < 1 || a.Width > maxWidth:
		return fmt.Errorf("rows of %d columns: a net takes 1 to %d", a.Width, maxWidth)
	case a.Classes < 1 || a.Classes > learn.MaxClasses:
		return fmt.Errorf("%d classes: a net takes 1 to %d", a.Classes, learn.MaxClasses)
	case a.Kind == LSTM && (a.Steps < 1 || a.Width%a.Steps != 0):
		return fmt.Errorf("rows of %d columns do not divide into %d steps", a.Width, a.Steps)
	case a.Kind == CNN && (a.Padding < 0 || a.Padding > Taps || a.Positions() < 1):
		return fmt.Errorf("padding of %d: does not suit rows of %d columns", a.Padding, a.Width)
	}
	return nil
}

// Layer is a view of part of a net's parameters.
type Layer struct {
	Inputs, Outputs int
	// Weights has one row per input, but in a net's last layer one per output.
	Weights, Bias []float32
}

// shapes returns the layers, without their parameters.
func (a Architecture) shapes() []Layer {
	switch a.Kind {
	case DNN:
		return []Layer{{Inputs: a.Width, Outputs: Hidden}, {Inputs: Hidden, Outputs: a.Classes}}
	case CNN:
		return []Layer{{Inputs: Taps, Outputs: Channels}, {Inputs: a.Positions() * Channels, Outputs: a.Classes}}
	}
	layers := make([]Layer, 2*Gates, 2*Gates+1)
	for gate := range Gates {
		layers[gate] = Layer{Inputs: a.Width / a.Steps, Outputs: Hidden}
		layers[Gates+gate] = Layer{Inputs: Hidden, Outputs: Hidden}
	}
	return append(layers, Layer{Inputs: Hidden, Outputs: a.Classes})
}

func (a Architecture) parameterCount() (count int) {
	for _, layer := range a.shapes() {
		count += (layer.Inputs + 1) * layer.Outputs
	}
	return count
}

// layersOver divides parameters, or their slopes, among the layers.
func (a Architecture) layersOver(values []float32) []Layer {
	layers := a.shapes()
	for i := range layers {
		layer := &layers[i]
		weights := layer.Inputs * layer.Outputs
		layer.Weights, layer.Bias = values[:weights], values[weights:][:layer.Outputs]
		values = values[weights+layer.Outputs:]
	}
	return layers
}
