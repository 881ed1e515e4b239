package track

import (
	"math/bits"
	"time"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	// LeastFlaps is for how many periods in a row a value must flap to show a second sender.
	LeastFlaps = 4
	// What blinks at a pace of its own is further than this from the message's period.
	flapSlack = 60 * time.Millisecond
	// With this many extras beyond the usual, there is a second sender even if nothing flaps.
	rivalExtras = 12
)

// interleaving follows one part of a message that has more frames than turns, without
// asking which are trusted. A forger may copy the genuine timing, counters and
// other bits, but cannot keep the genuine sender from taking the forged value
// back once in each period.
type interleaving struct {
	Recent      [3]uint64 // the last values, the newest first
	Anchor      uint64    // the value before the surplus began
	Calm        uint64    // the bits that were at rest then, and are no number
	Marks       uint64    // the bits and signals that flap
	Once, Twice uint64    // what has stood out so often since the last flap
	Noise       uint64    // what did so more often, and so is noise that training did not show
	Flapped     time.Duration
	Flaps       uint8  // periods in a row
	News        uint16 // one bit for each recent frame, set if it told something that the two before it had not
}

// anchor notes how a message stood before its frames began to crowd. The last
// genuine frame may be the first forged one, so it takes the one before.
func (t *Tracker) anchor(m *profile.Message) {
	for i := m.Parts.From; i < m.Parts.To; i++ {
		part, w := &t.Profile.Parts[i], &t.Words[i]
		t.interleaving[i] = interleaving{
			Recent: [3]uint64{w.Values[last], w.Values[before], w.Values[before]}, Anchor: w.Values[before],
			Calm: ^(part.Busy | part.Ruled | w.Numeric | w.Recent&w.Older),
		}
	}
}

// Senders is what the order of an ID's frames says of who sent one.
type Senders struct {
	Two     bool  // the ID has had a second sender for a dozen frames or more
	InTurns bool  // which sends about as often as the genuine one
	Flaps   uint8 // periods in a row in which one took back the other's value

	Doubled bool // the frame sides with the one just before it, and the genuine sender has only one in a period
	Usurps  bool // it comes first in its turn, and the last frames that did so lost theirs
	// Weaker signs that, of two senders that take turns, this frame's is the forger.
	Strayed bool // its value is the further from the anchor
	Stale   bool // it never tells anything new, and the other does
	Offbeat bool // the other keeps the beat that the message had
}

func (t *Tracker) tellSenders(m *profile.Message, s *Stream, c *candidate) (o Senders) {
	s.Revoked = max(s.Revoked, 1) - 1
	o.Usurps = s.Revoked > 5 && 2*(t.Now-s.Seen) > m.Period
	o.Offbeat = s.keepBeat(t.Now, m.Period, s.OnBeat)
	period := m.Period * time.Duration(m.Multiplexer.Pages())
	for i := c.parts.From; i < c.parts.To; i++ {
		part, d, value := &t.Profile.Parts[i], &t.interleaving[i], c.word(i)
		// When two senders race for one instant, either may come twice in a row.
		blips := t.blips(part, d, d.Recent[1], value) | t.blips(part, d, d.Recent[2], value)
		counted, told := d.count(blips, t.Now, period), (value^d.Recent[0])&(value^d.Recent[1])&^part.Ruled
		if d.Flaps >= LeastFlaps && t.Beyond(&m.Usual.Flaps, float32(d.Flaps)) > 0 {
			o.Flaps, told = max(o.Flaps, d.Flaps), told&^d.Marks
			o.Strayed = o.Strayed || blips&d.Marks != 0 && t.distance(part, d, value, d.Anchor) > t.distance(part, d, d.Recent[0], d.Anchor)
			o.Doubled = o.Doubled || 2*(t.Now-s.Seen) < m.Period && t.distance(part, d, value, d.Recent[0]) < 0.5
			if counted && s.Period < s.Nominal {
				t.contest(m, s)
			}
		}
		const own = 0x5555
		d.News = d.News<<1 | uint16(Truth(told != 0))
		o.Stale = o.Stale || d.News&own == 0 && bits.OnesCount16(d.News) >= 3
		d.Recent = [3]uint64{value, d.Recent[0], d.Recent[1]}
	}
	return o
}

// blips returns the bits and signals in which the last frame stood out from one before it and from the next.
func (t *Tracker) blips(part *profile.Part, d *interleaving, earlier, value uint64) uint64 {
	into, back := d.Recent[0]^earlier, d.Recent[0]^value
	blips := into & back & d.Calm &^ counting(earlier&d.Calm, d.Recent[0]&d.Calm, value&d.Calm)
	for i := part.Signals.From; i < part.Signals.To; i++ {
		known := &t.Profile.Signals[i]
		mask := known.Mask()
		if into&mask == 0 || back&mask == 0 {
			continue
		}
		first, middle, next := known.In(earlier), known.In(d.Recent[0]), known.In(value)
		if height := min(known.Distance(first, middle), known.Distance(middle, next)); 2*height > known.Step+1 && height > 2*known.Distance(first, next) {
			blips |= mask
		}
	}
	return blips
}

// counting returns the bytes that move the same way twice. Their low bits go back and forth, and their values do not.
func counting(first, second, third uint64) uint64 {
	return ^payload.WholeBytes((differences(second, first)^differences(third, second))&highBits) & payload.WholeBytes(first^third)
}

// count reports whether the blips are those of the last period, come again.
func (d *interleaving) count(blips uint64, now, period time.Duration) bool {
	since := now - d.Flapped
	if since > period+min(period*3/5, flapSlack)+flapSlack/2 {
		d.Flaps = 0
	}
	switch blips &^= d.Noise; {
	case blips == 0:
	case d.Flaps == 0:
		d.Marks, d.Flapped, d.Flaps, d.Once, d.Twice = blips, now, 1, 0, 0
	case since < period-min(period*2/5, flapSlack):
		d.Noise, d.Twice, d.Once = d.Noise|d.Twice&blips, d.Twice|d.Once&blips, d.Once|blips
		if d.Marks &^= d.Noise; d.Marks == 0 {
			d.Flaps = 0
		}
	case blips&d.Marks != 0:
		d.Marks, d.Flapped, d.Flaps, d.Once, d.Twice = d.Marks&blips, now, min(d.Flaps+1, LongRun), 0, 0
		return true
	}
	return false
}

// distance is how far apart two values are in what flaps: in bits, and in usual steps.
func (t *Tracker) distance(part *profile.Part, d *interleaving, value, other uint64) float32 {
	distance := float32(bits.OnesCount64((value ^ other) & d.Marks & d.Calm))
	for i := part.Signals.From; i < part.Signals.To; i++ {
		if known := &t.Profile.Signals[i]; d.Marks&known.Mask() != 0 {
			distance += float32(known.Distance(known.In(value), known.In(other))) / float32(known.Step+1)
		}
	}
	return distance
}
