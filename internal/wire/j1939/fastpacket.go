package j1939

import (
	"time"

	"github.com/canward/canward/can"
)

const (
	fastPackets       = 32
	maxFastPacketSize = 6 + 31*packetBytes
)

// GroupFunction is how one NMEA 2000 device asks for, sets or acknowledges another's data.
const GroupFunction PGN = 0x1ED00

// MayBeFastPacket reports whether NMEA 2000 lets a group be sent as fast packets. Some of those are single frames.
func (g PGN) MayBeFastPacket() bool { return g >= GroupFunction && g <= 0x1FFFF }

// FrameNumberBits is how many of a Sequence's bits number the frames.
const FrameNumberBits = 5

// Sequence is the first byte of a fast packet's frame: a count of messages, and below it the frame's number.
type Sequence uint8

// Count returns the count of messages.
func (s Sequence) Count() uint8 { return uint8(s >> FrameNumberBits) }

// Opens reports whether it is a first frame's.
func (s Sequence) Opens() bool { return s%(1<<FrameNumberBits) == 0 }

// Follows reports whether it is of a later frame of the same message, or of any of the next.
func (s Sequence) Follows(last Sequence) bool {
	return s.Count() == last.Count() && s > last || s.Count() == (last+1<<FrameNumberBits).Count()
}

// FastPacket is one of NMEA 2000's messages of up to 223 bytes, in frames of one ID.
type FastPacket struct {
	ID         ID
	Next, Last uint8 // each a Sequence
	Open       bool
	Heard      time.Duration
}

// FastPackets follows fast packets.
type FastPackets struct {
	Packets [fastPackets]FastPacket
}

// Decode returns Opens, Carries or Stray for a frame of a group that may be a fast packet.
func (f *FastPackets) Decode(frame *can.Frame, now time.Duration) Role {
	return f.slotFor(ID(frame.ID)).Decode(frame, now)
}

// Decode is that of FastPackets, for one ID.
func (p *FastPacket) Decode(frame *can.Frame, now time.Duration) Role {
	id, data := ID(frame.ID), frame.Payload()
	if len(data) < 2 {
		return Stray
	}
	if Sequence(data[0]).Opens() && data[1] > 0 && data[1] <= maxFastPacketSize {
		last := data[0] + data[1]/packetBytes // the first frame holds six bytes
		*p = FastPacket{ID: id, Next: data[0] + 1, Last: last, Open: last > data[0], Heard: now}
		return Opens
	}
	if p.ID != id || !p.Open || now-p.Heard > sessionTimeout || data[0] < p.Next || data[0] > p.Last {
		return Stray
	}
	p.Next, p.Open, p.Heard = data[0]+1, data[0] < p.Last, now
	return Carries
}

// slotFor returns an ID's packet, or else the one that is most easily spared.
func (f *FastPackets) slotFor(id ID) *FastPacket {
	spare := &f.Packets[0]
	for i := range f.Packets {
		p := &f.Packets[i]
		if p.ID == id {
			return p
		}
		if spare.Open && (!p.Open || p.Heard < spare.Heard) {
			spare = p
		}
	}
	return spare
}
