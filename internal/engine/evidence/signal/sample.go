package signal

import (
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
)

const (
	// Sensors take this long to settle after the vehicle has woken or changed its state.
	settlingTime = 1500 * time.Millisecond
	// A longer break may have been the vehicle's sleep.
	shortBreak = 2 * time.Second
	// A lag or a rate needs this many samples.
	warmSamples = 8
)

// reading is whether a signal's sample can be believed.
type reading struct {
	Fresh   bool  // its message is not overdue
	Valid   bool  // and it holds a number
	Wrapped bool  // it has outgrown its field, or gone below zero
	Flagged bool  // it has a flag set above it
	Warm    uint8 // valid samples in a row
}

// sample has each tick read a signal.
func (a *analyzer) sample(index int32) {
	if at, found := slices.BinarySearch(a.sampled, index); !found {
		a.sampled = slices.Insert(a.sampled, at, index)
	}
}

func (a *analyzer) sampleInputs() {
	for _, index := range a.judged {
		for _, sensor := range a.Profile.Signals[index].Sensors {
			for source, input := range a.inputs(&sensor) {
				source.sample(input)
			}
		}
	}
}

func (a *analyzer) Resume() {
	for i := range a.signals {
		s := &a.signals[i]
		if s.Warm = 0; a.Paused > shortBreak {
			*s = signal{}
		}
	}
	if a.Paused > shortBreak {
		a.clock.Settled = a.Busy + settlingTime
	}
}

// read brings a signal's level up to its last genuine frame.
func (a *analyzer) read(index int32) {
	known, s, word := &a.Profile.Signals[index], &a.signals[index], &a.Words[a.parts[index]]
	stream, value := &a.Streams[known.Message], known.Value(word.Last())
	level, unavailable := &a.samples[index].Level, known.Unavailable(value)
	switch step, top := float32(value)-*level, float32(known.Max()); {
	case !s.Fresh || 8*abs(step) < top:
	case abs(step) > 0.75*top && (!unavailable || *level < float32(known.Step+2)) && s.Fault == sound:
		s.Wrapped = known.Beyond(float32(value)) > known.Range()/2 || !s.Wrapped && s.Valid
	case flagFlips(known, step):
		s.Flagged = true
	}
	s.Flagged = s.Flagged && value >= known.Zero()
	s.Fresh = word.Epoch == a.Epoch && a.Now-stream.Trusted < 2*stream.Nominal+evidence.TickEvery
	s.Valid, *level = s.Fresh && !unavailable && !s.Wrapped && !s.Flagged, float32(value)
	if a.Learning && a.Moving && s.Fresh && (unavailable || s.Flagged) {
		known.Lapses = true
	}
}

// liable reports whether a signal can be held against what a sensor expects. One that is
// no witness can, in a moving vehicle: else a forger would steer it to where nothing is checked.
func (a *analyzer) liable(index int32, b band) bool {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	if s.Valid && b.expected <= float32(known.High) {
		return true
	}
	// A number that has outgrown its field wraps round.
	beyond := func(value float32) float64 { return float64(value) - representable(known, float64(value)) }
	if s.Valid {
		return beyond(b.expected) <= float64(known.Step)
	}
	negative := !known.Signed && float32(known.Max())-a.samples[index].Level <= float32(known.High)
	if beyond(b.expected+b.allowed) > 0 || s.Wrapped && (negative || beyond(b.expected-b.allowed) < 0) {
		return false
	}
	return s.Fresh && s.Agreed >= armingSamples && a.mayNotLapse(known) && !a.Learning
}

func (a *analyzer) mayNotLapse(known *profile.Signal) bool {
	return a.Moving && !known.Lapses && !a.disturbed()
}

func (a *analyzer) Tick() {
	if !a.Due(&a.clock.Sampled, profile.SampleEvery, evidence.EvenTicks) {
		return
	}
	if a.InTransition() {
		a.clock.Settled = a.Busy + settlingTime
	}
	for _, i := range a.sampled {
		s, sample := &a.signals[i], &a.samples[i]
		if a.read(i); !s.Valid {
			s.Warm = 0
			continue
		}
		if s.Warm == 0 {
			sample.Lagged = sample.Level
		}
		sample.Take(sample.Level)
		s.Warm = min(s.Warm+1, warmSamples)
	}
	for _, i := range a.judged {
		a.compare(i)
	}
	waking := a.waking()
	unsettled := waking || a.disturbed()
	for _, i := range a.judged {
		a.lookForFreeze(i, unsettled)
		a.lookForParting(i, waking)
	}
}
