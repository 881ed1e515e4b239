// Package silence looks for periodic messages that stop while the rest of the bus goes on.
//
// A silence is an attack if the message's own ECU goes on sending others, or if a whole
// ECU stops while the vehicle moves. An ECU that pauses, or rests while the vehicle does, is news.
package silence

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of silence.
var Kind = evidence.Kind{Name: "silence", New: func(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.First)
	a := &analyzer{Bus: bus, absences: make([]absence, len(bus.Streams))}
	ecus := uint16(0)
	for i := range bus.Profile.Messages {
		if m := &bus.Profile.Messages[i]; m.Regular() && !m.Bursty {
			a.watched = append(a.watched, watched{int32(i), lateAfter(m)})
			ecus = max(ecus, m.ECU)
		}
	}
	a.ecuHeard = make([]time.Duration, int(ecus)+1)
	return a
}}

const (
	// A message is missing after this many periods, and this long.
	silentPeriods = 8
	leastSilence  = 500 * time.Millisecond
	// Switching the ignition off silences ECUs one after another, so a silence must stay alone for a while: longer at rest.
	confirmAfter, confirmAtRest = 1500 * time.Millisecond, 8 * time.Second
	// A whole ECU may pause for this long, moving or not.
	ecuPause = 2 * time.Second
	// ECUs wake one after another too.
	bootTime = 3 * time.Second
	// A longer break may have been the vehicle's sleep, and not the logger's pause.
	shortBreak = 2 * time.Second
	// More messages than this that stop in a standing vehicle are a change of its state.
	loneMessages = 2
	// The silence of a message that training heard for less than this supports no alert, unless the vehicle moves.
	leastKnown = 20 * time.Second
	// It takes this long to show that a message is there on every drive.
	alwaysKnown = 55 * time.Second
	// The silence of one this slow supports none either: it reports on some function for as long as that is on.
	statusPeriod = 900 * time.Millisecond
	// A shorter rest is not worth a notice.
	noticeAfter = 10 * time.Second
)

// What a finding is of.
const (
	suppression = iota
	rest
)

type watched struct {
	index int32
	late  time.Duration
}

// absence is what is known of a message that may be away. Its times are on the Busy clock.
type absence struct {
	Excused    time.Duration // its silence counts from here at the earliest
	Began      time.Duration // its last frame, or the excuse, as of the last tick
	Alone      time.Duration // since when nothing has explained it, or zero
	Latecomer  time.Duration // until when it may leave again, having been away for long with no alert
	Away       bool
	Unheard    bool // or next to it, since the bus woke or the vehicle changed its state
	Suppressed bool
}

type analyzer struct {
	*evidence.Bus
	watched  []watched
	absences []absence       // by message
	ecuHeard []time.Duration // scratch: each ECU's last frame
	woke     time.Duration   // on the Busy clock
}

func (a *analyzer) State() []any { return []any{a.absences, &a.woke} }

func lateAfter(m *profile.Message) time.Duration { return 3*m.Period + evidence.TickEvery }

// patience is longer for a message that missed turns in training.
func patience(m *profile.Message) time.Duration {
	return max(leastSilence, time.Duration(float32(m.Period)*max(silentPeriods, 3*m.Usual.Silence)))
}

// Resume lets a silence run on through a short break, since a logger's pause is no excuse for it.
func (a *analyzer) Resume() {
	if a.Paused <= shortBreak {
		// A full buffer may happen to drop every frame of one ID.
		for _, w := range a.watched {
			if s := &a.absences[w.index]; a.Lossy && !s.Suppressed {
				*s = absence{Excused: a.Busy, Unheard: s.Unheard}
			}
		}
		return
	}
	// A clock may restart at any time, so what had stopped alone by then stays under suspicion.
	alone := a.Overdue <= loneMessages && !a.AtRest
	a.woke, a.Overdue = a.Busy, 0
	for _, w := range a.watched {
		if s := &a.absences[w.index]; !s.Suppressed && (s.Alone == 0 || !alone) {
			*s = absence{Excused: a.Busy, Unheard: true}
		}
	}
}

// Observe takes a message's first frame after a break, and the one that ends an absence.
func (a *analyzer) Observe(step *track.Step) {
	if step.Role&(track.Genuine|track.Extra|track.Vouched) == 0 {
		return
	}
	m, s := step.Message, &a.absences[step.Index]
	if m.Periodic && !m.Usual.Pauses && s.Unheard && a.Busy-a.woke > 2*m.Period+track.MinPause {
		a.NoteWaking(step.Index)
	}
	if length := a.Busy - s.Began; a.Learning && s.Away && !s.Unheard && length < max(ecuPause, silentPeriods*m.Period) && a.Overdue <= loneMessages {
		m.Usual.Silence = max(m.Usual.Silence, float32(length)/float32(m.Period))
	}
	// It came back before its silence was confirmed, which no ignition explains.
	// A logger that batches gives all ECUs its own clock, so this one may have paused as a whole.
	if s.Away && !s.Unheard && s.Alone > 0 && !a.AtRest && !m.Usual.Pauses && (a.Blur() < m.Period/4 || a.Busy-s.Began > ecuPause) {
		a.suppress(step.Index)
	} else if s.Suppressed {
		a.raise(step.Index)
	}
	late := s.Away && !s.Suppressed && a.Busy-s.Began > bootTime+patience(m)
	if *s = (absence{Excused: a.Busy, Latecomer: s.Latecomer}); late {
		s.Latecomer = a.Busy + leastKnown
	}
	a.Attend(step.Index, false)
}

