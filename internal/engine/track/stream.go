package track

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// reference names a payload that a frame can be compared with.
type reference uint8

const (
	last   reference = iota // the last genuine frame
	before                  // the one before it, in case the last was forged
	rival                   // the last extra frame
	references
)

// Stream is what the tracker knows of one message.
type Stream struct {
	Rhythm
	Epoch     uint32 // the clock's, at its last genuine frame
	Total     uint32 // frames, genuine or not
	Unchanged uint16 // genuine frames since the quiet bits last changed
	Integrity
	Len    uint8         // of the last genuine frame
	Heard  time.Duration // when any last came, on the Busy clock
	Page   int8          // of the last genuine frame
	Counts [references][payload.MaxCounters]uint8
	Cost   float32 // of trusting it
	// Doubted is until when a payload that training showed displaces the first after a break, which was far from any.
	Doubted time.Duration
	Rivalry
	crowding
}

const (
	// What it costs to call a frame forged: at peace, and while two senders contest the ID.
	forgeryCost   = 14
	contestedCost = 4
	// More, if the forger has been repeating itself and this frame is different.
	unlikeRivalCost = 8
	signatureCost   = 12
	// A frame that costs less needs no second opinion.
	plainCost = 4
	// WildSurprise is the cost above which a payload is no mere change of state.
	WildSurprise = 16
	// A first frame with this many bits that nothing has shown is trusted only for lack of another.
	foreignBits = 3
)

// candidate is a frame whose role is being decided.
type candidate struct {
	*can.Frame
	index  int32
	page   int
	parts  profile.Span
	counts [payload.MaxCounters]uint8
	gap    time.Duration // since any frame of the ID
	turn   Turn
	fit    Fit  // against the last genuine frame
	signed bool // it bears the signature of the recent extras
	asked  bool // its Step is wanted even if it is routine
	dense  bool // its message has more frames than turns
}

// word returns the frame's value of one of its parts.
func (c *candidate) word(part int32) uint64 { return payload.Word(&c.Data, uint8(part-c.parts.From)) }

func (c *candidate) cost(f *Fit, timing float32) float32 {
	if c.signed {
		return timing + f.Surprise + signatureCost
	}
	return timing + f.Surprise
}

// follow decides whether a frame is the next of the genuine stream, the true
// owner of the last one's turn, or an extra.
func (t *Tracker) follow(m *profile.Message, s *Stream, c *candidate) Role {
	for i := range m.Counters {
		c.counts[i] = uint8(m.Counters[i].Get(&c.Data))
	}
	s.Total++
	contested := s.Contradictions.within(t.Now, forgivenAfter) && s.Contradictions.At(t.Now, MessageFade) > Tolerated(m.Usual.Contradictions)+0.3
	// An attack may go on through a break, whose first frame is else taken on trust.
	c.signed = (contested || s.Epoch != t.Epoch && s.Strikes > forgedRepeats) && t.resemblesForgery(s, c)
	if s.Epoch != t.Epoch && !c.signed {
		return t.join(m, s, c)
	}
	s.hear(t.Now, c.gap)
	if (s.Period < s.Nominal || c.gap*4 <= s.Nominal*3) && s.Even >= EvenRun {
		t.changeRate(m, s, c, contested)
	}
	c.turn.Periods, c.turn.error = 1, t.Now-s.Trusted-s.Period
	if c.turn.delay = c.turn.error; max(c.turn.error, -c.turn.error) > s.OnBeat {
		s.place(&c.turn, m, t.Blur())
	}
	if calm := !contested && s.Pending == 0 && s.Period == s.Nominal && c.turn.Periods == 1 && c.turn.Early == 0; !calm || !t.glance(m, s, c) {
		t.compare(&c.fit, m, s, c, last)
	}
	cost := c.cost(&c.fit, c.turn.Cost)
	if cost > plainCost {
		if t.Now < s.Doubted && t.familiar(c) {
			return t.rejoin(m, s, c)
		}
		if t.reclaims(m, s, c, cost) {
			return t.trust(m, s, c, s.Extras.Count > Tolerated(m.Usual.Extras) && c.resemblesExtras(s))
		}
		if !t.takesTurn(s, c, cost, contested) {
			return t.reject(m, s, c)
		}
	}
	// Rejected frames that only filled turns which would else be empty show no second sender.
	if (int32(s.Pending) >= c.turn.Periods && s.inTurn(m, &c.turn) && t.contradicts(m, s, c)) || (s.Period < s.Nominal && t.zigzags(m, s, c)) {
		t.contest(m, s)
	}
	if s.Cost = cost; s.Pending > 0 && c.turn.Periods > 1 && contested {
		c.turn.delay = c.turn.error // the missed turns went to rejected frames, so none is still to come
	}
	if c.turn.error > 2*s.OnBeat && c.turn.error*5 > s.Period && m.Steady() && c.turn.Periods == 1 || c.turn.Periods == 2 && s.Pending == 1 {
		t.Late.Add(1, t.Now, BusFade)
	}
	s.advance(t.Now, &c.turn)
	return t.trust(m, s, c, s.Extras.Count > 0 && t.disputes(m, s, c, contested))
}

