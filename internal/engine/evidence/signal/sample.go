package signal

import (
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
	Wrapped bool  // it has outgrown its field, gone below zero, or has a flag set above it
	Warm    uint8 // valid samples in a row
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
	if s.Fresh && abs(float32(value)-*level) > 0.75*float32(known.Max()) && (!unavailable || *level < float32(known.Step+2)) && s.Fault == sound {
		s.Wrapped = float32(value) < float32(known.Low)-float32(known.Range()/2) || float32(value) > float32(known.High)+float32(known.Range()/2) || !s.Wrapped && s.Valid
	} else if step := float32(value) - *level; s.Fresh && flagFlips(known, step) {
		s.Wrapped = step > 0
	}
	s.Fresh = word.Epoch == a.Epoch && a.Now-stream.Trusted < 2*stream.Nominal+evidence.TickEvery
	s.Valid, *level = s.Fresh && !unavailable && !s.Wrapped, float32(value)
}

func (a *analyzer) Tick() {
	if a.Busy-a.clock.Sampled < profile.SampleEvery-evidence.TickEvery/2 {
		return
	}
	if a.clock.Sampled = a.Busy; a.InTransition() {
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

// predict returns what a sensor expects from the samples as they are, if its inputs can be believed.
func (a *analyzer) predict(sensor *profile.Sensor) (expected float32, ok bool) {
	for i := range sensor.Terms {
		term := &sensor.Terms[i]
		input := &a.signals[term.Signal]
		if !input.Valid || term.Form == profile.Product && !a.signals[term.Factor].Valid || (term.Form == profile.Lagged || term.Form == profile.Rate) && input.Warm < warmSamples {
			return 0, false
		}
	}
	return sensor.Predict(a.samples), true
}

// predictNow is predict between samples.
func (a *analyzer) predictNow(sensor *profile.Sensor) (expected float32, ok bool) {
	for input := range sensor.Inputs {
		a.read(input)
	}
	return a.predict(sensor)
}

// tainted reports whether one of a sensor's inputs is itself at fault, or has lately leapt.
func (a *analyzer) tainted(sensor *profile.Sensor) bool {
	for input := range sensor.Inputs {
		if s := &a.signals[input]; s.Fault != sound || s.Leaps.Count > 0 && a.Now-s.Leaps.Last < taintedFor && s.Heard == s.Off {
			return true
		}
	}
	return a.contested(sensor)
}

// contested reports whether one of a sensor's inputs comes in a message that is being forged.
func (a *analyzer) contested(sensor *profile.Sensor) bool {
	for input := range sensor.Inputs {
		if stream := &a.Streams[a.Profile.Signals[input].Message]; a.Contested(stream) || stream.Standing+stream.BadSums > 1 {
			return true
		}
	}
	return false
}
