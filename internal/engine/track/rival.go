package track

import (
	"math/bits"
	"time"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	// An extra's payload is the forger's for certain once it has come this many times in a row.
	forgedRepeats = 6
	// A signature is relied on once this many more extras have borne it.
	confirmations = 2
	// DoubledWithin is how soon a receiver takes a frame again, if its sender alone saw an error in the last bit.
	DoubledWithin = time.Millisecond
	// StrikeMemory is how rarely an attacker may send, and still be told from a string of accidents.
	StrikeMemory = 12 * time.Second
)

// Rivalry is what a stream knows of its extra frames. The last of them is the rival.
type Rivalry struct {
	Pending       uint16  // extras since the last genuine frame
	Repeats       uint16  // extras in a row with one payload
	Echoes        uint8   // extras that copied the genuine payload while another was the rival
	Zigzags       uint8   // at a new rate: frames more like the one before last than the last
	Idle          bool    // the last extra told nothing new, so no event explains it
	RivalSurprise float32 // the mean of the last few extras
	Rival         uint64  // the digest of the last extra
	Forged        uint64  // the digest of the last extra that came many times in a row

	// Strikes counts contradictions until there has been none for StrikeMemory.
	Strikes        uint8
	OffGrid        time.Duration // at a faster rate, when the last extra came
	Rejected       time.Duration // when the last extra came, on the Busy clock
	Extras         Level
	Contradictions Level // extras that the genuine stream went back on
}

// StrikesAt returns how many contradictions have followed one another, up to a time.
func (r *Rivalry) StrikesAt(now time.Duration) uint8 {
	if now-r.Contradictions.Last > StrikeMemory {
		return 0
	}
	return r.Strikes
}

// reject notes a frame as an extra.
func (t *Tracker) reject(m *profile.Message, s *Stream, c *candidate) Role {
	s.Pending, s.Heard = Increment(s.Pending), t.Busy
	echo := c.page >= 0 && t.echoes(c)
	if c.repeats(s) {
		s.Repeats = Increment(s.Repeats)
	} else {
		s.Repeats = 0
	}
	if s.Repeats >= forgedRepeats && !echo {
		s.Forged = s.Rival
	}
	// One sender that has sped up keeps one grid. Frames that go on at the old period beside it are another's.
	if s.Period < s.Nominal {
		if (t.Now - s.OffGrid - s.Nominal).Abs() < s.Period {
			t.contest(m, s)
		}
		s.OffGrid = t.Now
	}
	t.noteRival(m, s, c, echo)
	t.noteExtra(m, s, c.fit.Surprise)
	doubled := c.gap < DoubledWithin && s.Extras.Count < 1.5
	s.Idle = echo && !doubled && (s.Idle || s.Pending == 1) && m.Steady() && s.Unchanged >= 2 && s.Even == 0
	return t.publish(Extra, m, s, c)
}

func (t *Tracker) noteExtra(m *profile.Message, s *Stream, surprise float32) {
	s.RivalSurprise += (surprise - s.RivalSurprise) / min(s.Extras.Add(1, t.Now, MessageFade), 4)
	t.Beyond(&m.Usual.Extras, s.Extras.Count)
	s.Rejected = t.Busy
}

// revoke turns the last genuine frame into the rival.
func (t *Tracker) revoke(m *profile.Message, s *Stream) {
	s.Counts[rival], s.Counts[last] = s.Counts[last], s.Counts[before]
	s.Pending = 0
	parts := m.Page(int(s.Page))
	for i := parts.From; i < parts.To; i++ {
		w := &t.Words[i]
		forged := w.Values[last]
		w.Values[last] = w.Values[before]
		w.setRival(&t.Profile.Parts[i], forged)
		t.rewindSignals(&t.Profile.Parts[i])
	}
}

// adoptRival turns the rival into the last genuine frame, and the other way round.
func (t *Tracker) adoptRival(m *profile.Message, s *Stream, page int) {
	s.Counts[rival], s.Counts[last] = s.Counts[last], s.Counts[rival]
	s.Forged, s.Repeats = 0, 0
	parts := m.Page(page)
	for i := parts.From; i < parts.To; i++ {
		w := &t.Words[i]
		w.Values[rival], w.Values[last], w.Values[before] = w.Values[last], w.Values[rival], w.Values[rival]
		w.Signature = w.Values[rival] ^ w.Values[last]
		t.rewindSignals(&t.Profile.Parts[i])
	}
}

func (w *Word) setRival(part *profile.Part, value uint64) {
	differs := (value ^ w.Values[last]) &^ part.Ruled
	// Random extras share a few bits by chance, so most of the marks must last.
	if kept := w.Signature & differs &^ (value ^ w.Values[rival]); kept != 0 && bits.OnesCount64(kept)*4 >= bits.OnesCount64(w.Signature)*3 {
		w.Signature, w.Confirmed = kept, Increment(w.Confirmed)
	} else {
		w.Signature, w.Confirmed = differs&^w.restless(part), 0
	}
	if value == w.Values[rival] {
		w.Confirmed = max(w.Confirmed, confirmations)
	}
	w.Values[rival] = value
}

