package sender

import (
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// An ECU sends an event up to three times.
	cyclicBurst = 3
	// With this many strikes beyond what is suspect, the second sender keeps on.
	keepingOn = 3
	// A message that never had an extra does not get this many within a few seconds by accident.
	lastingExtras = 16
	// A key that is held down repeats its frame too, but not this fast for this long.
	heldInterval = 16 * time.Millisecond
	heldRepeats  = 48
	// A burst of reports is over sooner than this many frames that no ECU would keep up.
	floodFrames = 100
)

func (a *analyzer) observeExtra(step *track.Step) {
	m, s, f := step.Message, step.Stream, &step.Fit
	flooding := step.Interval < track.FloodInterval && s.Pending > 8
	if flooding && (m.Steady() || s.Pending > floodFrames) {
		a.NoteFlood()
	}
	beyond := a.Beyond(&m.Usual.ExtraSurprise, f.Surprise)
	if s.Extras.Count <= track.Tolerated(m.Usual.Extras) && beyond == 0 && a.contradictions(step) == 0 || a.excused(step) {
		return
	}
	hostile := a.hostile(step)
	if hostile || a.Scattered() && (!a.eventful(m) || m.Punctual() && a.Conflicts() > 1 || f.Surprise > track.WildSurprise) {
		a.describe(step, beyond)
		a.Set(extra, 1)
		a.Set(repeats, float32(min(s.Repeats, track.LongRun)))
		a.Set(miscounts, track.Truth(f.Count >= track.CountSkipped))
		a.Set(stuck, track.Truth(f.Count == track.CountStuck))
		a.Set(badChecksums, track.Truth(f.Sum == track.SumWrong))
	}
	if hostile && a.strikes(step) > keepingOn {
		// The second sender keeps on. An extra that bears its marks is its own.
		if a.Certain(); !step.Echo && step.Signed && step.NovelBits > 0 {
			a.Insist()
		}
	}
	// A forger just ahead of each turn leaves the genuine frames as the extras, and those look harmless one by one.
	if hostile && !step.Echo && m.WellKnown() && !a.eventful(m) && s.Extras.Count > lastingExtras {
		a.Guess()
	}
	if m.Punctual() && (f.Surprise > track.WildSurprise/2 && !a.eventful(m) || f.Surprise > 2*track.WildSurprise || a.contradictions(step) > 0.3 || s.Idle) {
		a.NoteConflict(step.Index)
	}
}

// excused reports whether an extra is the logger's or the bus's doing.
func (a *analyzer) excused(step *track.Step) bool {
	s := step.Stream
	doubled := s.Extras.Count < track.Tolerated(step.Message.Usual.Extras)+1.5 && step.Interval < track.DoubledWithin && step.Echo
	// Too little is known of a stream that has just started to judge one frame.
	justWoke := a.Awake() < 3*s.Period+100*time.Millisecond && s.Pending <= cyclicBurst && a.strikes(step) < 1
	return doubled || a.jittered(step) || justWoke
}

// jittered reports whether rough times or a flood may have put a frame out of turn. They add no frames.
func (a *analyzer) jittered(step *track.Step) bool {
	return (a.Unsteady() || a.Flooded()) && !step.Stream.Outnumbered(step.Message) && step.Fit.Surprise < leastSurprise
}

// eventful reports whether a message may well be sent on a change too. Training is too short to rule that out for a slow one.
func (a *analyzer) eventful(m *profile.Message) bool {
	return m.Sending() != profile.Cyclic || m.Period >= profile.SlowPeriod
}

// hostile reports whether anything but its being new speaks against an extra. One frame alone never does.
func (a *analyzer) hostile(step *track.Step) bool {
	m, s, f := step.Message, step.Stream, &step.Fit
	surplus := s.Extras.Count - track.Tolerated(m.Usual.Extras)
	broken := f.Count == track.CountStuck || f.Sum == track.SumWrong
	// A page that training did not show says nothing of the others.
	newPage := step.Page < 0 && evidence.Noise(step.Frame) < 0.5
	switch {
	case broken && m.Punctual() && surplus > cyclicBurst || s.Repeats >= heldRepeats && step.Interval < heldInterval && surplus > 0:
		return true
	case !m.Punctual():
		// It has no turns to be out of, and its frames never did agree with each other.
		return s.Repeats > cyclicBurst && a.strikes(step) > keepingOn || random(step) && surplus > cyclicBurst
	case newPage:
		return false
	case a.strikes(step) >= 1:
		// A value that dithers is sent on each change, and the frames in turn may then catch it at either.
		dithers := a.eventful(m) && !step.Echo && step.NovelBits == 0 && f.Surprise < 2*track.FlagCost
		return !dithers || a.strikes(step) > 2*keepingOn
	case a.eventful(m):
		// A change of state may look random, but its frames go on counting.
		return random(step) && !counted(f) && surplus > cyclicBurst-1.5
	}
	return surplus > cyclicBurst-0.5
}

// random reports whether the recent extras of an ID, and this one, look like random bytes.
func random(step *track.Step) bool {
	return step.Stream.RivalSurprise > 2*track.WildSurprise && step.Fit.Surprise > 2*track.WildSurprise && evidence.Noise(step.Frame) >= 0.5
}

// strikes returns how many times in a row the genuine stream has gone back on an extra, beyond
// what can be put down to chance. The less training showed, and the messier it was, the more that is.
func (a *analyzer) strikes(step *track.Step) float32 {
	m := step.Message
	// Fuzzing leaves strikes on every ID, which say nothing once it is over.
	if end := a.FloodedUntil - track.BusFade; end > 0 && step.Stream.Contradictions.Last < end+2*m.Period && a.Now > end+evidence.TickEvery && !a.Scattered() {
		return 0
	}
	chance := track.Tolerated(m.Usual.Contradictions)
	// A forger comes again with what the message never carried.
	if m.Sending() != profile.Cyclic || a.eventful(m) && (!m.WellKnown() || step.Role == track.Extra && !step.LikeRival && step.Fit.Surprise < track.WildSurprise) {
		chance++
	}
	if m.Usual.Contradictions > 0 {
		return a.contradictions(step) - 1
	}
	return float32(step.Stream.StrikesAt(a.Now)) - chance
}

// contradictions returns how many more extras the genuine stream has lately gone back on than it did in training.
func (a *analyzer) contradictions(step *track.Step) float32 {
	return max(0, step.Stream.Contradictions.At(a.Now, track.MessageFade)-track.Tolerated(step.Message.Usual.Contradictions))
}
