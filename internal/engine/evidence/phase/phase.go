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
	// A busy bus delays frames but never hastens them, so a message's place is that of its earliest frame in this time.
	window = 10 * evidence.TickEvery
	// It is out of place after this many windows in a row.
	lastingWindows = 4
	// It may be off by this many times as much as in training, and by this much and one such part of its ECU's beat in any case.
	wanderFactor, leastLeeway, leewayParts = 2, 2500 * time.Microsecond, 4
	// Two ECUs whose clocks agreed in training may have been taken for one, and creep apart on another day. So a message must have
	// held its place for this long, and this many times as long as it then takes to leave, which must be under this.
	leastHold, holdFactor, slowestLeaving = 5 * time.Second, 3, 5 * time.Second
	// A message has found its place after this many steady windows in a row.
	settlingWindows = 6
	// A message that was away for this long may have been started afresh.
	restartAfter = 500 * time.Millisecond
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

// place is where a message's frames fall.
type place struct {
	Anchor   time.Duration // when one was due, in the last window
	Earliest time.Duration // the least delay after that in this window
	Heard    bool          // in it
	Anchored bool
	Steady   uint8 // windows in a row in which it moved as in the one before, which a rough logger's frames do not
	Placed   bool
	Found    time.Duration // when it was placed
	Crept    bool          // away, so it has another clock
	Move     time.Duration // in the last window, against its ECU's other messages
	Shift    time.Duration // from its first place, against its ECU's other messages
	Off      uint8         // windows in a row out of place
	Left     time.Duration // when it was last well in place
	Back     uint8         // frames in a row at the old place
}

type analyzer struct {
	*evidence.Bus
	ecus    []ecu
	timings []timing // by message
	places  []place  // by message
	state   struct {
		Began     time.Duration // the window
		Disturbed bool
	}
}

func (a *analyzer) State() []any { return []any{a.places, &a.state} }

// Resume starts afresh, since the logger's clock may have stepped.
func (a *analyzer) Resume() {
	clear(a.places)
	a.state.Began, a.state.Disturbed = a.Now, false
}

func (a *analyzer) Tick() {
	a.state.Disturbed = a.state.Disturbed || a.Flooded() || a.Scattered() || a.Unsteady() || a.InTransition()
	for _, e := range a.ecus {
		for _, index := range e.messages {
			a.listen(index)
		}
	}
	if a.Now-a.state.Began < window {
		return
	}
	for i := range a.ecus {
		a.closeWindow(&a.ecus[i])
	}
	a.state.Began, a.state.Disturbed = a.Now, false
}

func (a *analyzer) listen(index int32) {
	p, stream := &a.places[index], &a.Streams[index]
	switch away := a.Now - stream.Trusted; {
	case stream.Epoch != a.Epoch || away > restartAfter || stream.Period != stream.Nominal:
		*p = place{}
	case away > evidence.TickEvery || a.Contested(stream):
	case !p.Anchored:
		p.Anchor, p.Anchored, p.Heard = stream.Trusted, true, true
	default:
		p.Earliest, p.Heard = min(p.Earliest, a.delay(index, stream.Trusted)), true
	}
}

// delay returns how late a frame is for its turn. It can be early by a quarter of the period at most.
func (a *analyzer) delay(index int32, at time.Duration) time.Duration {
	period := a.timings[index].period
	return wrap(at-a.places[index].Anchor-period/4, period) + period/4
}

// closeWindow moves each message's shift by what its own frames did, and takes back what the ECU's did together.
func (a *analyzer) closeWindow(e *ecu) {
	placed := 0
	for _, index := range e.messages {
		p := &a.places[index]
		if !p.Heard {
			*p = place{}
		} else if p.Anchor += p.Earliest + (a.Now - p.Anchor).Truncate(a.timings[index].period); p.Placed {
			placed++
		}
	}
	common, witnesses := a.commonMove(e, placed > 0), 0
	for _, index := range e.messages {
		p, leeway := &a.places[index], a.leeway(index)
		if !p.Heard {
			continue
		}
		move := wrap(p.Earliest-common, e.beat)
		if p.Steady = track.Increment(p.Steady); wrap(move-p.Move, e.beat).Abs() > leeway/3 {
			p.Steady = 0
		}
		p.Heard, p.Earliest = false, window
		if p.Move, p.Shift = move, wrap(p.Shift+move, e.beat); !p.Placed {
			p.Shift, p.Placed, p.Found, p.Left = 0, p.Steady >= settlingWindows && move.Abs() <= leeway/3 && !p.Crept, a.Now, a.Now
		} else if p.Steady >= lastingWindows && p.Shift.Abs() <= leeway/2 {
			witnesses++
		}
	}
	for _, index := range e.messages {
		if a.places[index].Placed && !a.state.Disturbed {
			a.judge(index, witnesses >= leastMessages-1 && 2*witnesses >= placed)
		}
	}
}

// commonMove returns how far an ECU's messages have moved together: as far as the one that now stands nearest to all the others.
func (a *analyzer) commonMove(e *ecu, placedOnly bool) (common time.Duration) {
	least := time.Duration(-1)
	counts := func(p *place) bool { return p.Heard && (p.Placed || !placedOnly) }
	for _, index := range e.messages {
		own, sum := &a.places[index], time.Duration(0)
		if !counts(own) {
			continue
		}
		for _, other := range e.messages {
			if p := &a.places[other]; counts(p) {
				sum += wrap(p.Shift+p.Earliest-own.Shift-own.Earliest, e.beat).Abs()
			}
		}
		if least < 0 || sum < least {
			common, least = own.Shift+own.Earliest, sum
		}
	}
	return common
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
	return max(wanderFactor*a.Profile.Messages[index].Usual.Wander, leastLeeway, a.timings[index].beat/leewayParts)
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

// wrap returns what is left of a time after whole periods, from minus to plus half of one.
func wrap(d, period time.Duration) time.Duration {
	if 2*d >= period || -2*d > period {
		return d - d.Round(period)
	}
	return d
}
