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
	// A sample without any takes one off a speed's, and only this much off another's, so that an error which swings to and fro adds up too.
	forgiven = 0.5
	// A copy has no error that builds up, as a wheel's does in a corner, so a sample beyond its allowance adds at least this.
	copyExcess = 1.7
	// A differential takes from one wheel what it gives the other, which is then over this many times as far from it as the speed is.
	differential = 1.5
	// A relation that has not held for this many samples since the vehicle woke is of another mode of driving, and has not been broken.
	armingSamples = 10
	// An error that lasts this many samples is no mere lag.
	lastingSamples = 10
	// A sensor that is off by more than this share of the range is no use.
	uselessShare = 0.2
)

// allowance returns how far a signal may be from what a sensor expects.
func allowance(known *profile.Signal, sensor *profile.Sensor, expected float32) float32 {
	return float32(errorFactor*sensor.Error) + float32(spareShare*(known.Range()+known.Beyond(expected))) + 1
}

// compare holds a signal against each of its sensors, and counts the laws that it has left.
func (a *analyzer) compare(index int32) {
	known, s, value := &a.Profile.Signals[index], &a.signals[index], a.samples[index].Level
	s.Block = (s.Block + 1) % lastingSamples
	s.Heard, s.Off, s.Against = 0, 0, 0
	agrees := false
	for i := range known.Sensors {
		sensor := &known.Sensors[i]
		if sensor.Bus != 0 { // which ticks at other times
			a.readInputs(sensor)
		}
		b, ok := a.predict(index, sensor)
		if !ok || !a.liable(index, b) {
			s.Least[i] = 0
			continue
		}
		if s.Heard == 0 {
			a.Show(evidence.Reading{Signal: index, Value: value, Expected: b.expected, Low: b.expected - b.allowed, High: b.expected + b.allowed})
		}
		if s.Residuals[i], s.Allowed[i], s.Heard = value-b.expected, b.allowed, s.Heard|1<<i; a.Learning {
			a.learnError(s, i, sensor)
		}
		if abs(s.Residuals[i]) <= b.allowed {
			agrees = agrees || near(known, sensor, s.Residuals[i])
			continue
		}
		if s.Off |= 1 << i; sensor.Proven && !a.tainted(sensor) && (known.Inertial || s.Agreed >= armingSamples || a.Moving && sensor.Identity()) {
			s.Against++
		}
	}
	if s.Astray = track.Increment(s.Astray); s.Off&1 == 0 {
		s.Astray = 0
	}
	if agrees {
		s.Agreed = track.Increment(s.Agreed)
	}
	if s.Against > 0 && a.backed(index) {
		s.Against = 0
	}
}

func near(known *profile.Signal, sensor *profile.Sensor, residual float32) bool {
	return abs(residual) <= float32(spareShare*known.Range())+min(sensor.Error, known.Range()/10)
}

// backed reports whether a sensor takes a signal's side against the law that it has left. One of
// its own message counts unless two of others disagree, since a forger has the whole message.
func (a *analyzer) backed(index int32) bool {
	known, s, outside := &a.Profile.Signals[index], &a.signals[index], 0
	disputed := s.Residuals[a.refuter(index)]
	for i := range known.Sensors {
		sensor, residual := &known.Sensors[i], s.Residuals[i]
		switch {
		case s.Off>>i&1 != 0:
			outside += int(track.Truth(!a.tainted(sensor)))
		case s.Heard>>i&1 == 0 || sensor.Bus != 0 || sensor.Inside && outside >= 2:
		case near(known, sensor, residual) && (sensor.Proven || abs(residual) < abs(residual-disputed)):
			return true
		}
	}
	return false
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
		s.Excess = max(s.Excess-max(forgiven, track.Truth(known.Inertial)), 0)
		return
	}
	witness := a.refuter(index)
	if witness < 0 {
		return
	}
	if s.Excess += a.excess(index, witness); s.Excess >= partingExcess {
		s.Excess = partingExcess
		if !s.Convicted {
			s.Witness = int8(witness + 1)
		}
		a.accuse(index, parted)
	}
}

// excess returns what a sample adds to the case against a signal that has left a law.
func (a *analyzer) excess(index int32, witness int) float32 {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	excess, last := abs(s.Residuals[witness])/s.Allowed[witness], len(known.Sensors)-1
	doubtful := min(excess, doubtfulExcess+float32(max(excess-beyondDoubt, 0)/beyondDoubt), mostExcess)
	switch oneWheel := known.Inertial && known.Sensors[last].Inside && s.Off>>last&1 != 0; {
	case oneWheel && s.Residuals[last]/s.Residuals[witness] > differential:
		return float32(doubtful / 2)
	case oneWheel || !known.Inertial && !a.Moving:
		return doubtful
	case !known.Inertial && known.Sensors[witness].Copy():
		excess = max(excess, copyExcess)
	}
	return min(excess, mostExcess)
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
		for source, input := range a.inputs(&known.Sensors[i]) {
			if other := &source.signals[input]; !known.Sensors[i].Inside && other.Convicted && other.Fault == leapt {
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
		for source, input := range a.inputs(&known.Sensors[i]) {
			if source.signals[input].Against > a.signals[index].Against && !known.Sensors[i].Inside {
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
	b, ok := a.predictNow(index, &known.Sensors[s.Witness-1])
	return ok && a.liable(index, b) && abs(a.samples[index].Level-b.expected) > b.allowed/2
}

// Conclude drops the sensors that turned out loose.
func (a *analyzer) Conclude() {
	for i := range a.Profile.Signals {
		known := &a.Profile.Signals[i]
		known.Sensors = slices.DeleteFunc(known.Sensors, func(s profile.Sensor) bool { return s.Error > uselessShare*known.Range() })
	}
}
