package signal

import (
	"time"

	"github.com/canward/canward/internal/engine/profile"
)

const (
	// Another bus is a witness while its last frame's time is within this of ours.
	inStep = 2 * profile.SampleEvery
	// Training vouches for values up to this share of its range beyond it.
	vouchedShare = 0.25
)

// source returns the analyzer of the bus that a sensor reads, or nil if that has not joined.
func (a *analyzer) source(sensor *profile.Sensor) *analyzer {
	switch {
	case sensor.Bus == 0:
		return a
	case int(sensor.Bus) <= len(a.peers) && a.peers[sensor.Bus-1] != a: // training tries each bus alone, as the first
		return a.peers[sensor.Bus-1]
	}
	return nil
}

// inputs yields each signal that a sensor reads, with the analyzer of its bus.
func (a *analyzer) inputs(sensor *profile.Sensor) func(yield func(*analyzer, int32) bool) {
	return func(yield func(*analyzer, int32) bool) {
		source := a.source(sensor)
		for input := range sensor.Inputs {
			if source == nil || !yield(source, input) {
				return
			}
		}
	}
}

// band is what a sensor expects of a signal, and how far from that it may be.
type band struct{ expected, allowed float32 }

// predict goes by the samples as they are. It fails unless the sensor's inputs can be believed.
func (a *analyzer) predict(index int32, sensor *profile.Sensor) (b band, ok bool) {
	source := a.source(sensor)
	if source == nil || time.Duration(a.Stamp-source.Stamp).Abs() > inStep {
		return b, false
	}
	for i := range sensor.Terms {
		term := &sensor.Terms[i]
		input := &source.signals[term.Signal]
		unfamiliar := term.Form == profile.Product && (!source.familiar(term.Signal) || !source.familiar(term.Factor))
		cold := (term.Form == profile.Lagged || term.Form == profile.Rate) && input.Warm < warmSamples
		if !input.Valid || unfamiliar || cold {
			return b, false
		}
	}
	known := &a.Profile.Signals[index]
	b.expected = sensor.Predict(source.samples)
	if b.allowed = allowance(known, sensor, b.expected); a.signals[index].Flagged {
		b.expected += float32(known.Zero())
	}
	return b, true
}

// familiar reports whether a signal is valid, and about where training showed it. A product is only a fit to a curve, and holds no further.
func (a *analyzer) familiar(index int32) bool {
	return a.signals[index].Valid && !outlying(&a.Profile.Signals[index], a.samples[index].Level)
}

func outlying(known *profile.Signal, value float32) bool {
	return known.Beyond(value) > vouchedShare*known.Range()
}

// predictNow is predict between the samples of the sensor's bus.
func (a *analyzer) predictNow(index int32, sensor *profile.Sensor) (b band, ok bool) {
	a.readInputs(sensor)
	return a.predict(index, sensor)
}

func (a *analyzer) readInputs(sensor *profile.Sensor) {
	for source, input := range a.inputs(sensor) {
		source.read(input)
	}
}

// tainted reports whether one of a sensor's inputs is itself at fault, or has lately leapt.
func (a *analyzer) tainted(sensor *profile.Sensor) bool {
	for source, input := range a.inputs(sensor) {
		if s := &source.signals[input]; s.Fault != sound || s.Leaps.Count > 0 && source.Now-s.Leaps.Last < taintedFor && s.Heard == s.Off {
			return true
		}
	}
	return a.contested(sensor)
}

// contested reports whether one of a sensor's inputs comes in a message that is being forged.
func (a *analyzer) contested(sensor *profile.Sensor) bool {
	for source, input := range a.inputs(sensor) {
		if stream := &source.Streams[source.Profile.Signals[input].Message]; source.Contested(stream) || stream.Standing+stream.BadSums > 1 {
			return true
		}
	}
	return false
}
