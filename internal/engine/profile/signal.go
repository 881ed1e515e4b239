package profile

import (
	"slices"
	"time"

	"github.com/canward/canward/internal/wire/payload"
)

const (
	// MaxSensors is how many virtual sensors a signal has at most: two of other messages, and one of its own.
	MaxSensors = 3
	// MaxTerms is how many terms a virtual sensor has at most.
	MaxTerms = 3
	// SampleEvery is how often virtual sensors read their inputs, in training and in detection.
	SampleEvery = 100 * time.Millisecond
	// LeapLasts is how long a signal must stay where it stepped to, for that to be no spike.
	LeapLasts = 110 * time.Millisecond
	// StartingTime is how long after being Off a signal may still leap, as an engine's speed does when it fires.
	StartingTime = 1500 * time.Millisecond
	// smoothing gives a Sample's Lagged a lag of about a fifth of a second.
	smoothing = 0.35
)

// Signal is a field that holds a smoothly changing number.
type Signal struct {
	payload.Field
	Message   int32 // index
	Signed    bool
	Low, High int32
	Rest      int32 // its commonest value
	// Inertial says that it has several copies and takes seconds to cross its range, as a vehicle's speed does.
	Inertial bool
	Step     int32 // a large move between two frames: one in a hundred is larger
	MaxStep  int32 // the largest that lasted, but for those to and from Off and Unavailable
	Moves    int64 // frames in which it moved
	Falls    int64 // those in which it fell by a small step
	// Standstill is the most samples for which it stood, away from rest, after it had been lively and while its sensor moved on.
	Standstill float32
	// Stillness is the most for which it stood, away from rest, while the vehicle moved.
	Stillness float32
	// Lapses says that it held no number, or had a flag set above it, while the vehicle moved.
	Lapses  bool
	Sensors []Sensor // the best first
}

// Sensor is a virtual sensor: it predicts a signal from a few others.
type Sensor struct {
	Terms  []Term
	Offset float32
	Bus    uint16 // one more than the index of the bus whose signals it reads, or zero for the signal's own
	Inside bool   // its inputs are in the signal's own message, so whoever forges that can forge them
	// Proven says that it is a law, and no relation that may hold in one mode of driving only.
	Proven bool
	Error  float32 // the largest that lasted, on traffic that it was not fitted to
}

// Term is one input of a Sensor.
type Term struct {
	Signal int32 // index
	Form   Form
	Weight float32
	Factor int32   // of a Product, the other signal
	Centre float32 // of a Product or a Magnitude, the value that counts as zero
}

// Form is how a term reads its signal. Model files hold these numbers.
type Form uint8

// The forms.
const (
	Level Form = iota
	Lagged
	Rate    // of change, as acceleration follows from speed
	Product // as yaw follows from steering and speed
	// Magnitude is the distance from the centre, for an angle that another message sends apart from its sign.
	Magnitude
	forms
)

// Sample is a signal's value, and what its past adds to that.
type Sample struct{ Level, Lagged float32 }

// Take notes the value that a signal has SampleEvery after the last.
func (s *Sample) Take(value float32) {
	s.Level, s.Lagged = value, s.Lagged+float32(smoothing*(value-s.Lagged))
}

// Of returns the term before its weight, given a sample of each of the bus's signals.
func (t *Term) Of(samples []Sample) float32 {
	switch s := &samples[t.Signal]; t.Form {
	case Level:
		return s.Level
	case Lagged:
		return s.Lagged
	case Rate:
		return s.Level - s.Lagged
	case Magnitude:
		return max(s.Level-t.Centre, t.Centre-s.Level)
	default:
		return (s.Level - t.Centre) * samples[t.Factor].Level
	}
}

// Predict returns what the sensor expects, given a sample of each of the bus's signals.
func (s *Sensor) Predict(samples []Sample) float32 {
	sum := s.Offset
	for i := range s.Terms {
		sum += float32(s.Terms[i].Weight * s.Terms[i].Of(samples))
	}
	return sum
}

