// Package motion tells the other analyzers whether the vehicle moves, runs or rests. It finds nothing itself.
package motion

import (
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// Kind follows the state of the vehicle.
var Kind = evidence.Kind{Name: "motion", New: func(bus *evidence.Bus) evidence.Analyzer {
	a := &analyzer{Bus: bus, words: make([]uint64, len(bus.Words)), hasSpeed: make([]bool, len(bus.Words))}
	for i, part := range bus.Profile.Parts {
		a.hasSpeed[i] = slices.ContainsFunc(bus.Profile.Signals[part.Signals.From:part.Signals.To], func(s profile.Signal) bool { return s.Inertial })
	}
	return a
}}

const (
	lookEvery = 4 * evidence.TickEvery
	// With under this share of the signals moving that did in training, the engine may be off.
	restingShare = 0.2
	// A wheel that turns never shows one speed for this long.
	steadyFor = 2 * time.Second
	// Below this share of its range a speed is a standstill, or a creep in which the ignition may go off.
	creepShare = 0.05
)

type analyzer struct {
	*evidence.Bus
	words    []uint64 // at the last look
	hasSpeed []bool   // by part
	state    struct {
		Looked   time.Duration // on the Busy clock
		Rolled   time.Duration // when a speed last moved, on the Busy clock
		Activity float32
	}
}

func (a *analyzer) State() []any { return []any{a.words, &a.state} }

func (a *analyzer) Observe(*track.Step) {}

func (a *analyzer) Explain(*evidence.Exhibit) evidence.Fact { return evidence.Fact{} }

func (a *analyzer) Tick() {
	s := &a.state
	first := s.Looked == 0
	if !a.Due(&s.Looked, lookEvery, evidence.OddTicks) {
		return
	}
	moved, speeds, above := a.look(first)
	// Until there is a past to go by, the vehicle is taken to do what it does now.
	weight := max(0.2, float32(lookEvery)/float32(a.Busy))
	s.Activity += float32((moved - s.Activity) * weight)
	a.Beyond(&a.Profile.Activity, s.Activity)
	a.AtRest = s.Activity < restingShare*a.Profile.Activity
	// A speed that has fallen silent was last known to be what it was.
	a.Moving = above*2 > speeds && s.Rolled > 0 && (a.Moving && a.Overdue > 0 || a.Busy-s.Rolled < steadyFor)
}

// look counts the signals that have moved, the speeds that have been heard, and those of them that are above a creep.
func (a *analyzer) look(first bool) (moved float32, speeds, above int) {
	for i := range a.Words {
		word := a.Words[i].Last()
		diff := word ^ a.words[i]
		if a.words[i] = word; diff == 0 && !a.hasSpeed[i] || a.Words[i].Epoch == 0 {
			continue
		}
		signals := a.Profile.Parts[i].Signals
		for index := signals.From; index < signals.To; index++ {
			known := &a.Profile.Signals[index]
			changed := diff&known.Mask() != 0 && !first
			if moved += track.Truth(changed); !known.Inertial {
				continue
			}
			speeds++
			if value := known.Value(word); !known.Unavailable(value) && float32(value-min(known.Low, known.Rest)) > creepShare*known.Range() {
				if above++; changed {
					a.state.Rolled = a.Busy
				}
			}
		}
	}
	return moved, speeds, above
}