func (a *analyzer) Tick() {
	starved, away := a.starved(), 0
	a.Overdue = 0
	for _, w := range a.watched {
		heard := a.Streams[w.index].Heard
		if a.Busy-heard <= w.late {
			continue
		}
		s := &a.absences[w.index]
		if starved && !s.Away {
			s.Excused = a.Busy // a flood silences others, and has an alert of its own
		}
		if since := max(heard, s.Excused); a.Busy-since > w.late {
			if !s.Away {
				s.Away, s.Began, s.Unheard = true, since, s.Unheard || since < s.Latecomer || a.Streams[w.index].Total < silentPeriods
				a.Attend(w.index, true)
			}
			if !a.Profile.Messages[w.index].Usual.Pauses {
				away++
			}
			if !s.Unheard && a.Busy-s.Began < w.late+confirmAfter {
				a.Overdue++
			}
		}
	}
	if away > 0 {
		a.judge(away, false)
	}
}

// starved reports whether a flood is keeping messages off the bus. One that lets all but a few through excuses none.
func (a *analyzer) starved() bool {
	if !a.Flooded() {
		return false
	}
	late := 0
	for _, w := range a.watched {
		if stream := &a.Streams[w.index]; stream.Total > 0 && a.Busy-stream.Heard > w.late {
			late++
		}
	}
	return late > loneMessages || a.Learning
}

// End raises the silences that the traffic ended in before they were confirmed.
func (a *analyzer) End() {
	away := 0
	for _, w := range a.watched {
		if a.absences[w.index].Away && !a.Profile.Messages[w.index].Usual.Pauses {
			away++
		}
	}
	a.judge(away, true)
}

func (a *analyzer) judge(away int, over bool) {
	clear(a.ecuHeard)
	stopped := 0
	for _, w := range a.watched {
		m, s := &a.Profile.Messages[w.index], &a.absences[w.index]
		if !s.Away && !s.Unheard {
			a.ecuHeard[m.ECU] = max(a.ecuHeard[m.ECU], a.Streams[w.index].Heard)
		} else if !s.Unheard && !m.Usual.Pauses {
			stopped++
		}
	}
	for _, w := range a.watched {
		m, s := &a.Profile.Messages[w.index], &a.absences[w.index]
		switch length := a.Busy - s.Began; {
		case !s.Away || m.Usual.Pauses || length <= patience(m):
		case s.Suppressed:
			a.raise(w.index)
		case !a.unexplained(m, s, away, stopped):
			if s.Alone > 0 || length > noticeAfter+patience(m) {
				s.Unheard = s.Unheard || stopped > loneMessages
			}
			if s.Alone = 0; a.Learning && length > ecuPause+patience(m) {
				m.Usual.Rests = true
			} else if !m.Usual.Rests && length > noticeAfter+patience(m) && length < noticeAfter+patience(m)+time.Second {
				a.Notice(evidence.Resting, evidence.Finding{Code: rest, Key: m.Key, HasKey: true, Since: length})
			}
		case s.Alone == 0:
			s.Alone = a.Busy
		case a.Busy-s.Alone > a.confirmingTime(s) || over && (!s.Unheard && !a.AtRest || a.Learning):
			a.suppress(w.index)
		}
	}
}

// unexplained reports whether no pause, rest or change of state accounts for a silence.
func (a *analyzer) unexplained(m *profile.Message, s *absence, away, stopped int) bool {
	if s.Unheard && away > loneMessages {
		return false
	}
	ecuGoesOn := m.ECU != 0 && a.ecuHeard[m.ECU] > s.Began+patience(m)/2
	known := time.Duration(m.Frames)*m.Period >= leastKnown && m.Period < statusPeriod || a.Learning
	switch {
	case a.starved() || a.Changes() >= a.Crowd():
		return false
	case s.Unheard:
		// An ECU that was never heard may be switched off or not fitted, and a slow message may be for a mode that a standing vehicle is not in.
		always := time.Duration(m.Frames)*m.Period >= alwaysKnown && a.Profile.Constant(m) && (a.Moving || m.Period < 2*profile.SlowPeriod)
		known = known && (always || a.Learning)
		return known && (ecuGoesOn && !a.AtRest || a.Moving && away == 1) && (a.Moving || a.Busy-a.woke > bootTime)
	case stopped*3 > len(a.watched) && stopped > loneMessages:
		return false // the vehicle has lost its power
	case a.Moving:
		return ecuGoesOn || a.Busy-s.Began > ecuPause
	case a.AtRest:
		return known && ecuGoesOn && stopped == 1
	}
	return known && ecuGoesOn && stopped <= loneMessages
}

func (a *analyzer) confirmingTime(s *absence) time.Duration {
	switch {
	case a.Moving && !s.Unheard:
		return 0
	case a.AtRest:
		return confirmAtRest
	}
	return confirmAfter
}

func (a *analyzer) suppress(index int32) {
	if a.Learning {
		a.Profile.Messages[index].Usual.Pauses = true
		return
	}
	a.absences[index].Suppressed = true
	a.raise(index)
}

func (a *analyzer) raise(index int32) {
	m, s := &a.Profile.Messages[index], &a.absences[index]
	a.Raise(can.Suppression, evidence.Finding{Code: suppression, Key: m.Key, HasKey: true, Since: a.Busy - s.Began, Expected: float64(m.Period), High: float64(evidence.Milliseconds(patience(m)))})
}
