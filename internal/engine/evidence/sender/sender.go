// Package sender looks for a second sender on a known ID: frames out of turn, and
// frames that took a turn with a payload which the message's own ECU would hardly send.
package sender

import (
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of a second sender.
var Kind = evidence.Kind{Name: "second sender", Columns: columns, New: func(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.First | track.Irregular | track.Extra)
	return &analyzer{Bus: bus}
}}

const (
	// An on-time payload that costs less is never worth a second look.
	leastSurprise = 10
	// No string of events is contradicted this often within a few seconds.
	lastingContradictions = 8
)

type analyzer struct{ *evidence.Bus }

func (a *analyzer) State() []any { return nil }

func (a *analyzer) Observe(step *track.Step) {
	switch step.Role {
	case track.First:
		a.observeFirst(step)
	case track.Irregular:
		a.observeGenuine(step)
	case track.Extra:
		a.observeExtra(step)
	}
}

// observeFirst suspects the first frame of a rare ID in the midst of fuzzing, which it may well be part of.
func (a *analyzer) observeFirst(step *track.Step) {
	if a.Scattered() && !a.Learning {
		step.Fit.Surprise = float32(track.FlagCost * step.NovelBits)
		a.describe(step, step.Fit.Surprise)
	}
}

func (a *analyzer) observeGenuine(step *track.Step) {
	m := step.Message
	beyond := a.Beyond(&m.Usual.Surprise, step.Fit.Surprise)
	if step.Disputed && a.contested(step) {
		// A forger may take the turns so neatly that no frame looks odd. The genuine ones still keep taking them back.
		if a.describe(step, beyond); m.Steady() && a.contradictions(step) > lastingContradictions && step.Fit.Surprise > 0 && step.Stream.Contradictions.Last != a.Now {
			a.Guess()
		}
	} else if beyond > 0 && step.Fit.Surprise > leastSurprise {
		if a.NoteChange(step.Index); a.corroborated(step) {
			a.describe(step, beyond)
		}
	}
}

// corroborated reports whether anything backs up a surprising payload that came
// on time. Alone, it is what any change of state looks like.
func (a *analyzer) corroborated(step *track.Step) bool {
	s := step.Stream
	return a.Scattered() || a.Now-s.Extras.Last < track.Aftermath && a.contested(step)
}

func (a *analyzer) contested(step *track.Step) bool {
	return step.Message.Punctual() && a.strikes(step) >= 1 && !a.jittered(step)
}

func counted(f *track.Fit) bool {
	return f.Count == track.CountRight || f.Count == track.CountPlausible
}
