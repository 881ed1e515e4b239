// Package update adds traffic to a model without teaching it an attack. The old model
// checks the traffic first, and afterwards both models face the same test attacks.
package update

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/base/console"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/modelfile"
	"github.com/canward/canward/internal/study/coverage"
	"github.com/canward/canward/internal/train"
)

// ErrRefused is in the error for traffic that could teach the model an attack.
var ErrRefused = errors.New("the update is refused")

// Options adjust an update.
type Options struct {
	Train train.Options // but for Update, which is set for it
	// Accept reports whether the user vouches that a high alert is false. Nil accepts none.
	Accept func(Alert) bool
	// NoComparison is for a caller that tests the two models itself.
	NoComparison bool
}

// Alert is one that a model raises on traffic that is to be learned as normal.
type Alert struct {
	detect.Alert
	Capture string
	Blocks  bool // it is high and was not accepted, so it stops the update
}

// Result says what an update changes. After a refusal it holds only Alerts.
type Result struct {
	Alerts    []Alert // of the old model: what the update would teach away
	Model     *model.Model
	Remaining []Alert // of the new model, on the same traffic

	Comparison *coverage.Comparison
	Untested   error // why there is no comparison

	Kept string // where File kept the old model
}

// Run returns an updated model, and writes nothing. The result is never nil.
func Run(ctx context.Context, old *model.Model, sources []train.Source, options Options) (*Result, error) {
	result := new(Result)
	return result, withRecordings(ctx, sources, func(recordings []recording) error {
		return result.learn(ctx, old, recordings, options)
	})
}

// File updates a model's file, as modelfile.Revise does. It reads the
// sources before it waits for its turn, so a slow one holds up no other update.
func File(ctx context.Context, path string, sources []train.Source, options Options) (*Result, error) {
	result := new(Result)
	return result, withRecordings(ctx, sources, func(recordings []recording) (err error) {
		result.Kept, err = modelfile.Revise(ctx, path, func(old *model.Model) (*model.Model, error) {
			err := result.learn(ctx, old, recordings, options)
			return result.Model, err
		})
		return err
	})
}

// withRecordings keeps the sources' frames for as long as a function needs them.
func withRecordings(ctx context.Context, sources []train.Source, use func([]recording) error) error {
	var store tape.Tape
	defer store.Close()
	recordings, err := recordAll(ctx, &store, sources)
	if err != nil {
		return err
	}
	return use(recordings)
}

func (r *Result) learn(ctx context.Context, old *model.Model, recordings []recording, options Options) (err error) {
	if r.Alerts, err = alertsOn(ctx, old, recordings); errors.Is(err, detect.ErrUnchecked) {
		return fmt.Errorf("%w, since the model cannot tell whether the traffic holds an attack: %w", ErrRefused, err)
	} else if err != nil {
		return err
	}
	if err := r.vet(options.Accept); err != nil {
		return err
	}
	sources := make([]train.Source, len(recordings))
	for i := range recordings {
		sources[i] = recordings[i].source()
	}
	options.Train.Update = old
	updated, err := train.Run(ctx, sources, options.Train)
	if err != nil {
		return err
	}
	if len(r.Alerts) > 0 {
		updated.Card.Notes = append(updated.Card.Notes, "the last update took "+console.Plural(len(r.Alerts), "alert")+" for normal traffic")
	}
	if r.Remaining, err = alertsOn(ctx, updated, recordings); err != nil {
		return fmt.Errorf("%w, since the new model could not check the traffic that it learned: %w", ErrRefused, err)
	}
	if !options.NoComparison {
		r.compare(ctx, old, updated, sources, options.Train.Progress)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	r.Model = updated
	return nil
}

func (r *Result) vet(accept func(Alert) bool) error {
	blocking := 0
	for i := range r.Alerts {
		if a := &r.Alerts[i]; a.Severity == detect.High && (accept == nil || !accept(*a)) {
			a.Blocks, blocking = true, blocking+1
		}
	}
	if blocking > 0 {
		return fmt.Errorf("%w, since it would teach away %s", ErrRefused, console.Plural(blocking, "high alert"))
	}
	return nil
}

// Blocked reports whether the update was refused for an alert.
func (r *Result) Blocked() bool {
	return slices.ContainsFunc(r.Alerts, func(a Alert) bool { return a.Blocks })
}

func (r *Result) compare(ctx context.Context, old, updated *model.Model, sources []train.Source, progress func(string, int, int)) {
	if progress != nil {
		progress("testing", 0, 0)
	}
	traffic := make([]coverage.Source, len(sources))
	for i, source := range sources {
		traffic[i] = coverage.Source(source)
	}
	r.Comparison, r.Untested = coverage.Compare(ctx, coverage.Setup{Model: old}, coverage.Setup{Model: updated}, traffic...)
}
