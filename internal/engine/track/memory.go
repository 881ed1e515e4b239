package track

import (
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// A bit that flipped in the genuine stream counts as restless for one to two of these many frames.
const restlessFrames = 32

// Word is what the tracker remembers of one part of a message.
type Word struct {
	Values [references]uint64
	// Signature is the bits in which the recent extras agree with each other and differ from the genuine stream.
	Signature     uint64
	Recent, Older uint64    // bits that flipped in the genuine stream
	Strides       [2]uint64 // likewise, how far each byte moved: see strides
	Changed       uint64    // bits in which the genuine stream has differed from the profile's sample
	Numeric       uint64    // bits of signals
	Brisk         uint64    // bits of the signals that move faster than usual
	Quiet         uint64    // bits that are not numeric, ruled or busy
	Gauges        [2]gauge  // for little-endian and big-endian signals
	Proven        uint64    // bytes that the checksum was seen to cover
	Summed        uint64    // the value when the checksum was last right
	Epoch         uint32
	Frames        uint16
	Confirmed     uint8 // extras in a row that bore the signature
}

// Last returns the value in the last genuine frame.
func (w *Word) Last() uint64 { return w.Values[last] }

// Before returns the value in the genuine frame before that.
func (w *Word) Before() uint64 { return w.Values[before] }

func (w *Word) restless(part *profile.Part) uint64 { return part.Busy | w.Recent | w.Older }

// restart makes a frame the start of its stream.
func (t *Tracker) restart(s *Stream, c *candidate) {
	s.Counts[last], s.Counts[before], s.Page = c.counts, c.counts, int8(c.page)
	s.Len, s.Heard = c.Len, t.Busy
	for i := c.parts.From; i < c.parts.To; i++ {
		t.restartWord(i, c.word(i))
	}
}

func (t *Tracker) restartWord(index int32, value uint64) {
	part, w := &t.Profile.Parts[index], &t.Words[index]
	if w.Epoch == 0 {
		w.Summed = part.Sample
	}
	w.Values[last], w.Values[before], w.Epoch = value, value, t.Epoch
	w.Proven = payload.WholeBytes(part.Changed)
	for i := part.Signals.From; i < part.Signals.To; i++ {
		known := &t.Profile.Signals[i]
		t.paces[i].set(known, t.paces[i].Recent)
		w.Numeric |= known.Mask()
		w.Gauges[int(Truth(known.BigEndian))].add(known)
	}
	w.Quiet = ^(w.Numeric | part.Ruled | part.Busy)
}

// remember makes a frame the last genuine one. The one that it follows has now
// stood unchallenged, so its flips are taken as normal.
func (t *Tracker) remember(s *Stream, c *candidate) {
	s.Counts[before], s.Counts[last] = s.Counts[last], c.counts
	s.Page, s.Pending, s.Len, s.Heard = int8(c.page), 0, c.Len, t.Busy
	for i := c.parts.From; i < c.parts.To; i++ {
		if w := &t.Words[i]; w.Epoch == t.Epoch {
			t.rememberWord(&t.Profile.Parts[i], w, c.word(i), &c.fit)
		} else {
			t.restartWord(i, c.word(i))
		}
	}
}

func (t *Tracker) rememberWord(part *profile.Part, w *Word, value uint64, f *Fit) {
	if w.Frames++; w.Frames%restlessFrames == 0 {
		w.Recent, w.Older, w.Strides = 0, w.Recent, [2]uint64{1: w.Strides[0]}
	}
	w.Recent |= w.Values[last] ^ w.Values[before]
	if (w.Values[last]^w.Values[before])&w.Quiet != 0 {
		loose := ^(w.Numeric | part.Ruled)
		w.Strides[0] |= strides(w.Values[last]&loose, w.Values[before]&loose)
	}
	w.Changed |= w.Values[last] ^ part.Sample
	w.Values[before], w.Values[last] = w.Values[last], value
	if f.Sum == SumRight {
		w.Summed = value
	}
	if (value^w.Values[before])&w.Brisk != 0 || f.brisk {
		w.Brisk = t.notePaces(part, w)
	}
}
