package neural

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/canward/canward/internal/kernel/f32"
	"github.com/canward/canward/internal/learn"
)

// The usual settings of training.
const (
	BatchSize   = 64
	DefaultRate = 0.001
)

const reportEvery = 64 // batches

// ErrDiverged is the cause when training drives the loss or a weight past all bounds.
var ErrDiverged = errors.New("training diverged")

// Schedule says how long and how fast a net is trained.
type Schedule struct {
	Epochs int
	Rate   float64
	// Anneal lowers the rate to zero along half a cosine.
	Anneal bool
	// EpochRows, if not zero, ends each epoch after that many rows of its shuffle.
	EpochRows int
}

// Moment is a batch's place in a schedule. Epoch and Batch count from zero.
type Moment struct{ Epoch, Epochs, Batch, Batches int }

// Share returns how much of the schedule lies before the batch.
func (m Moment) Share() float64 {
	return (float64(m.Epoch) + float64(m.Batch)/float64(m.Batches)) / float64(m.Epochs)
}

// Lesson updates a net from one batch, which it may overwrite.
type Lesson func(batch *learn.Table, at Moment)

// Train returns the net trained further on the table.
func (s Schedule) Train(ctx context.Context, net *Net, table *learn.Table, run learn.Run) (*Net, error) {
	trainer := NewTrainer(net)
	return s.Teach(ctx, trainer, table, run, func(batch *learn.Table, _ Moment) { trainer.Learn(batch) })
}

// Teach gives lesson the table in batches, shuffled anew for each epoch, and
// returns the trainer's net.
func (s Schedule) Teach(ctx context.Context, trainer *Trainer, table *learn.Table, run learn.Run, lesson Lesson) (*Net, error) {
	if s.Epochs < 1 {
		return nil, fmt.Errorf("%d epochs: training needs at least one", s.Epochs)
	}
	if err := table.Check(); err != nil {
		return nil, err
	}
	deck, rows := newDeck(table, run.Seed), table.Len()
	if s.EpochRows > 0 {
		rows = min(rows, s.EpochRows)
	}
	at := Moment{Epochs: s.Epochs, Batches: (rows + BatchSize - 1) / BatchSize}
	for at.Epoch = range at.Epochs {
		for at.Batch = range at.Batches {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if trainer.Rate = s.Rate; s.Anneal {
				trainer.Rate *= (1 + math.Cos(math.Pi*at.Share())) / 2
			}
			from := at.Batch * BatchSize
			lesson(deck.deal(from, min(from+BatchSize, rows)), at)
			if at.Batch%reportEvery == 0 {
				run.Report(at.Epoch*at.Batches+at.Batch, at.Epochs*at.Batches)
			}
		}
		if !finite(float32(trainer.lossSum)) || !finite(trainer.net.parameters...) {
			return nil, fmt.Errorf("%w in epoch %d: the loss is no longer a finite number; "+
				"the learning rate or a feature's values are too large", ErrDiverged, at.Epoch+1)
		}
	}
	run.Report(at.Epochs*at.Batches, at.Epochs*at.Batches)
	return trainer.net, nil
}

// deck deals a table's rows in random order, with weights whose mean is one.
type deck struct {
	table      *learn.Table
	order      []int32
	random     *rand.Rand
	meanWeight float32
	batch      learn.Table
	x, weights []float32
	y          []uint8
}

func newDeck(table *learn.Table, seed uint64) *deck {
	d := &deck{
		table: table, order: make([]int32, table.Len()), random: rand.New(rand.NewPCG(seed, 1)),
		x: f32.Make(BatchSize * table.Width), y: make([]uint8, BatchSize), weights: make([]float32, BatchSize),
	}
	for i := range d.order {
		d.order[i] = int32(i)
	}
	total := 0.0
	for _, weight := range table.Weights {
		total += float64(weight)
	}
	d.meanWeight = float32(total / float64(table.Len()))
	return d
}

// deal shuffles places from to to of the order, and returns their rows.
func (d *deck) deal(from, to int) *learn.Table {
	for i := from; i < to; i++ {
		j := i + d.random.IntN(len(d.order)-i)
		d.order[i], d.order[j] = d.order[j], d.order[i]
	}
	dealt, width := d.order[from:to], d.table.Width
	d.batch = learn.Table{X: d.x[:len(dealt)*width], Y: d.y[:len(dealt)], Width: width, Classes: d.table.Classes}
	for i, row := range dealt {
		copy(d.batch.Row(i), d.table.Row(int(row)))
		d.y[i] = d.table.Y[row]
	}
	if d.table.Weights != nil {
		d.batch.Weights = d.weights[:len(dealt)]
		for i, row := range dealt {
			d.weights[i] = d.table.Weights[row] / d.meanWeight
		}
	}
	return &d.batch
}
