package rate

import (
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// No ECU repeats an event more often than this, nor for longer than that.
	eventInterval, staleTime = 16 * time.Millisecond, time.Second
	// A message that is slower than this is mostly sent on a change too.
	cyclicPeriod = 120 * time.Millisecond
	// A logger's heaps and losses make a message this much faster only for a moment.
	farTooFast, lastingTime = 1.45, 1500 * time.Millisecond
	// A value that is taken back once in each of several slow periods is worth more: no event keeps such time.
	slowFlap = 3
	// A frame that is no sign takes at least this much from the signs.
	innocence = 0.15
	// A second sender makes this share more of the payloads go back.
	rivalReturns = 0.25
)

// weigh returns how much a frame, among too many, adds to the signs of a second sender.
func (a *analyzer) weigh(step *track.Step, s *surge, p *place, unheardOf bool) float32 {
	m, fast := step.Message, step.Message.Period < profile.SlowPeriod
	chance := m.Usual.ReturnShare()
	switch {
	case p.random:
		return 1
	case step.Page < 0:
		return -innocence
	case m.Bursty:
		// Bursts carry one report after another, and never the same again and again.
		return float32(2*track.Truth(s.Same > 0 && unheardOf && s.Pace*4 < m.Period && s.Pace < profile.SlowPeriod)) - 1
	case p.resumes && s.OnBeat && m.Steady():
		// One sender says the same in its turn as between them.
		s.Broken = a.Now + m.Period*3/2
		return provingSigns * (0.6 + float32(0.6*track.Truth(p.novel)))
	case step.Senders.Flaps > 0 && p.returns && m.Period > cyclicPeriod:
		return slowFlap
	case p.miscounts, step.Senders.Flaps > 0 && p.returns, unheardOf && a.noOwnRate(step, s):
		return 1
	case (step.Senders.Flaps > 0 || a.Now < s.Broken) && s.Same > 0:
		return 0 // a fast forger says the same until the next genuine frame
	case p.counts || step.Stream.Even >= 2*track.EvenRun:
		return -innocence // one sender, whose noise may well go back and forth
	case p.returns && (fast && m.Steady() || p.far && m.Period <= cyclicPeriod || step.Stream.StrikesAt(a.Now) > 2):
		// One takes the other's value back. So does a blinker, but the frames in turn then agree with the events.
		return 1.5 * rivalReturns / (rivalReturns + float32(2*chance))
	}
	return -max(innocence, rivalReturns/max(1-chance, rivalReturns))
}

// noOwnRate reports whether frames come as the message's own sender would not send them, whatever they carry.
func (a *analyzer) noOwnRate(step *track.Step, s *surge) bool {
	m, fast := step.Message, step.Message.Period < profile.SlowPeriod
	even, stale := step.Stream.Even >= track.EvenRun, a.Now-s.Changed >= staleTime
	switch {
	case !even && fast && m.Steady() && m.WellKnown() && m.Usual.Excess == 0 && m.Usual.Fastest == 0:
		return true // a fast message that never left its beat is not sent on a change
	case stale && s.Pace*4 < m.Fastest() && (s.Pace < 2*track.FloodInterval || !fast && s.Pace < eventInterval):
		return true
	case even:
		return false // one sender that speeds up keeps an even pace
	case stale && m.Steady() && step.Role == track.Extra:
		return true // or else has something new to say
	case !fast || !s.lasting(m, a.Now) || !m.WellKnown() || !a.Profile.Constant(m):
		return false
	}
	// An ECU changes the rates of its messages together, and a logger that loses fewer frames those of all.
	return !slices.ContainsFunc(a.watched, func(index int32) bool {
		other := &a.surges[index]
		return index != step.Index && a.tallies[index].Surging && (other.Began-s.Began).Abs() < lastingTime && other.lasting(&a.Profile.Messages[index], a.Now+lastingTime/2)
	})
}

func (s *surge) lasting(m *profile.Message, now time.Duration) bool {
	return now-s.Began >= lastingTime && float32(s.meanGap())*farTooFast <= float32(m.Period)
}
