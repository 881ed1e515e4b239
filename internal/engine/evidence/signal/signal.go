// Package signal looks for masquerades: values that come on time, with counters
// and checksums right, but break their own physics or leave their virtual sensors.
//
// Any fit parts in some mode of driving that training lacked, and a few smooth signals do
// leap. So it looks for a break that one side alone caused, and that lasts.
package signal

import (
	"math"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of signals.
var Kind = evidence.Kind{Name: "signal", New: newAnalyzer}

// fault is what a signal is doing wrong. It is also a finding's code.
type fault uint8

const (
	sound fault = iota
	leapt
	noisy
	frozen
	parted
	returned // only a finding: the fault is over
)

// signal is what is known of one number in a payload.
type signal struct {
	reading
	leap
	standstill
	Fault     fault
	Convicted bool
	Since     time.Duration // when the fault began
	Starting  time.Duration // until when it may leap, having been off
	Residuals [profile.MaxSensors]float32
	Allowed   [profile.MaxSensors]float32
	Heard     uint8                       // a bit for each sensor that gave one at the last sample
	Off       uint8                       // and for each of those that it was far from
	Agreed    uint8                       // samples at which a sensor has backed it
	Astray    uint8                       // samples in a row at which it was far from its best sensor
	Against   uint8                       // how many of those it has left; zero if one backs it
	Least     [profile.MaxSensors]float32 // while learning, the least error in this block of samples
	Block     uint8
	Excess    float32 // its error beyond what is allowed, added up over time
}

type analyzer struct {
	*evidence.Bus
	peers      []*analyzer // by bus, once joined
	parts      []int32     // by signal
	sampled    []int32     // the signals that sensors predict or read
	judged     []int32     // those that they predict, or that are never still
	signals    []signal
	samples    []profile.Sample
	knowsSpeed bool // some signal is the vehicle's
	clock      struct {
		Sampled, Settled time.Duration // on the Busy clock
		Leapers          track.Level   // messages in which a signal leapt
		Leaper           int32         // one more than the index of the last
	}
}

func newAnalyzer(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.Irregular)
	known := bus.Profile.Signals
	a := &analyzer{Bus: bus, knowsSpeed: bus.Profile.KnowsSpeed(), parts: make([]int32, len(known)), signals: make([]signal, len(known)), samples: make([]profile.Sample, len(known))}
	for part := range bus.Profile.Parts {
		for i := bus.Profile.Parts[part].Signals.From; i < bus.Profile.Parts[part].Signals.To; i++ {
			a.parts[i] = int32(part)
		}
	}
	for i := range known {
		if len(known[i].Sensors) > 0 || a.knowsSpeed && restless(bus.Profile, &known[i]) {
			a.judged = append(a.judged, int32(i))
			a.sample(int32(i))
		}
	}
	a.sampleInputs()
	return a
}

func (a *analyzer) Join(peers []evidence.Analyzer) {
	for _, peer := range peers {
		if like, ok := peer.(*analyzer); ok {
			a.peers = append(a.peers, like)
		}
	}
	a.sampleInputs()
}

func (a *analyzer) State() []any { return []any{a.signals, a.samples, &a.clock} }

// Observe takes each frame in which a signal moved further than usual, and every frame of a message while one of its signals is at fault.
func (a *analyzer) Observe(step *track.Step) {
	if step.Role&track.Genuine == 0 {
		return
	}
	signals, contested := a.Profile.SignalsIn(step.Parts), a.Contested(step.Stream)
	for i := signals.From; i < signals.To; i++ {
		s := &a.signals[i]
		if contested && !s.Convicted {
			s.Fault = sound // which of two senders is trusted may change at any frame
			continue
		}
		if step.Fit.Jump > 0 {
			a.lookForLeap(i, step)
		}
		if s.Fault != sound {
			a.follow(i, step)
		}
	}
	a.attend(step.Index)
}

func (a *analyzer) attend(message int32) {
	signals, atFault := a.Profile.SignalsIn(a.Profile.Messages[message].Parts), false
	for i := signals.From; i < signals.To; i++ {
		atFault = atFault || a.signals[i].Fault != sound
	}
	a.Attend(message, atFault)
}

// follow judges one frame's value of a signal that is at fault.
func (a *analyzer) follow(index int32, step *track.Step) {
	s := &a.signals[index]
	a.read(index)
	var holds bool
	switch s.Fault {
	case leapt:
		holds = a.leapHolds(index, step)
	case noisy:
		holds = a.Now-s.Leaps.Last < 4*step.Message.Period*time.Duration(step.Message.Multiplexer.Pages())
	case frozen:
		holds = a.samples[index].Level == s.StoodAt
	default:
		holds = a.stillParted(index)
	}
	if !holds {
		if s.Convicted {
			s.Excess = 0
		}
		s.Fault, s.Convicted = sound, false
	} else if s.Convicted {
		a.Convict(a.ClassOfForgery(step), a.finding(index))
	}
}

// accuse starts a fault that needs no more proof.
func (a *analyzer) accuse(index int32, f fault) {
	if s := &a.signals[index]; !s.Convicted && !a.Learning {
		s.Fault, s.Convicted, s.Since = f, true, a.Now
		a.Attend(a.Profile.Signals[index].Message, true)
	}
}

// waking reports whether ECUs may be starting or stopping, when their signals mean little.
func (a *analyzer) waking() bool { return !a.Moving && (a.Busy < a.clock.Settled || a.InTransition()) }

// disturbed reports whether ECUs may be answering another attack, with all manner of values. Only a law still holds then.
func (a *analyzer) disturbed() bool {
	return a.Flooded() || a.Recovering() || a.Scattered()
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
