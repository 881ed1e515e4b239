package track

import (
	"time"

	"github.com/canward/canward/internal/engine/profile"
)

// crowding is how a message's frames come while there are too many.
type crowding struct {
	Ahead   time.Duration // it grows while gaps are under three quarters of the period, and drains otherwise
	Beat    time.Duration // a time at which a frame was due, by the rhythm from before
	Pace    time.Duration // the recent mean gap
	Revoked uint8         // grows while turns have to be reclaimed, and shrinks with each frame
	Missed  time.Duration // how far from the beat the last frame was
}

// Outnumbered reports whether a message has for some time had far more frames than turns.
func (c *crowding) Outnumbered(m *profile.Message) bool { return c.Ahead > 3*m.Period }

// keepBeat reports whether the last frame was on the beat and this one is not.
func (c *crowding) keepBeat(now, period, onBeat time.Duration) (offbeat bool) {
	c.Beat += (now - c.Beat + period/2) / period * period
	missed := (now - c.Beat).Abs()
	if missed < min(onBeat, c.Missed) {
		c.Beat += (now - c.Beat) / 8 // clocks drift
	}
	offbeat, c.Missed = c.Missed < onBeat && missed > c.Missed+onBeat, missed
	return offbeat
}

// followCrowded is follow for a frame that comes early, or soon after others that did.
func (t *Tracker) followCrowded(m *profile.Message, s *Stream, c *candidate) Role {
	if s.Epoch != t.Epoch {
		s.Ahead = 0
		return t.follow(m, s, c)
	}
	if s.Ahead == 0 {
		s.crowding = crowding{Beat: s.Trusted - s.Error, Pace: m.Period * 2 / 5, Missed: m.Period}
		t.anchor(m)
	}
	s.Ahead = min(max(s.Ahead+m.Period*3/4-c.gap, 0), 4*m.Period)
	var senders Senders
	if m.Periodic && s.Ahead > m.Period*3/4 {
		senders = t.tellSenders(m, s, c)
	}
	if c.dense = s.Ahead > m.Period*3/2; !c.dense {
		return t.follow(m, s, c)
	}
	s.Pace += (c.gap - s.Pace) / 16
	role := t.follow(m, s, c)
	// Without extras, the frames only came in a heap.
	senders.Two = s.Extras.Count > 0 && t.Now-s.Extras.Last <= 2*m.Period && (senders.Flaps > 0 || s.Extras.Count >= Tolerated(m.Usual.Extras)+rivalExtras)
	senders.InTurns = s.Pace*5 > m.Period*2 // any faster, and some of the extras are forged whoever is trusted
	t.Step.Senders = senders
	if fastest := m.Fastest(); c.gap < fastest {
		t.Step.Surplus = 1 - float32(c.gap)/float32(fastest)
	}
	return role
}
