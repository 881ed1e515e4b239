package evidence

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/track"
)

// Bus is one analyzer's view of a bus: what the tracker knows, what the
// analyzers have told each other, and where its own findings go.
type Bus struct {
	*track.Tracker
	*Disturbance
	panel *Panel
	own   analyzers // its bit
	slots []int     // of its columns, in the panel's row
}

// Want asks for the steps of all frames that have some roles.
func (b *Bus) Want(roles track.Role) {
	for role := range b.panel.byRole {
		if roles>>role&1 != 0 {
			b.panel.byRole[role] |= b.own
		}
	}
}

// WantAll asks for every step of one message, routine ones too. Call it from Kind.New.
func (b *Bus) WantAll(message int) {
	b.panel.always[message] |= b.own
	b.panel.attention[message] |= b.own
}

// Attend is WantAll for a while.
func (b *Bus) Attend(message int32, on bool) {
	attention := &b.panel.attention[message]
	if *attention = *attention&^b.own | b.panel.always[message]; on {
		*attention |= b.own
	}
}

// WantToScreen asks that a Screener see the frames of one known message.
func (b *Bus) WantToScreen(message int) {
	b.panel.alwaysScreens[message] |= b.own
	b.panel.screens[message] |= b.own
}

// ScreenWhile is WantToScreen for a while.
func (b *Bus) ScreenWhile(message int32, on bool) {
	screens := &b.panel.screens[message]
	if *screens = *screens&^b.own | b.panel.alwaysScreens[message]; on {
		*screens |= b.own
	}
}

// RenameWhile says whether a Renamer has any ID to rename.
func (b *Bus) RenameWhile(on bool) { b.panel.renaming = on }

// Turn is every other tick. Costly jobs share out the two, so that no one frame waits for them all.
type Turn bool

// The turns.
const (
	EvenTicks Turn = false
	OddTicks  Turn = true
)

// Due reports whether a Ticker's job, last done at a time on the Busy clock, is to be done now. If so, it moves that time.
func (b *Bus) Due(last *time.Duration, every time.Duration, turn Turn) bool {
	late := b.Busy - *last - every
	if late < -TickEvery/2 || turn != b.panel.turn && late < TickEvery/2 {
		return false
	}
	*last = b.Busy
	return true
}

// Suspect has the classifier weigh the frame in hand.
func (b *Bus) Suspect() { b.panel.suspect() }

// Suspected reports whether some analyzer has called Suspect for the frame in hand.
func (b *Bus) Suspected() bool { return b.panel.Suspected }

// Set writes one of the analyzer's own columns, by its index in Kind.Columns, for a suspected frame.
func (b *Bus) Set(column int, value float32) { b.panel.Measures[b.slots[column]] = value }

// Certain says that an attack is beyond doubt, and the only question is whether the suspected frame is part of it.
func (b *Bus) Certain() { b.panel.Certain = true }

// Insist convicts the frame in hand, but leaves it to the classifier to say of what.
func (b *Bus) Insist() {
	b.Suspect()
	b.panel.Certain, b.panel.Insisted = true, true
}

// Guess is Insist, but only while the classifier blames no frame of the attack by itself.
func (b *Bus) Guess() {
	b.Suspect()
	b.panel.Certain, b.panel.Guessed = true, true
}

// Cite offers a finding as a reason, should the frame in hand be flagged.
func (b *Bus) Cite(finding Finding) { b.report(Report{Finding: finding, Effect: Cited}) }

// Convict flags the frame in hand, whatever a classifier might say.
func (b *Bus) Convict(class can.Class, finding Finding) {
	b.report(Report{Finding: finding, Effect: Convicted, Class: class})
}

// Raise opens or prolongs an alert that flags no data frame, such as of a silence. Repeat it for as long as the attack lasts.
func (b *Bus) Raise(class can.Class, finding Finding) {
	b.report(Report{Finding: finding, Effect: Raised, Class: class})
}

// Notice tells of something that is only new. It is said once for each ID, however often it is found.
func (b *Bus) Notice(news News, finding Finding) {
	b.report(Report{Finding: finding, Effect: Noticed, News: news})
}

// Show hands a reading to whoever draws charts, if anybody does.
func (b *Bus) Show(reading Reading) {
	if b.panel.OnReading != nil {
		reading.Time = b.Stamp
		b.panel.OnReading(reading)
	}
}

func (b *Bus) report(r Report) {
	if p := b.panel; !b.Learning && len(p.Reports) < cap(p.Reports) {
		r.Analyzer, r.Message = b.own.first(), b.Step.Index
		p.Reports = append(p.Reports, r)
	}
}

// Milliseconds is the unit of time in columns and facts.
func Milliseconds(d time.Duration) float32 { return float32(d) / float32(time.Millisecond) }

// ClassOfForgery returns the class of a forged frame that took the genuine stream's turn.
// It is a masquerade only if the genuine sender has fallen silent.
func (b *Bus) ClassOfForgery(step *track.Step) can.Class {
	switch {
	case b.Scattered():
		return can.Fuzzing
	case b.Contested(step.Stream):
		return can.Spoofing
	}
	return can.Masquerade
}

// Contested reports whether a stream has lately had extras that it went back on, or a great many.
func (b *Bus) Contested(s *track.Stream) bool {
	return b.Now-s.Extras.Last < track.Aftermath && (s.StrikesAt(b.Now) > 1 || s.Extras.Count > track.LongRun)
}
