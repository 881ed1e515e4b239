package tree

import (
	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

// fewestForBlock is the number of rows at which a whole block, with a row in
// each vector lane, costs less than taking them one by one.
const fewestForBlock = 56

type boostedPredictor struct {
	*Boosted
	found []uint16

	walker           *treeops.GroveWalker
	rowScores        []int32
	rowProbabilities []float32

	bins          []uint8
	scores        [][block]int32
	probabilities [][block]float32
}

// NewPredictor implements learn.Classifier.
func (b *Boosted) NewPredictor() learn.Predictor {
	outputs := len(b.trees)
	return &boostedPredictor{
		Boosted: b, found: make([]uint16, max(block, b.stored.Width)),
		walker: b.grove.NewWalker(), rowScores: make([]int32, outputs), rowProbabilities: make([]float32, outputs),
		bins: make([]uint8, block*b.stored.Width), scores: make([][block]int32, outputs), probabilities: make([][block]float32, outputs),
	}
}

func (p *boostedPredictor) Predict(dst, rows []float32) {
	width, classes := p.Shape()
	left := len(rows) / width
	if len(p.trees) < classes {
		clear(dst[:left*classes])
	}
	for left > 0 {
		n := 1
		if left < fewestForBlock {
			p.predictRow(dst, rows)
		} else {
			n = min(left, block)
			p.predictBlock(dst, rows, n)
		}
		dst, rows, left = dst[n*classes:], rows[n*width:], left-n
	}
}

func (p *boostedPredictor) predictRow(dst, row []float32) {
	p.ladders.Row(p.found, row)
	p.walker.Sum(p.rowScores, p.found)
	treeops.Softmax(p.rowProbabilities, p.rowScores)
	for o, probability := range p.rowProbabilities {
		dst[p.stored.Outputs[o].Class] = probability
	}
}

func (p *boostedPredictor) predictBlock(dst, rows []float32, n int) {
	width, classes := p.Shape()
	for _, column := range p.used {
		p.ladders.Column(p.found[:n], column, rows[column:], width)
		narrow(p.bins[column*block:], p.found[:n])
	}
	clear(p.scores)
	for o, trees := range p.trees {
		for i := range trees {
			trees[i].AddTo(&p.scores[o], p.bins, block)
		}
	}
	treeops.SoftmaxBlock(p.probabilities, p.scores)
	for o := range p.probabilities {
		column := dst[p.stored.Outputs[o].Class:]
		for i, probability := range p.probabilities[o][:n] {
			column[i*classes] = probability
		}
	}
}