// Independent reports whether a forger of the signal cannot make the sensor agree. A gateway passes a forgery on to another bus.
func (s *Sensor) Independent() bool { return !s.Inside && s.Bus == 0 }

// Copy reports whether the sensor is another field that holds the same quantity, in any unit.
func (s *Sensor) Copy() bool {
	return len(s.Terms) == 1 && (s.Terms[0].Form <= Lagged || s.Terms[0].Form == Magnitude)
}

// Identity reports whether it holds the very same number.
func (s *Sensor) Identity() bool {
	return s.Copy() && max(s.Terms[0].Weight-1, 1-s.Terms[0].Weight) < 0.025
}

// Inputs yields the index of each signal that the sensor reads.
func (s *Sensor) Inputs(yield func(int32) bool) {
	for i := range s.Terms {
		if t := &s.Terms[i]; !yield(t.Signal) || t.Form == Product && !yield(t.Factor) {
			return
		}
	}
}

// Source returns the bus whose signals a sensor of another, or of the same, reads.
func (p *Profile) Source(own *Bus, sensor *Sensor) *Bus {
	if sensor.Bus == 0 {
		return own
	}
	return p.Buses[sensor.Bus-1]
}

// Witnesses yields the index of each message of the bus that is an input of a signal's sensors.
func (b *Bus) Witnesses(s *Signal) func(yield func(int32) bool) {
	return func(yield func(int32) bool) {
		for i := range s.Sensors {
			for input := range s.Sensors[i].Inputs {
				if s.Sensors[i].Bus == 0 && !yield(b.Signals[input].Message) {
					return
				}
			}
		}
	}
}

// KnowsSpeed reports whether some signal is the vehicle's speed.
func (b *Bus) KnowsSpeed() bool {
	return slices.ContainsFunc(b.Signals, func(s Signal) bool { return s.Inertial })
}

// Value returns the signal's number in its word.
func (s *Signal) Value(word uint64) int32 {
	if s.Signed {
		return s.Field.Signed(s.In(word))
	}
	return int32(s.In(word))
}

// Range returns how far apart its lowest and highest values in training were.
func (s *Signal) Range() float32 { return float32(max(s.High-s.Low, 0)) }

// Beyond returns how far a value lies outside that range, or zero.
func (s *Signal) Beyond(value float32) float32 {
	if value > float32(s.High) || value < float32(s.Low) {
		return max(value-float32(s.High), float32(s.Low)-value)
	}
	return 0
}

// Measured tells a measurement, which has noise, from a clock or an odometer, whose only falls are wraps.
func (s *Signal) Measured() bool { return min(s.Falls, s.Moves-s.Falls)*25 >= s.Moves }

// Continuous reports whether training saw the signal move often, over a range of many of its largest steps.
func (s *Signal) Continuous() bool {
	const leastMoves, leastRange, leastSteps = 200, 100, 6
	return s.Moves >= leastMoves && s.Measured() && s.Range() >= max(leastRange, leastSteps*float32(s.MaxStep))
}

// Zero returns the value that stands for nothing, if the signal can go to both sides of it.
func (s *Signal) Zero() int32 {
	if s.Signed {
		return 0
	}
	return int32(s.Max()/2) + 1
}

// Off reports whether a value is what a sensor that is switched off says.
func (s *Signal) Off(value int32) bool { return value == 0 && !s.Signed }

// Unavailable reports whether a value is how ECUs say "not available" or "error": in a signed field
// the largest or the smallest, and in any other one of the few at the top, which J1939 has from FB on.
func (s *Signal) Unavailable(value int32) bool {
	if s.Signed {
		return uint32(max(value, ^value)) >= s.Max()/2
	}
	return uint32(value) >= s.Max()-max(s.Max()/51, 1) && (value > s.High || uint32(value) >= s.Max()-1 || s.High < int32(s.Max()-s.Max()/16))
}
