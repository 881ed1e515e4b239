package track

import (
	"time"

	"github.com/canward/canward/internal/engine/profile"
)

const (
	// EvenRun equal intervals, after the first, show that one sender has changed its rate.
	EvenRun = 3
	// FloodInterval is the closest together that an ECU keeps up frames of one ID.
	FloodInterval = 2500 * time.Microsecond
	maxSlack      = 300 * time.Millisecond
	// However slow a message is, it may be sent about this often while something goes on.
	eventRate    = 18 * time.Millisecond
	maxMistiming = 24
)

// Rhythm is when a message's genuine frames come.
type Rhythm struct {
	Trusted time.Duration // when the last genuine frame came
	Seen    time.Duration // when any frame last came
	Gap     time.Duration // between the last two
	Period  time.Duration
	Nominal time.Duration // the profile's period
	// Slack is how late recent frames were. A busy bus or a logger delays frames
	// but never hastens them, so the next may be early by that much.
	Slack   time.Duration
	Error   time.Duration // of the last genuine frame's interval
	OnBeat  time.Duration // an error this small costs nothing
	Turns   int32         // periods between the last two genuine frames
	PerUnit float32       // one over the jitter
	Fresh   bool          // Gap spans a break
	Even    uint8         // equal gaps in a row
	Alone   uint8         // gaps in a row with no room for a second sender
}

// Turn is where a frame falls in a rhythm.
type Turn struct {
	Periods int32         // since the last genuine frame
	error   time.Duration // from the nearest turn
	delay   time.Duration // what it adds to the slack
	Early   time.Duration // beyond the slack
	Cost    float32
}

func jitterOf(m *profile.Message) time.Duration {
	return min(max(m.Jitter, m.Period/25, 150*time.Microsecond), m.Period/8)
}

// OnTime returns the intervals that cost a periodic message nothing.
func OnTime(m *profile.Message) (low, high time.Duration) {
	return m.Fastest() - 2*jitterOf(m), m.Period + 2*jitterOf(m)
}

func (r *Rhythm) start(m *profile.Message, now time.Duration) {
	jitter := jitterOf(m)
	*r = Rhythm{
		Trusted: now, Seen: now, Period: m.Period, Nominal: m.Period, Turns: 1, Fresh: true,
		Slack: min(m.Period/2, maxSlack/10), OnBeat: 2 * jitter, PerUnit: 1 / float32(jitter),
	}
	if m.Periodic && !m.Steady() {
		r.Slack = maxSlack // the first frame may be the first of a batch
	}
}

// keep sets the period that the stream keeps just now. A faster one is kept as much more exactly.
func (r *Rhythm) keep(m *profile.Message, period time.Duration) {
	jitter := min(jitterOf(m), max(period/8, m.Jitter))
	if r.Period, r.OnBeat, r.PerUnit = period, 2*jitter, 1/float32(jitter); period < r.Nominal && m.Steady() {
		r.Slack = min(r.Slack, period/4)
	}
}

func (r *Rhythm) hear(now, gap time.Duration) {
	even, alone := Increment(r.Even), Increment(r.Alone)
	if max(gap-r.Gap, r.Gap-gap)*4 > gap || r.Fresh && gap > 0 {
		even = 0
	}
	if gap*10 < r.Period*7 {
		alone = 0
	}
	r.Seen, r.Gap, r.Even, r.Alone, r.Fresh = now, gap, even, alone, false
}

// place finds the turn and the cost of a frame that is off the beat.
func (r *Rhythm) place(p *Turn, m *profile.Message, blur time.Duration) {
	if p.error > r.Period*3/4 {
		missed := (p.error + r.Period/4) / r.Period
		p.Periods, p.error, p.Cost = int32(min(missed+1, 1<<20)), p.error-missed*r.Period, 1
	}
	if m.Periodic {
		p.Cost += r.offBeat(p.error)
	} else {
		p.Cost = 0
	}
	if p.Early = max(0, -p.delay-r.Slack-blur); p.Early > 0 {
		z := float32(p.Early) * r.PerUnit
		p.Cost = min(p.Cost+float32(0.7*z*z), maxMistiming)
	}
}

// inTurn tells a frame of the cycle from one of an event, which may take the last event back and so seem to contradict it.
func (r *Rhythm) inTurn(m *profile.Message, p *Turn) bool {
	return m.Period < profile.SlowPeriod || !m.Steady() || p.error.Abs() <= max(r.OnBeat, r.Period/8)
}

// replace fits a frame into the turn that the last genuine frame took.
func (r *Rhythm) replace(since time.Duration) Turn {
	return Turn{Periods: r.Turns, error: r.Error + since, delay: since, Cost: r.offBeat(r.Error + since)}
}

// offBeat is cheap at any distance, since delays have a long tail.
func (r *Rhythm) offBeat(distance time.Duration) float32 {
	z := float32(distance) * r.PerUnit
	square := float32(z * z)
	return 3 * square / (square + 12)
}

func (r *Rhythm) advance(now time.Duration, p *Turn) {
	if p.Periods > 1 && r.Period > maxSlack {
		p.delay = p.error // no delay is that long, so a frame was lost
	}
	if p.delay > -r.Period/2 {
		r.Slack -= r.Slack / 4
	}
	r.Slack = min(max(r.Slack+p.delay, 0), maxSlack)
	r.Trusted, r.Error, r.Turns = now, p.error, p.Periods
}

// changeRate follows a sender whose frames come evenly at another period.
func (t *Tracker) changeRate(m *profile.Message, s *Stream, c *candidate, contested bool) {
	period := c.gap
	if period*4 > s.Nominal*3 {
		s.keep(m, s.Nominal)
		return
	}
	if contested || (period-s.Period).Abs()*4 < s.Period {
		return
	}
	// A rate that training did not show needs a sign that there is just one sender.
	known := m.Usual.Fastest > 0 && period*4 > m.Usual.Fastest*3
	believable := period > 2*FloodInterval && (period*12 > s.Nominal || period > eventRate) && (s.Nominal >= profile.SlowPeriod || s.CountStreak >= armingStreak)
	if !known && !believable && (!t.Learning || period < FloodInterval/2) {
		return
	}
	if s.keep(m, period); s.Pending > 0 {
		t.adoptRival(m, s, c.page)
		s.Trusted, s.Pending = t.Now-period, 0
	}
	if t.Learning && (m.Usual.Fastest == 0 || period < m.Usual.Fastest) {
		m.Usual.Fastest = period
	}
}
