// Package rate counts each message's frames against its turns, which no logger's jitter can
// upset, and reads their payloads in order without asking which the tracker trusts.
//
// Too many frames are news if one sender has sped up, and an attack if there are signs of two.
package rate

import (
	"fmt"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of too many frames on one ID.
var Kind = evidence.Kind{Name: "rate", New: func(bus *evidence.Bus) evidence.Analyzer {
	a := &analyzer{Bus: bus, tallies: make([]tally, len(bus.Streams)), surges: make([]surge, len(bus.Streams))}
	for i := range bus.Profile.Messages {
		if m := &bus.Profile.Messages[i]; m.Periodic {
			if a.watched = append(a.watched, int32(i)); bus.Learning {
				bus.WantAll(i)
			}
		}
	}
	return a
}}

const (
	countEvery = 2 * evidence.TickEvery
	// A rate this much over the period's adds nothing, so that a sloppy clock does not add up.
	rateSpare = 1.15
	// Jitter gives up to this many frames too many.
	leastExcess = 3
	maxExcess   = 256
	// This many signs of a second sender prove one, among as many frames too many.
	provingSigns = 10
	// Fewer frames too many in a second are left to the evidence of single extras.
	sustainedRate = 5
	// A new rate is worth a notice once it has brought this many frames.
	noticedExcess = 30
)

// What a finding is of.
const (
	tooMany = iota
	spedUp
)

// tally counts a message's frames against its turns.
type tally struct {
	Excess  float32 // frames beyond them
	Counted uint32  // the stream's Total when that was last brought up to date
	Surging bool
	At      time.Duration
}

// surge is a message's frames since they began to be too many, genuine or not.
type surge struct {
	order
	Began, Last time.Duration
	Changed     time.Duration // when a frame last told something new
	Broken      time.Duration // until when a run that a frame on the old beat broke is in doubt
	OnBeat      bool          // the last frame came on that beat
	Frames      uint32
	Pace        time.Duration // the recent mean gap
	Signs       float32
}

type analyzer struct {
	*evidence.Bus
	watched []int32
	tallies []tally // by message
	surges  []surge
	counted time.Duration // on the Busy clock
}

func (a *analyzer) State() []any { return []any{a.tallies, a.surges, &a.counted} }

func (a *analyzer) Tick() {
	if !a.Due(&a.counted, countEvery, evidence.OddTicks) {
		return
	}
	for _, index := range a.watched {
		t := &a.tallies[index]
		if excess := a.count(index); !t.Surging && excess >= leastExcess {
			t.Surging, a.surges[index] = true, surge{Began: a.Now, Changed: a.Now, Pace: a.Profile.Messages[index].Period * 2 / 3}
			a.Attend(index, true)
		} else if t.Surging && excess < 1 {
			t.Surging = false
			a.Attend(index, false)
		}
	}
}

// count brings a message's excess up to date. A heap of frames after a stall is none.
func (a *analyzer) count(index int32) float32 {
	t, total := &a.tallies[index], a.Streams[index].Total
	m := &a.Profile.Messages[index]
	period := m.Period
	if a.Streams[index].Period < period {
		period = m.Fastest()
	}
	frames, turns := float32(total-t.Counted), float32(rateSpare*float32(a.Now-t.At))/float32(period)
	if a.Blur() > max(track.LongBlur, 2*period) {
		frames = min(frames, turns)
	}
	t.Excess, t.Counted, t.At = min(max(t.Excess+frames-turns, 0), maxExcess), total, a.Now
	return t.Excess
}

// Resume leaves a break out of the turns, so that it neither excuses nor accuses.
func (a *analyzer) Resume() {
	for _, index := range a.watched {
		a.tallies[index].At = a.Now
	}
}

func (a *analyzer) Observe(step *track.Step) {
	if step.Role&(track.Genuine|track.Extra) == 0 {
		return
	}
	m, t, s := step.Message, &a.tallies[step.Index], &a.surges[step.Index]
	place := s.take(a.Profile, step)
	if a.Learning {
		m.Usual.Ordered, m.Usual.Returned = m.Usual.Ordered+1, m.Usual.Returned+int64(track.Truth(place.returns))
	}
	if !t.Surging {
		return
	}
	if s.Same == 0 {
		s.Changed = a.Now
	}
	s.Last, s.Frames, s.Pace = a.Now, s.Frames+1, s.Pace+(min(step.Interval, 4*m.Fastest()+track.LongBlur)-s.Pace)/16
	// Once the frames are back in their turns, it is soon forgotten.
	if a.count(step.Index); s.Pace*5 > m.Period*4 {
		t.Excess -= float32(t.Excess / 16)
	}
	beyond := a.Beyond(&m.Usual.Excess, t.Excess)
	if s.sustained(m) {
		s.Signs += a.weigh(step, s, &place, beyond > leastExcess)
	} else {
		s.Signs--
	}
	s.Signs, s.OnBeat = min(max(s.Signs, 0), maxExcess), step.Stream.Missed < m.Period/50+2*m.Jitter
	switch {
	case a.Beyond(&m.Usual.Signs, s.Signs) >= provingSigns && t.Excess >= min(track.Margin*m.Usual.Excess, 3*provingSigns)+provingSigns:
		if s.Signs = min(s.Signs, float32(track.Margin*m.Usual.Signs)+2*provingSigns); s.sustained(m) {
			a.blame(step, &place, t.Excess)
		}
	case beyond > noticedExcess && s.Signs == 0:
		a.Notice(evidence.NewRate, evidence.Finding{Code: spedUp, Key: m.Key, HasKey: true, Value: float64(s.meanGap()), Expected: float64(m.Period)})
	}
}

func (s *surge) meanGap() time.Duration {
	return (s.Last - s.Began) / time.Duration(max(s.Frames, 1))
}

// sustained reports whether the frames just now come sustainedRate a second too many.
func (s *surge) sustained(m *profile.Message) bool {
	return float32(m.Period-s.Pace)*float32(time.Second) >= sustainedRate*float32(m.Period)*float32(s.Pace) && s.Pace*20 < m.Period*17
}

// blame picks the frames of the second sender, given that there is one.
func (a *analyzer) blame(step *track.Step, p *place, excess float32) {
	extra, sorted := step.Role == track.Extra, step.Stream.Extras.Count*2 >= excess
	switch {
	case extra && (!a.Suspected() || !step.Senders.InTurns || step.Echo), p.random && p.stranger:
		a.Insist()
	case extra || !sorted && p.stranger:
		// The classifier is the better judge of which of two senders in turn is the forger, where it has an opinion.
		a.Guess()
	default:
		return
	}
	a.Cite(evidence.Finding{Code: tooMany})
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	period, pace := time.Duration(x.Expected), time.Duration(x.Value)
	if x.Code == spedUp {
		return evidence.Fact{Alone: true, Text: fmt.Sprintf("%s came faster than in training, the first about every %s where it was every %s; to learn that, record what the vehicle did then",
			x.List(), evidence.Span(pace), evidence.Span(period))}
	}
	return x.Pace()
}
