package signal

import (
	"math/bits"

	"github.com/canward/canward/internal/engine/profile"
)

const (
	// A signal is lively if it moved in this many of its last sixteen samples.
	livelySamples = 11
	// A lively speed may stand for this many samples in any case.
	leastStandstill = 4
	// A sensor must be this close, as a share of the range, to show a freeze that is still a small error.
	closeShare = 0.06
	// A signal always has noise if it moved in this share of its frames, and never stood for more samples than this in a moving vehicle.
	noisyShare, noisyStillness = 0.6, 10
	// With no sensor to refute it, it is frozen after this many samples, and this many times its longest standstill.
	bareStandstill, standstillFactor = 30, 5
)

// standstill is how a signal has moved from sample to sample.
type standstill struct {
	PartFrames uint16 // of its part, at the last sample
	Stills     uint16 // one bit for each of the samples before it stood, set if it stood then too
	Still      uint16 // samples since it moved
	StoodAt    float32
	Promised   [profile.MaxSensors]float32 // what each sensor expected then
	Promising  uint8                       // a bit for each that did
	Underway   bool                        // the vehicle was moving then
}

// restless reports whether training shows that a signal always has noise.
func restless(bus *profile.Bus, known *profile.Signal) bool {
	m := &bus.Messages[known.Message]
	return known.Continuous() && float32(known.Moves)*float32(m.Multiplexer.Pages()) >= noisyShare*float32(m.Frames)
}

// lookForFreeze finds a signal that stands still while its sensors move on, or for longer than its noise allows.
func (a *analyzer) lookForFreeze(index int32, unsettled bool) {
	known, s, value := &a.Profile.Signals[index], &a.signals[index], a.samples[index].Level
	frames := a.Words[a.parts[index]].Frames
	if frames == s.PartFrames {
		return
	}
	if s.PartFrames = frames; value != s.StoodAt || !s.Valid {
		stood := min(s.Still, 15)
		s.Stills = (s.Stills<<stood | (1<<stood - 1)) << 1
		s.Still, s.StoodAt, s.Promising, s.Underway = 0, value, s.Heard, a.Moving
		for i, residual := range s.Residuals {
			s.Promised[i] = value - residual
		}
		return
	}
	s.Still = min(s.Still+1, 1<<14)
	// A signal stands at its limits, and wherever it stood most in training.
	resting := value == 0 || int32(value) == known.Rest || int32(value) >= known.High || int32(value) <= known.Low
	if resting || s.Warm < warmSamples || unsettled || a.AtRest || a.Contested(&a.Streams[known.Message]) {
		return
	}
	// A speed that stands makes the vehicle seem to, so what counts for it is how the vehicle was.
	underway := s.Underway && (a.Moving || known.Inertial)
	if underway {
		a.Beyond(&known.Stillness, float32(s.Still))
	}
	if 16-bits.OnesCount16(s.Stills) < livelySamples {
		return
	}
	witness := a.movedOn(index)
	if witness >= 0 && !a.misled(known) && a.Beyond(&known.Standstill, float32(s.Still)) > 0 || underway && a.stillTooLong(index) {
		if !s.Convicted {
			s.Witness = int8(witness + 1)
		}
		a.accuse(index, frozen)
	}
}

// stillTooLong reports whether a signal that always has noise has lost it, and no law says that it should stand.
func (a *analyzer) stillTooLong(index int32) bool {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	for i := range known.Sensors {
		if sensor := &known.Sensors[i]; sensor.Proven && sensor.Independent() && (s.Heard&^s.Off)>>i&1 != 0 {
			return false
		}
	}
	return known.Stillness <= noisyStillness && float32(s.Still) >= max(bareStandstill, standstillFactor*known.Stillness) && restless(a.Profile, known) && a.selfEvident(known)
}

// movedOn returns the first sensor that has moved on without a standing speed, or -1 if one as good stands with it. Other signals may be held on purpose.
func (a *analyzer) movedOn(index int32) (witness int) {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	if s.Still < leastStandstill || !known.Inertial {
		return -1
	}
	witness = -1
	for i := range known.Sensors {
		sensor := &known.Sensors[i]
		if !sensor.Proven || sensor.Inside || sensor.Error > closeShare*known.Range() || (s.Promising&s.Heard)>>i&1 == 0 || a.tainted(sensor) {
			continue
		}
		switch moved, spare := abs(s.StoodAt-s.Residuals[i]-s.Promised[i]), stallSpare(known, sensor); {
		case moved > spare && witness < 0:
			witness = i
		case moved < spare/4 && witness >= 0 && sensor.Error <= 2*known.Sensors[witness].Error:
			return -1
		case moved <= spare && witness < 0:
			return -1
		}
	}
	return witness
}

// stallSpare allows for the rounding of either side, which lets one stand while the other moves.
func stallSpare(known *profile.Signal, sensor *profile.Sensor) float32 {
	return max(2*abs(sensor.Terms[0].Weight), known.Range()/250, sensor.Error/4) + 2
}
