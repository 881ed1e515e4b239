// Package phase tells senders apart by their clocks. One timer sends all of an ECU's fast messages, so each keeps
// its place among the others. A forger who takes one over starts it at another place, or drifts away from it.
package phase

import (
	"fmt"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of each sender's clock.
var Kind = evidence.Kind{Name: "phase", New: func(bus *evidence.Bus) evidence.Analyzer {
	a := &analyzer{Bus: bus, places: make([]place, len(bus.Streams))}
	a.ecus, a.timings = ecusOf(bus.Profile)
	return a
}}

const (
	// A message is out of place after this many windows in a row.
	lastingWindows = 4
	// It may be off by this many times as much as in training. Another logger or a busier bus adds more, so it always gets this much and a quarter of a beat.
	wanderFactor, leastLeeway = 2, 2500 * time.Microsecond
	// Two ECUs whose clocks agreed in training may have been taken for one, and creep apart on another day. So a message must have
	// held its place for this long, and this many times as long as it then takes to leave, which must be under this.
	leastHold, holdFactor, slowestLeaving = 5 * time.Second, 3, 5 * time.Second
	// A new place that has been blamed for this long is taken to be the message's own.
	longestBlame = time.Minute
	// This many frames in a row at the old place end an attack.
	returnFrames = 3
)

// What a finding is of.
const (
	shifted = iota
	adrift
)

type analyzer struct {
	*evidence.Bus
	ecus    []ecu
	timings []timing // by message
	places  []place  // by message
	state   struct {
		Began     time.Duration // the window, on the Busy clock
		Disturbed bool
	}
}

func (a *analyzer) State() []any { return []any{a.places, &a.state} }

// Resume starts afresh, since the logger's clock may have stepped.
func (a *analyzer) Resume() {
	clear(a.places)
	a.state.Began, a.state.Disturbed = a.Busy, false
}

func (a *analyzer) Tick() {
	a.state.Disturbed = a.state.Disturbed || a.Flooded() || a.Scattered() || a.Unsteady() || a.InTransition()
	for _, e := range a.ecus {
		for _, index := range e.messages {
			a.listen(index)
		}
	}
	if !a.Due(&a.state.Began, window, evidence.OddTicks) {
		return
	}
	for i := range a.ecus {
		a.closeWindow(&a.ecus[i])
	}
	a.state.Disturbed = false
}

func (a *analyzer) judge(index int32, witnessed bool) {
	p, usual, leeway := &a.places[index], &a.Profile.Messages[index].Usual, a.leeway(index)
	if a.Learning {
		usual.Wander = max(usual.Wander, profile.MinPeriod, min(p.Shift.Abs(), (p.Shift-p.Move).Abs()))
		return
	}
	leaving, held := a.Now-p.Left, p.Left-p.Found
	switch away := p.Shift.Abs() > leeway || a.adrift(index); {
	case !a.punctual(index):
	case p.Off >= lastingWindows: // its frames tell when it is back
		if leaving > longestBlame {
			*p = place{}
		}
	case !away && p.Shift.Abs() <= leeway/2:
		p.Off, p.Left = 0, a.Now
	case leaving > slowestLeaving+lastingWindows*window || away && p.Off == 0 && p.Steady > 0 && held < max(leastHold, holdFactor*leaving):
		*p = place{Crept: true}
	case !away || !witnessed || p.Steady == 0:
		p.Off = 0
	default:
		if p.Off++; p.Off == lastingWindows {
			a.Attend(index, true)
		}
	}
}

// punctual reports whether training showed a message to have a place, which the logger's clock must be fine enough for.
func (a *analyzer) punctual(index int32) bool {
	return a.Profile.Messages[index].Usual.Wander > 0 && 3*a.leeway(index) <= a.timings[index].beat
}

// leeway returns how far a message may be from its place.
func (a *analyzer) leeway(index int32) time.Duration {
	return max(wanderFactor*a.Profile.Messages[index].Usual.Wander, leastLeeway, a.timings[index].beat/4)
}

// Observe takes the frames of a message that is out of place.
func (a *analyzer) Observe(step *track.Step) {
	p, beat := &a.places[step.Index], a.timings[step.Index].beat
	if p.Off < lastingWindows || beat == 0 {
		a.Attend(step.Index, false)
		return
	}
	if step.Role&track.Genuine == 0 || a.Contested(step.Stream) {
		return
	}
	shift := wrap(p.Shift+a.delay(step.Index, a.Now), beat)
	if shift.Abs() <= a.leeway(step.Index)/2 && !a.adrift(step.Index) {
		if p.Back++; p.Back >= returnFrames {
			p.Off, p.Back, p.Left = 0, 0, a.Now
		}
		return
	}
	p.Back = 0
	finding := evidence.Finding{Code: shifted, Item: step.Index, Value: float64(p.Shift.Abs()), Since: a.Now - p.Left}
	if a.adrift(step.Index) {
		finding.Code = adrift
	}
	a.Convict(a.ClassOfForgery(step), finding)
}

// adrift reports whether a message moves so fast that its place means nothing.
func (a *analyzer) adrift(index int32) bool { return a.places[index].Move.Abs() > a.leeway(index)/2 }

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	for _, e := range a.ecus {
		if at := slices.Index(e.messages, x.Item); at >= 0 {
			how, other := "drifts off", e.messages[max(1-at, 0)]
			if x.Code == shifted {
				how = "has shifted by " + evidence.Span(time.Duration(x.Value)) + " in"
			}
			return evidence.Fact{Text: fmt.Sprintf("%s the %s beat of its ECU's other messages, such as %s", how, evidence.Span(e.beat), x.Names.ID(a.Profile.Messages[other].Key))}
		}
	}
	return evidence.Fact{}
}
