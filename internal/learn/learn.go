// Package learn is the interface between canward and its learners, which know
// nothing of CAN: rows of numbers in, class probabilities out.
package learn

import "context"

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
