package track

import (
	"math/bits"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// What each change to a payload costs.
const (
	busyBitCost   = 0.1
	strideCost    = 1.5 // each doubling of a byte's move beyond the usual
	FlagCost      = 2   // a quiet bit flipping
	maxSignalCost = 12  // a jump of eleven usual steps costs half of it
	MaxSurprise   = 48  // beyond this, wilder is no less likely
	oddLengthCost = 12  // a length never seen
	newPageCost   = 4   // a multiplexer value never seen
	badSumCost    = 10  // a wrong checksum
	plausibleCost = 1.0 // a counter that is right only if frames were lost, or extras genuine
)

// CountFit is how a counter moved.
type CountFit uint8

// From the best to the worst, after unknown.
const (
	CountUnknown CountFit = iota
	CountRight
	CountPlausible
	CountSkipped
	CountStuck
)

var countCosts = [...]float32{CountPlausible: plausibleCost, CountSkipped: 7, CountStuck: 9}

// SumFit is whether a checksum was right.
type SumFit uint8

// A checksum that cannot be relied on just now is unknown.
const (
	SumUnknown SumFit = iota
	SumRight
	SumWrong
)

// Fit is how well a payload goes on from an earlier one.
type Fit struct {
	Surprise float32 // its cost
	Count    CountFit
	Sum      SumFit
	brisk    bool // a signal moved by more than its usual step

	Flips  uint16 // quiet bits that flipped
	Byte   uint8  // the first byte with such a bit
	Before uint8  // that byte in the earlier payload

	Jump     float32 // the largest move of a signal, in usual steps, if that is over one
	Signal   int32   // which it was
	From, To int32
}

func (t *Tracker) compare(f *Fit, m *profile.Message, s *Stream, c *candidate, with reference) {
	if c.Len != m.Len && !m.HasLength(c.Len) {
		f.Surprise += oddLengthCost
	}
	if c.page < 0 {
		f.Surprise += newPageCost
	}
	for i := c.parts.From; i < c.parts.To; i++ {
		part, w := &t.Profile.Parts[i], &t.Words[i]
		value, earlier := c.word(i), w.Values[with]
		diff := (value ^ earlier) &^ part.Ruled
		if w.Epoch != t.Epoch {
			continue
		}
		if diff&w.Numeric != 0 {
			t.compareSignals(f, part, value, earlier, c.turn.Periods)
		}
		diff &^= w.Numeric
		if f.Surprise += float32(busyBitCost * float32(bits.OnesCount64(diff))); diff&^part.Busy != 0 {
			compareFlags(f, part, w, value, earlier, uint8(i-c.parts.From))
		}
	}
	if len(m.Counters) > 0 {
		if f.Count = t.compareCounters(m, s, c, with); s.CountStreak >= armingStreak {
			f.Surprise += countCosts[f.Count]
		} else if f.Count >= CountSkipped {
			f.Count = CountUnknown
		}
	}
	if m.Checksum != nil && c.Len == m.Len {
		// A checksum may leave out bits that never moved in training, so a miss counts only while they stay put.
		if m.Checksum.Matches(&c.Data) {
			f.Sum = SumRight
		} else if s.SumStreak >= armingStreak && (f.Surprise > WildSurprise || t.sameIdleBits(m.Checksum, c)) {
			f.Sum, f.Surprise = SumWrong, f.Surprise+badSumCost
		}
	}
	if f.Surprise > MaxSurprise {
		f.Surprise = MaxSurprise
	}
}

func (t *Tracker) sameIdleBits(sum *payload.Checksum, c *candidate) bool {
	for i := c.parts.From; i < c.parts.To; i++ {
		w := &t.Words[i]
		idle := ^w.Proven
		if i-c.parts.From == int32(sum.Word) {
			idle |= sum.Unsure
		}
		if (c.word(i)^w.Summed)&idle != 0 {
			return false
		}
	}
	return true
}

func compareFlags(f *Fit, part *profile.Part, w *Word, value, earlier uint64, index uint8) {
	// A vehicle that was learned parked has signals that the profile lacks, so any byte that moves may be a number.
	loose, usual := ^(w.Numeric | part.Ruled), smear(w.Strides[0]|w.Strides[1])
	moving := payload.WholeBytes(usual)
	further := smear(strides(value&loose, earlier&loose)) &^ (usual<<1&^lowBits | usual)
	quiet := (value ^ earlier) & loose &^ w.restless(part) & payload.WholeBytes(further)
	f.Surprise += float32(strideCost * float32(bits.OnesCount64(further&moving&^part.Busy)))
	if quiet != 0 {
		if first := uint8(bits.TrailingZeros64(quiet) / 8); f.Flips == 0 {
			f.Byte, f.Before = index*8+first, uint8(earlier>>(first*8))
		}
		f.Flips += uint16(bits.OnesCount64(quiet))
		f.Surprise += float32(FlagCost * bits.OnesCount64(quiet))
	}
}

func (t *Tracker) compareSignals(f *Fit, part *profile.Part, value, earlier uint64, turns int32) {
	for i := part.Signals.From; i < part.Signals.To; i++ {
		known := &t.Profile.Signals[i]
		step := known.Distance(known.In(value), known.In(earlier))
		steps := float32(step) * t.paces[i].PerLimit / float32(turns)
		f.Surprise += maxSignalCost * steps / (steps + maxSignalCost - 1)
		if f.brisk = f.brisk || step > known.Step; steps > 1 && steps > f.Jump {
			f.Jump, f.Signal, f.To, f.From = steps, i, known.Value(value), known.Value(earlier)
		}
	}
}

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// differences subtracts byte by byte.
func differences(a, b uint64) uint64 {
	return ((a | highBits) - (b &^ highBits)) ^ ((a ^ ^b) & highBits)
}

// strides returns, in each byte, the distance between two words' bytes the short way round.
func strides(a, b uint64) uint64 {
	difference := differences(a, b)
	negative := difference & highBits >> 7
	return (difference ^ negative*0xFF) + negative
}

// smear sets, in each byte, all bits below the highest.
func smear(word uint64) uint64 {
	word |= word >> 1 & (0x7F * lowBits)
	word |= word >> 2 & (0x3F * lowBits)
	return word | word>>4&(0x0F*lowBits)
}

// compareCounters gives the best fit of any counter: on a parked vehicle, a checksum can pass for a second one.
func (t *Tracker) compareCounters(m *profile.Message, s *Stream, c *candidate, with reference) CountFit {
	best := CountStuck
	for i := range m.Counters {
		counter := &m.Counters[i]
		advance, turns := counter.Advance(s.Counts[with][i]&uint8(len(counter.Place)-1), c.counts[i]), int(c.turn.Periods)
		if with == rival || !m.Periodic {
			turns = 1
		}
		most := int(c.turn.Periods) + int(s.Pending) + 1
		switch {
		case advance == turns:
			return CountRight
		case advance > 0 && advance <= most || advance == 0 && turns >= len(counter.Cycle):
			best = min(best, CountPlausible)
		case advance != 0:
			best = min(best, CountSkipped)
		}
	}
	return best
}

// novelBits counts the bits whose value neither training nor the genuine stream has shown.
func (t *Tracker) novelBits(c *candidate) (count int) {
	for i := c.parts.From; i < c.parts.To; i++ {
		part := &t.Profile.Parts[i]
		novel := (c.word(i) ^ part.Sample) &^ part.Changed &^ t.Words[i].Changed
		count += bits.OnesCount64(novel)
	}
	return count
}

// familiar reports whether training showed the value of each of a frame's bits.
func (t *Tracker) familiar(c *candidate) bool {
	for i := c.parts.From; i < c.parts.To; i++ {
		if part := &t.Profile.Parts[i]; (c.word(i)^part.Sample)&^part.Changed != 0 {
			return false
		}
	}
	return c.page >= 0
}
