package neural

import (
	"math"
	"math/rand/v2"

	"github.com/canward/canward/internal/kernel/f32"
	"github.com/canward/canward/internal/learn"
)

// Net is a neural net. Only a Trainer changes one, and it works on a copy.
type Net struct {
	architecture Architecture
	scaling      Scaling
	parameters   []float32
	layers       []Layer
	updates      int // tells a Pass that what it derived from the parameters is stale
}

// New returns an untrained net that reads its input unscaled. Its parameters
// are drawn as PyTorch draws them, but for an LSTM of several steps, whose
// units start with memories of every length up to the whole row.
func New(architecture Architecture, seed uint64) (*Net, error) {
	if err := architecture.check(); err != nil {
		return nil, err
	}
	net := newNet(architecture, Scaling{}, nil)
	random := rand.New(rand.NewPCG(seed, 0))
	for _, layer := range net.layers {
		fanIn := layer.Inputs
		if architecture.Kind == LSTM {
			fanIn = Hidden
		}
		for _, values := range [][]float32{layer.Weights, layer.Bias} {
			for i := range values {
				values[i] = float32((2*random.Float64() - 1) / math.Sqrt(float64(fanIn)))
			}
		}
	}
	if architecture.Kind == LSTM && architecture.Steps > 1 {
		for unit := range Hidden {
			memory := float32(math.Log(1 + random.Float64()*float64(architecture.Steps-1)))
			net.layers[ForgetGate].Bias[unit], net.layers[InputGate].Bias[unit] = memory, -memory
		}
	}
	return net, nil
}

func newNet(architecture Architecture, scaling Scaling, parameters []float32) *Net {
	net := &Net{architecture: architecture, scaling: scaling, parameters: f32.Make(architecture.parameterCount())}
	copy(net.parameters, parameters)
	net.layers = architecture.layersOver(net.parameters)
	return net
}

// ruleOut gives a class a probability of exactly zero, and so no slope to train on.
func (n *Net) ruleOut(class int) {
	const never = -1e9
	head := last(n.layers)
	clear(head.Weights[class*head.Inputs:][:head.Inputs])
	head.Bias[class] = never
}

// Architecture returns the net's shape.
func (n *Net) Architecture() Architecture { return n.architecture }

// Scaling returns what the net does to a row before its first layer.
func (n *Net) Scaling() Scaling { return n.scaling }

// Layers returns the parameters, which the caller must not change. The LSTM has
// a layer on the input for each gate, then one on the hidden state for each. The
// CNN's last layer reads its inputs position by position, Channels at each.
func (n *Net) Layers() []Layer { return n.layers }

// Shape returns the number of columns in a row, and of classes.
func (n *Net) Shape() (width, classes int) { return n.architecture.Width, n.architecture.Classes }

// NewPredictor returns working memory for one goroutine.
func (n *Net) NewPredictor() learn.Predictor { return n.NewPass() }

func last(layers []Layer) *Layer { return &layers[len(layers)-1] }

// finite reports whether no value is infinite or NaN.
func finite(values ...float32) bool {
	for _, value := range values {
		if value-value != 0 {
			return false
		}
	}
	return true
}