// noteRival remembers an extra frame. If extras keep copying the trusted
// payload while another payload also comes, the wrong stream is being trusted.
func (t *Tracker) noteRival(m *profile.Message, s *Stream, c *candidate, echo bool) {
	if echo && s.Pending > 1 && s.Extras.Count > 2*m.Usual.Extras+40 && t.hasSignature(m, c.page) {
		if s.Echoes++; s.Echoes >= 3 {
			s.Echoes = 0
			t.adoptRival(m, s, c.page)
			t.contest(m, s)
		}
		return
	}
	s.Counts[rival], s.Rival = c.counts, digest(c)
	for i := c.parts.From; i < c.parts.To; i++ {
		t.Words[i].setRival(&t.Profile.Parts[i], c.word(i))
	}
}

func (t *Tracker) hasSignature(m *profile.Message, page int) bool {
	parts := m.Page(page)
	for i := parts.From; i < parts.To; i++ {
		if t.Words[i].Signature != 0 {
			return true
		}
	}
	return false
}

// resemblesForgery looks for the very payload that a forger keeps repeating or, if it varies, for its marks.
func (t *Tracker) resemblesForgery(s *Stream, c *candidate) bool {
	// Extras that differ only in noise have no marks of their own.
	if s.RivalSurprise < FlagCost/2 || t.Busy-s.Rejected > Aftermath {
		return false
	}
	if digest(c) == s.Forged {
		return !t.echoes(c)
	}
	return (s.Repeats < confirmations || c.repeats(s)) && t.bearsSignature(c)
}

// bearsSignature reports whether a frame sides with the rival where the rival differs from the genuine stream.
func (t *Tracker) bearsSignature(c *candidate) (bears bool) {
	for i := c.parts.From; i < c.parts.To; i++ {
		w := &t.Words[i]
		if w.Confirmed < confirmations {
			continue
		}
		marks := w.Signature & (w.Values[rival] ^ w.Values[last])
		if (c.word(i)^w.Values[rival])&marks != 0 {
			return false
		}
		bears = bears || marks != 0
	}
	return bears
}

// echoes reports whether a frame has the very payload of the last genuine one.
func (t *Tracker) echoes(c *candidate) bool {
	for i := c.parts.From; i < c.parts.To; i++ {
		if c.word(i) != t.Words[i].Values[last] {
			return false
		}
	}
	return true
}

func (c *candidate) repeats(s *Stream) bool { return digest(c) == s.Rival }

// digest tells payloads apart whatever their page.
func digest(c *candidate) uint64 {
	sum := uint64(c.Len)
	for index := range (c.Len + 7) / 8 {
		sum = sum*0x9E3779B97F4A7C15 + payload.Word(&c.Data, index)
	}
	return sum
}

// disputes reports whether a genuine frame is suspect all the same, for coming among extras.
func (t *Tracker) disputes(m *profile.Message, s *Stream, c *candidate, contested bool) bool {
	if t.Now-s.Extras.Last > Aftermath {
		return false
	}
	if c.repeats(s) {
		return contested || s.Extras.Count > Tolerated(m.Usual.Extras)+20
	}
	return contested && s.Cost > 1 && c.resemblesExtras(s)
}

// resemblesExtras reports whether the frame fits the stream hardly better than its recent extras did.
func (c *candidate) resemblesExtras(s *Stream) bool { return (c.fit.Surprise+1)*2 > s.RivalSurprise }

// contradicts reports whether the frame goes on from the last genuine one as if the extras had never been.
func (t *Tracker) contradicts(m *profile.Message, s *Stream, c *candidate) bool {
	if s.Idle {
		return true
	}
	var f Fit
	t.compare(&f, m, s, c, rival)
	return f.Surprise > c.fit.Surprise+1 && !t.goesOn(c, last, rival)
}

// goesOn reports whether each byte that moved from one payload to another moves on that way in a frame.
func (t *Tracker) goesOn(c *candidate, from, by reference) (moved bool) {
	for i := c.parts.From; i < c.parts.To; i++ {
		w, free := &t.Words[i], ^t.Profile.Parts[i].Ruled
		first, second, third := w.Values[from]&free, w.Values[by]&free, c.word(i)&free
		if (first^second)&^(counting(first, second, third)&payload.WholeBytes(second^third)) != 0 {
			return false
		}
		moved = moved || first != second
	}
	return moved
}

// zigzags reports whether what passes for a faster rate is two senders taking turns.
func (t *Tracker) zigzags(m *profile.Message, s *Stream, c *candidate) bool {
	var f Fit
	if t.compare(&f, m, s, c, before); f.Surprise*2 < c.fit.Surprise && !t.goesOn(c, before, last) {
		s.Zigzags++
	} else if s.Zigzags > 0 {
		s.Zigzags--
	}
	return s.Zigzags >= 6 && (m.Usual.Fastest == 0 || s.Period < m.Usual.Fastest*3/4)
}

func (t *Tracker) contest(m *profile.Message, s *Stream) {
	s.Strikes = Increment(s.StrikesAt(t.Now))
	t.Beyond(&m.Usual.Contradictions, s.Contradictions.Add(1, t.Now, MessageFade))
	s.Zigzags = 0
	s.keep(m, s.Nominal)
}