// join takes a message's first frame after a break on trust.
func (t *Tracker) join(m *profile.Message, s *Stream, c *candidate) Role {
	// What training proved is relied on from the first frame, since an attack may be under way already.
	if s.Epoch == 0 && m.WellKnown() {
		s.CountStreak = armingStreak
		if sum := m.Checksum; sum != nil && sum.Unsure&t.Profile.Parts[m.Parts.From+int32(sum.Word)].Changed == 0 {
			s.SumStreak = armingStreak
		}
	}
	s.Epoch, s.Pending, s.Cost, s.Unchanged = t.Epoch, 0, forgeryCost, 0
	s.start(m, t.Now)
	if s.Gap, s.Doubted = c.gap, 0; m.Steady() && t.novelBits(c) >= foreignBits {
		s.Doubted = t.Now + m.Period*3/2
	}
	t.restart(s, c)
	return t.publish(First, m, s, c)
}

// rejoin starts a stream again, and forgets what its false start showed.
func (t *Tracker) rejoin(m *profile.Message, s *Stream, c *candidate) Role {
	for i := c.parts.From; i < c.parts.To; i++ {
		t.Words[i].Changed = 0
	}
	c.fit = Fit{}
	return t.join(m, s, c)
}

// trust takes a frame into the genuine stream.
func (t *Tracker) trust(m *profile.Message, s *Stream, c *candidate, disputed bool) Role {
	s.note(&c.fit, m.WellKnown())
	role := Routine
	if disputed || c.dense || c.fit.Surprise > m.Usual.Surprise || c.fit.Count >= CountSkipped || c.fit.Sum == SumWrong || c.fit.Jump > 0 || s.Contradictions.Last == t.Now {
		role = Irregular
	}
	t.publish(role, m, s, c)
	if t.Step.Disputed = disputed; c.fit.Flips > 0 {
		s.Unchanged = 0
	} else {
		s.Unchanged = Increment(s.Unchanged)
	}
	t.remember(s, c)
	return role
}

// reclaims reports whether the frame fits the last turn better than the frame that took it, and if so hands it over.
func (t *Tracker) reclaims(m *profile.Message, s *Stream, c *candidate, nextCost float32) bool {
	const lead = 2
	if s.Cost <= lead || (t.Now-s.Trusted)*4 > s.Period*3 || t.Blur() > s.Period/2 {
		return false
	}
	turn := s.replace(t.Now - s.Trusted)
	var f Fit
	retry := *c
	retry.turn = turn
	t.compare(&f, m, s, &retry, before)
	cost := c.cost(&f, turn.Cost)
	if cost+lead >= s.Cost || cost >= nextCost {
		return false
	}
	// An event frame that came just before its turn says the same as this one.
	if (f.Surprise+1 < c.fit.Surprise || c.fit.Count == CountStuck) && s.inTurn(m, &turn) {
		t.contest(m, s)
	}
	t.noteExtra(m, s, s.Cost)
	c.fit, c.turn, s.Cost = f, turn, cost
	t.revoke(m, s)
	s.Revoked = min(s.Revoked+3, LongRun/2)
	s.advance(t.Now, &turn)
	return true
}

// takesTurn reports whether a costly frame is still likelier genuine than forged.
func (t *Tracker) takesTurn(s *Stream, c *candidate, cost float32, contested bool) bool {
	onTime := c.turn.Cost <= plainCost
	if onTime && s.Pending == 0 && !c.signed {
		return true // if it is forged, the genuine frame will reclaim the turn
	}
	if s.Alone >= 2 && t.Now-s.Trusted > s.Period*3/2 {
		return true // nobody else sends the ID
	}
	forgery := float32(forgeryCost)
	if contested {
		if forgery = contestedCost; !c.signed {
			forgery += unlikeRivalCost
		}
	}
	if s.Repeats >= 3 && !c.repeats(s) && !c.signed && c.turn.Cost < maxMistiming/2 {
		forgery *= 3
	}
	return cost < forgery
}
