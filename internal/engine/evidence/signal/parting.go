package signal

import (
	"slices"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// A sensor may be off by this many times its error in training, and by this share of the range
	// and of how far beyond that it predicts. Wheels slip and corners are taken, which training may not have shown.
	errorFactor, spareShare = 1.5, 0.09
	// A parting convicts once its excess adds up to this. One sample adds only so much, and less
	// for one wheel alone, which may spin, and in a standing vehicle, whose engine and gearbox do much that driving does not show.
	partingExcess, mostExcess, doubtfulExcess = 22, 2.2, 0.65
	// That doubt ends at this many times the allowance.
	beyondDoubt = 6
	// A relation that has not held for this many samples since the vehicle woke is of another mode of driving, and has not been broken.
	armingSamples = 20
	// An error that lasts this many samples is no mere lag.
	lastingSamples = 10
	// A sensor that is off by more than this share of the range is no use.
	uselessShare = 0.2
)

// allowance returns how far a signal may be from what a sensor expects.
func allowance(known *profile.Signal, sensor *profile.Sensor, expected float32) float32 {
	beyond := max(expected-float32(known.High), float32(known.Low)-expected, 0)
	return float32(errorFactor*sensor.Error) + float32(spareShare*(known.Range()+beyond)) + 1
}

// compare holds a signal against each of its sensors. One of another message that agrees backs it. One
// of its own message does too, unless two of others disagree, since a forger has the whole message.
func (a *analyzer) compare(index int32) {
	known, s, value := &a.Profile.Signals[index], &a.signals[index], a.samples[index].Level
	var against, outside uint8
	backed, shown := false, false
	s.Block = (s.Block + 1) % lastingSamples
	s.Heard, s.Off = 0, 0
	for i := range known.Sensors {
		sensor := &known.Sensors[i]
		expected, ok := a.predict(sensor)
		// A number that has outgrown its field wraps round.
		if !ok || !s.Valid || float64(expected) > representable(known, float64(expected))+float64(known.Step) {
			s.Least[i] = 0
			continue
		}
		residual, allowed := value-expected, allowance(known, sensor, expected)
		if s.Residuals[i], s.Heard = residual, s.Heard|1<<i; a.Learning {
			a.learnError(s, i, sensor)
		}
		if !shown {
			a.Show(evidence.Reading{Signal: index, Value: value, Expected: expected, Low: expected - allowed, High: expected + allowed})
			shown = true
		}
		if abs(residual) > allowed {
			s.Off |= 1 << i
		}
		switch {
		case abs(residual) <= allowed:
			backed = backed || (!sensor.Inside || outside < 2) && abs(residual) <= float32(spareShare*known.Range())+min(sensor.Error, known.Range()/10)
		case sensor.Proven && !a.tainted(sensor) && (known.Inertial || s.Agreed >= armingSamples || a.Moving && sensor.Identity()):
			if against++; !sensor.Inside {
				outside++
			}
		}
	}
	if s.Astray = track.Increment(s.Astray); s.Off&1 == 0 {
		s.Astray = 0
	}
	if s.Against = against; backed {
		s.Against, s.Agreed = 0, track.Increment(s.Agreed)
	}
}

// learnError widens a sensor's error to any that lasted a whole block of samples.
func (a *analyzer) learnError(s *signal, i int, sensor *profile.Sensor) {
	if s.Least[i] = min(s.Least[i], abs(s.Residuals[i])); a.waking() {
		s.Least[i] = 0
	}
	if s.Block == 0 {
		a.Beyond(&sensor.Error, s.Least[i])
		s.Least[i] = abs(s.Residuals[i])
	}
}

// lookForParting adds up a signal's error over time, so that a slow drift is caught too.
func (a *analyzer) lookForParting(index int32, waking bool) {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	if s.Against == 0 && s.Excess == 0 {
		return
	}
	if s.Against == 0 || waking || a.outvoted(index) || a.misled(known) || a.Contested(&a.Streams[known.Message]) {
		s.Excess = max(s.Excess-1, 0)
		return
	}
	witness := a.refuter(index)
	if witness < 0 {
		return
	}
	residual, most := s.Residuals[witness], float32(mostExcess)
	excess := abs(residual) / allowance(known, &known.Sensors[witness], a.samples[index].Level-residual)
	if last := len(known.Sensors) - 1; known.Inertial && known.Sensors[last].Inside && s.Off>>last&1 != 0 || !known.Inertial && !a.Moving {
		most = min(doubtfulExcess+float32(max(excess-beyondDoubt, 0)/beyondDoubt), mostExcess)
	}
	if s.Excess += min(excess, most); s.Excess >= partingExcess {
		s.Excess = partingExcess
		if !s.Convicted {
			s.Witness = int8(witness + 1)
		}
		a.accuse(index, parted)
	}
}

// refuter returns the first proven sensor that a signal had left at the last sample, or -1.
func (a *analyzer) refuter(index int32) int {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	for i := range known.Sensors {
		if s.Off>>i&1 != 0 && known.Sensors[i].Proven {
			return i
		}
	}
	return -1
}

// misled reports whether a signal may only be passing on what is being forged in another message.
func (a *analyzer) misled(known *profile.Signal) bool {
	for i := range known.Sensors {
		for input := range known.Sensors[i].Inputs {
			if other := &a.signals[input]; !known.Sensors[i].Inside && other.Convicted && other.Fault == leapt {
				return true
			}
		}
		if a.contested(&known.Sensors[i]) {
			return true
		}
	}
	// Any speed may be worked out from any other.
	return known.Inertial && slices.ContainsFunc(a.judged, func(other int32) bool {
		speed := &a.Profile.Signals[other]
		return speed.Inertial && a.Contested(&a.Streams[speed.Message])
	})
}

// outvoted reports whether one of a signal's inputs has more against it than the signal has.
func (a *analyzer) outvoted(index int32) bool {
	known := &a.Profile.Signals[index]
	for i := range known.Sensors {
		for input := range known.Sensors[i].Inputs {
			if a.signals[input].Against > a.signals[index].Against && a.Profile.Signals[input].Message != known.Message {
				return true
			}
		}
	}
	return false
}

func (a *analyzer) stillParted(index int32) bool {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	if s.Witness < 1 || int(s.Witness) > len(known.Sensors) {
		return false
	}
	sensor := &known.Sensors[s.Witness-1]
	expected, ok := a.predictNow(sensor)
	return ok && s.Valid && abs(a.samples[index].Level-expected) > allowance(known, sensor, expected)/2
}

// Conclude drops the sensors that turned out loose.
func (a *analyzer) Conclude() {
	for i := range a.Profile.Signals {
		known := &a.Profile.Signals[i]
		known.Sensors = slices.DeleteFunc(known.Sensors, func(s profile.Sensor) bool { return s.Error > uselessShare*known.Range() })
	}
}
