package phase

import (
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// A busy bus delays frames but never hastens them, so a message's place is that of its earliest frame in this time.
	window = 10 * evidence.TickEvery
	// A message has found its place after this many steady windows in a row.
	settlingWindows = 6
	// A message that was away for this long may have been started afresh.
	restartAfter = 500 * time.Millisecond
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

// wrap returns what is left of a time after whole periods, from minus to plus half of one.
func wrap(d, period time.Duration) time.Duration {
	if 2*d >= period || -2*d > period {
		return d - d.Round(period)
	}
	return d
}
