// Package fastpacket lets the first frame of an NMEA 2000 fast packet stand for the whole. The others
// keep no period, and their number varies, as with the satellites in view. It finds nothing itself.
package fastpacket

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/j1939"
)

// Kind vouches for the frames that go on with a fast packet.
var Kind = evidence.Kind{Name: "fast packet", New: func(bus *evidence.Bus) evidence.Analyzer {
	for i := range bus.Profile.Messages {
		if bus.Profile.Messages[i].FastPackets {
			bus.WantToScreen(i)
		}
	}
	return &analyzer{Bus: bus, packets: make([]packet, len(bus.Streams))}
}}

// packet is a message's latest.
type packet struct {
	Last    j1939.Sequence
	Heard   bool // since the last break
	Opened  time.Duration
	Surplus float32 // the share of it that no period accounts for
}

type analyzer struct {
	*evidence.Bus
	packets []packet // by message
}

func (a *analyzer) State() []any { return []any{a.packets} }

func (a *analyzer) Resume() { clear(a.packets) }

func (a *analyzer) Observe(*track.Step) {}

func (a *analyzer) Explain(*evidence.Exhibit) evidence.Fact { return evidence.Fact{} }

func (a *analyzer) Screen(step *track.Step) bool {
	if step.Message == nil || !step.Message.FastPackets || step.Is(can.Remote) {
		return false
	}
	p, sequence := &a.packets[step.Index], j1939.Sequence(step.Data[0])
	if p.Heard && !sequence.Opens() && !sequence.Follows(p.Last) {
		return false
	}
	if !p.Heard || sequence.Opens() || sequence.Count() != p.Last.Count() { // the logger may have lost the first frame
		p.Opened, p.Surplus = a.Now, track.Truth(p.Heard)*max(1-float32(a.Now-p.Opened)/float32(step.Message.Fastest()), 0)
	}
	if p.Last, p.Heard = sequence, true; sequence.Opens() {
		return false
	}
	step.Surplus = p.Surplus
	return true
}
