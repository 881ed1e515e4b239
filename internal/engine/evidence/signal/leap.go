package signal

import (
	"math"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// A leap is this share of the range that training showed, and this many times its largest step.
	leapShare, leapSteps = 0.22, 2
	// It takes this many of those from a value that training never came near.
	unknownLeaps = 2
	// With no law to refute it, a leap convicts only a continuous signal that is sent as
	// often as those that steer a vehicle are, and that training heard for this long.
	barePeriod, bareKnown = 30 * time.Millisecond, 55 * time.Second
	// A sensor that is off by under this share of the range is all but a copy.
	tightShare = 0.025
	// A signal that has leapt is no witness for this long, whether it is to blame or not.
	taintedFor = 10 * time.Second
	// A value that could be genuine is blamed for this long after its leap, unless a sensor still refutes it.
	bareHold, looseHold = time.Second, 15 * time.Second
	// A leap back within this time ends an attack, and starts none.
	returnTime = 2 * time.Minute
	// If more messages than this leap at once, frames were lost or the vehicle has changed its state.
	mostLeapers = 2.2
	// A forged leap stands alone: it is this many times the steps that follow. What really moves that fast goes on moving.
	loneFactor = 3
	// A leap back to its sensor shows a forgery if the signal had been away for this many samples.
	astraySamples = 15
	// This many leaps to and fro in about a second are noise.
	noiseLeaps = 5
)

// leap is a signal's last step that nothing physical makes.
type leap struct {
	From, Size  float32
	Left        time.Duration               // when the frame before it came
	Before      [profile.MaxSensors]float32 // each sensor's residual
	HeardBefore uint8
	Frames      uint8 // since
	WasAstray   uint8 // see signal.Astray
	Rose        bool  // the last leap was upwards
	Witness     int8  // one more than the index of the sensor that refutes it, or zero
	Unreturned  bool
	LeaptAt     time.Duration
	Leaps       track.Level
}

// leapLimit returns the furthest that a signal can move in some periods.
func leapLimit(known *profile.Signal, periods int32) float32 {
	return max(leapShare*known.Range(), leapSteps*float32(max(known.MaxStep, known.Step)+1)*float32(periods))
}

// flagFlips reports whether a step is only the field's top bit, where that is far above all that moved in training, and so may be a flag.
func flagFlips(known *profile.Signal, step float32) bool {
	return !known.Signed && uint32(known.High) <= known.Max()/8 && abs(abs(step)-float32(known.Max()/2)) <= leapLimit(known, 1)
}

// selfEvident reports whether a signal's own physics can convict it just now.
func (a *analyzer) selfEvident(known *profile.Signal) bool { return a.physical(known) && a.knowsSpeed }

func (a *analyzer) physical(known *profile.Signal) bool {
	m := &a.Profile.Messages[known.Message]
	fast := m.Period*time.Duration(m.Multiplexer.Pages()) <= barePeriod && time.Duration(m.Frames)*m.Period >= bareKnown
	// A byte that counts up from nothing is a share of something, such as a pedal's travel or a load, and has no mass.
	share := known.Low == 0 && known.High <= math.MaxUint8
	return known.Continuous() && (fast && !share || known.Inertial) && !a.AtRest && !a.disturbed()
}

// tight reports whether a sensor that is no law is still close enough to refute a leap, where no speed shows that training drove.
func (a *analyzer) tight(known *profile.Signal, sensor *profile.Sensor) bool {
	return !a.knowsSpeed && !sensor.Inside && sensor.Error < tightShare*known.Range() && a.physical(known)
}

func (a *analyzer) lookForLeap(index int32, step *track.Step) {
	known, s, word := &a.Profile.Signals[index], &a.signals[index], &a.Words[a.parts[index]]
	from, to := known.Value(word.Before()), known.Value(word.Last())
	if known.Off(from) && !known.Inertial {
		s.Starting = a.Now + profile.StartingTime
	}
	if float32(known.Distance(uint32(from), uint32(to))) <= leapLimit(known, step.Turn.Periods) || a.Learning || flagFlips(known, float32(to-from)) {
		return
	}
	size := float32(to - from)
	if a.clock.Leaper != step.Index+1 {
		a.clock.Leaper = step.Index + 1
		a.clock.Leapers.Add(1, a.Now, track.BusFade/2)
	}
	reverses := s.Rose != (size > 0) || s.Leaps.At(a.Now, track.BusFade) < 1
	if s.Rose = size > 0; s.Leaps.Add(track.Truth(reverses), a.Now, track.BusFade) > noiseLeaps && a.selfEvident(known) && !a.waking() && !known.Unavailable(from) && !known.Unavailable(to) {
		s.Convicted = false
		a.accuse(index, noisy)
		s.From = float32(from)
		return
	}
	returns := s.Unreturned && size/s.Size < -0.5 && a.Now-s.LeaptAt < returnTime
	switch {
	case s.Fault == noisy:
	case returns || known.Unavailable(from) && s.Fault == sound:
		if s.Unreturned = false; s.Fault == leapt {
			s.Fault, s.Convicted = sound, false
		}
	case s.Fault == sound && !a.waking():
		s.leap = leap{From: float32(from), Size: size, Left: a.Now - step.Interval, WasAstray: s.Astray, Rose: s.Rose, Before: s.Residuals, HeardBefore: s.Heard, LeaptAt: a.Now, Leaps: s.Leaps}
		s.Fault, s.Since = leapt, a.Now
	}
}

