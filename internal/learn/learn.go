// Package learn is the interface between canward and its learners, which know
// nothing of CAN: rows of numbers in, class probabilities out.
package learn

import (
	"context"
	"fmt"
	"math/rand/v2"
)

// Learner is the settings of one kind of classifier.
type Learner interface {
	// Fit leaves the table unchanged. The same table and seed give the same
	// classifier on any number of cores.
	Fit(ctx context.Context, table *Table, run Run) (Classifier, error)
}

// Run is what one call of Fit needs beside its table.
type Run struct {
	Seed     uint64
	Progress func(done, total int) // may be nil
	Note     func(choice string)   // hears what a learner chose, for the model's card; may be nil
}

// Notef passes a choice on, if anyone listens.
func (r Run) Notef(format string, args ...any) {
	if r.Note != nil {
		r.Note(fmt.Sprintf(format, args...))
	}
}

// Part returns the run of step number index, of count equal steps. It has a
// seed of its own, and reports its share of the progress.
func (r Run) Part(index, count int) Run {
	const ticks = 1000
	return Run{
		Seed: r.Random(index).Uint64(),
		Progress: func(done, total int) {
			r.Report(index*ticks+int(float64(done)/float64(max(total, 1))*ticks), count*ticks)
		},
	}
}

// Random returns one of the run's independent streams of random numbers.
func (r Run) Random(stream int) *rand.Rand {
	const golden = 0x9E3779B97F4A7C15 // spreads small numbers over all 64 bits
	return rand.New(rand.NewPCG(r.Seed*golden+1, (uint64(stream)+1)*golden))
}

// Report passes progress on, if anyone listens.
func (r Run) Report(done, total int) {
	if r.Progress != nil {
		r.Progress(done, total)
	}
}

// Classifier is a fitted learner. It never changes, so goroutines may share it.
type Classifier interface {
	// Kind names the decoder that reads what MarshalBinary writes.
	Kind() string
	MarshalBinary() ([]byte, error)
	Shape() (width, classes int)
	// NewPredictor returns working memory for one goroutine.
	NewPredictor() Predictor
}

// Predictor serves a Classifier on the calling goroutine, without allocating.
type Predictor interface {
	// Predict writes one probability per class to dst for each row. A row's
	// result does not depend on the rows beside it, to the last bit.
	Predict(dst, rows []float32)
}

// Importances returns each column's share in a classifier's decisions, or nil
// if it cannot tell. The shares sum to one, unless no column is used.
func Importances(c Classifier) []float64 {
	if ranked, ok := c.(interface{ Importances() []float64 }); ok {
		return ranked.Importances()
	}
	return nil
}
