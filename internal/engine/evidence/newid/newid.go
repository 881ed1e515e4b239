// Package newid follows the IDs that the profile lacks. A second drive always shows some.
//
// A new ID is an attack if it outranks and crowds the bus, comes among many random
// ones, or carries nothing but noise. One that behaves like a device is news, and is followed from then on.
package newid

import (
	"bytes"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of unknown IDs.
var Kind = evidence.Kind{Name: "new ID", Columns: columns, New: func(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.Unknown)
	return &analyzer{Bus: bus}
}}

const (
	// No vehicle brings this many IDs that training lacked within a second.
	heavyFuzzing = 100
	// Frames a second that outrank all known ones and tell nothing crowd the bus.
	crowdingRate = 150
	crowdingFade = track.BusFade / 4
	// Payloads in a row that must look random. A key's challenge and response are fewer.
	noiseRun = 3
	// An ID that starts with this many others is part of a device.
	leastCohort = 2
	// An unknown ID that is heard this soon after the bus woke is taken to be the vehicle's own.
	nativeTime = 400 * time.Millisecond
	// Equipment that was fitted since training brings fewer IDs than this.
	nativeIDs = 30
	// More IDs than this that have not come again are an attack's.
	mostLoners, lonerAge = 8, 300 * time.Millisecond
	// An inverter or a radar that is switched on later may take a quarter of the bus. Its frames count this much towards a flood.
	deviceShare = 0.4
	// It has at least this many IDs at its commonest rate, and as many at others.
	leastVaried = 4
)

type analyzer struct {
	*evidence.Bus
	table table
	state struct {
		Crowding track.Level
		Idlers   track.Level // new IDs whose first payload was idle
		Uniform  bool        // the IDs that came with the bus are many, and all alike
		Varied   bool        // those that came at any time have several periods
		Loners   int32
		Surveyed time.Duration
	}
}

func (a *analyzer) State() []any { return []any{&a.table, &a.state} }

func (a *analyzer) Observe(step *track.Step) {
	if a.Learning {
		step.Surplus = 0
		return
	}
	newIDs := a.NewIDs()
	s := a.table.find(step.Key().Priority(), a.Now)
	if s.Frames == 0 {
		s.Arrival, s.Outranks, s.Native = a.Awake(), a.Outranks(step.Key()), a.Awake() < nativeTime || a.Wakings() >= 2
		a.NoteNewID()
		a.state.Idlers.Add(track.Truth(idle(step.Frame)), a.Now, track.BusFade)
	}
	gap := s.hear(step.Frame, a.Now)
	if a.survey(newIDs); s.Native && !a.state.Uniform {
		step.Surplus = 0
	} else if a.state.Varied && s.Frames >= pacedFrames && !s.Outranks {
		step.Surplus = deviceShare
	}
	fitted := s.Native && !a.state.Uniform && s.Cohort >= leastCohort
	crowding := s.Outranks && (s.lifeless() || s.Noisy > 0) && !fitted &&
		a.state.Crowding.Add(1, a.Now, crowdingFade) > crowdingRate*float32(crowdingFade.Seconds())
	// Phase currents and MACs look random too, but come with the rest of their device, and keep its pace.
	noise := s.Noisy >= noiseRun && (s.Cohort < leastCohort || s.hurried())
	// A device brings a few dozen IDs at most, which come again, and most of which have unused bytes.
	starting := newIDs <= nativeIDs && a.state.Loners <= mostLoners && !s.Outranks && 2*a.state.Idlers.At(a.Now, track.BusFade) > newIDs
	flooding := s.flooding(a.Blur())
	if flooding || newIDs > heavyFuzzing {
		a.NoteFlood()
	}
	switch {
	case flooding || s.Flooded && s.lifeless():
		s.Flooded, s.Settled = s.lifeless(), false
		a.Convict(can.Flooding, evidence.Finding{Code: unknown})
	case s.Settled && s.Flaps >= 2*track.LeastFlaps && s.Strayed:
		a.Convict(can.Spoofing, evidence.Finding{Code: contested, Expected: float64(s.Period)})
	case s.Settled && !crowding && !noise:
	case newIDs > heavyFuzzing && s.Frames <= settlingFrames && a.Scattered() && (s.Frames == 1 && !s.Native || s.Noisy > 0):
		a.Convict(can.Fuzzing, evidence.Finding{Code: unknown})
	case noise && !a.Scattered():
		a.describe(step, s, gap, newIDs)
	case crowding || s.Rushed >= 2 && s.lifeless() && s.Outranks || a.Scattered() && !starting && (s.Frames < settlingFrames && (!s.Native || s.Frames == 1 && newIDs > nativeIDs) || s.Noisy > 0 || newIDs > heavyFuzzing):
		if a.describe(step, s, gap, newIDs); crowding && s.Frames > burstFrames && s.Cohort == 0 {
			a.Insist()
		} else if crowding && s.Frames >= settlingFrames && s.Cohort == 0 || a.Fuzzed() && !s.Native && s.Frames == 1 && evidence.Noise(step.Frame) >= 0.5 {
			a.Certain()
		}
	case s.Frames >= settlingFrames:
		s.Settled = true
		a.Notice(evidence.NewDevice, evidence.Finding{Code: device, Key: step.Key(), HasKey: true, Since: a.Now - s.Born})
	}
	if !s.Settled && s.Frames >= 2 && (s.Frames < settlingFrames || s.Frames%settlingFrames == 0) && newIDs <= heavyFuzzing {
		s.Cohort = max(s.Cohort, a.table.cohortOf(s, a.Wakings()))
	}
}

// survey tells devices from floods: a device's IDs have many different periods, and a flood's have one.
func (a *analyzer) survey(newIDs float32) {
	s := &a.state
	if newIDs > heavyFuzzing && a.Awake() > 4*nativeTime {
		s.Varied = false // the table is full of a fuzzer's
	} else if a.Now-s.Surveyed > evidence.TickEvery {
		s.Surveyed, s.Loners = a.Now, a.table.loners(a.Now)
		natives, alike := a.table.paces(a.Now, true)
		s.Uniform = alike*10 >= natives*9 && a.Now > 2*nativeTime
		all, alike := a.table.paces(a.Now, false)
		s.Varied = min(alike, all-alike) >= leastVaried && alike*5 <= all*4
	}
}

// idle reports whether a payload has a quarter of its bytes unused, as a device's first ones do. A fuzzer's are random, or all ones.
func idle(frame *can.Frame) bool {
	zeros, ones := bytes.Count(frame.Payload(), []byte{0}), bytes.Count(frame.Payload(), []byte{0xFF})
	return 4*(zeros+ones) >= int(frame.Len) && ones < int(frame.Len)
}