// leapHolds reports whether a leap still stands unexplained, and convicts it once it has for long enough.
func (a *analyzer) leapHolds(index int32, step *track.Step) bool {
	known, s, value := &a.Profile.Signals[index], &a.signals[index], a.samples[index].Level
	age, wait := a.Now-s.Since, profile.LeapLasts // and until the sensors' inputs have had time to follow
	s.Frames, s.Witness = track.Increment(s.Frames), 0
	if word := &a.Words[a.parts[index]]; !s.Convicted && a.Now > s.LeaptAt && loneFactor*float32(known.Distance(known.In(word.Last()), known.In(word.Before()))) > abs(s.Size) {
		return false
	}
	refuted := false
	for i := range known.Sensors {
		sensor := &known.Sensors[i]
		b, ok := a.predictNow(index, sensor)
		if !ok || s.HeardBefore>>i&1 == 0 || !sensor.Independent() && (s.Witness != 0 || a.tainted(sensor)) || a.contested(sensor) {
			continue
		}
		if residual := value - b.expected; i == 0 && !s.Convicted && s.WasAstray >= astraySamples && !sensor.Inside && abs(residual) < abs(s.Before[i])/3 && abs(residual) < b.allowed {
			return age < wait || a.raiseReturn(index)
		} else if abs(residual-s.Before[i]) < abs(s.Size)/2 || abs(residual) <= sensor.Error {
			return false
		} else if (sensor.Proven || a.tight(known, sensor)) && s.Witness == 0 {
			s.Witness, refuted = int8(i+1), abs(residual) > b.allowed
			wait = max(wait, a.slowestInput(sensor)*3/2)
		}
	}
	if s.Convicted {
		return refuted || a.implausible(known, s, value) && age < returnTime || age < bareHold || s.Witness != 0 && age < looseHold
	}
	if !a.accusable(known, s, int32(value)) || a.waking() || a.clock.Leapers.At(a.Now, track.BusFade/2) > mostLeapers {
		return false
	}
	s.Convicted = age >= wait && s.Frames >= 2 && step.Role != track.First
	s.Unreturned = s.Convicted
	return true
}

// raiseReturn tells of a signal that was long away from its sensor, and has leapt back to it. No change in how a vehicle is driven ends so.
func (a *analyzer) raiseReturn(index int32) (holds bool) {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	if s.Witness = 1; (a.selfEvident(known) || known.Sensors[0].Proven && !a.disturbed()) && !a.waking() && !known.Off(int32(s.From)) && !a.tainted(&known.Sensors[0]) {
		finding := a.finding(index)
		finding.Code, finding.Key, finding.HasKey = uint8(returned), a.Profile.Messages[known.Message].Key, true
		finding.Since = a.Now - s.Left + time.Duration(s.WasAstray)*profile.SampleEvery
		a.Raise(can.Masquerade, finding)
	}
	return false
}

// accusable leaves alone what a sensor that is switched off or on does, unless the moving vehicle refutes that.
func (a *analyzer) accusable(known *profile.Signal, s *signal, value int32) bool {
	switched := known.Unavailable(value) || known.Off(value) || s.Since < s.Starting
	if s.Witness != 0 && known.Unavailable(value) {
		return a.mayNotLapse(known)
	} else if s.Witness != 0 {
		return !switched || a.Moving && !a.disturbed()
	}
	// Training says little of how fast a signal moves where it never was.
	tooFar := !outlying(known, s.From) || abs(s.Size) > unknownLeaps*leapLimit(known, 1)
	return a.selfEvident(known) && !switched && tooFar && abs(float32(value)-s.From) > abs(s.Size)/2
}

// implausible reports whether a value lies well outside all that training showed, on the side that it leapt to.
func (a *analyzer) implausible(known *profile.Signal, s *signal, value float32) bool {
	spare := float32(known.Range() / 8)
	return s.Size > 0 && value > float32(known.High)+spare || s.Size < 0 && value < float32(known.Low)-spare
}

func (a *analyzer) slowestInput(sensor *profile.Sensor) (period time.Duration) {
	for source, input := range a.inputs(sensor) {
		m := &source.Profile.Messages[source.Profile.Signals[input].Message]
		period = max(period, m.Period*time.Duration(m.Multiplexer.Pages()))
	}
	return period
}
