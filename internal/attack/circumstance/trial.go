package circumstance

import (
	"errors"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/profile"
)

// trial is a log with one attack to catch. The frames that give it away are labelled can.Attack.
type trial struct {
	*attack
	frames   []can.Frame
	key      can.Key // if it is on a single ID
	spans    []span  // what the log has of the attack's time, on the log's clock
	twoBuses bool
}

type span struct{ from, to int64 }

// trial returns the attack alone, in the memory of some frames that are no longer needed.
func (a *attack) trial(spare []can.Frame) *trial {
	return &trial{attack: a, frames: append(spare[:0], a.traffic...), key: a.target, spans: []span{{a.from, a.to}}}
}

func (t *trial) drop(lost func(*can.Frame) bool) {
	kept := t.frames[:0]
	for i := range t.frames {
		if !lost(&t.frames[i]) {
			kept = append(kept, t.frames[i])
		}
	}
	t.frames = kept
}

func (t *trial) cut(from, to int64) {
	t.drop(func(f *can.Frame) bool { return f.Time >= from && f.Time < to })
	t.spans = []span{{t.from, min(t.to, from)}, {max(t.from, to), t.to}}
}

// shift moves the clock at the first frame from a time on.
func (t *trial) shift(at int64, by time.Duration) {
	moved := false
	for i := range t.frames {
		if moved = moved || t.frames[i].Time >= at; moved {
			t.frames[i].Time += int64(by)
		}
	}
	t.spans = []span{{t.from, min(t.to, at)}, {max(t.from, at) + int64(by), t.to + int64(by)}}
}

// shows reports whether the log still has anything of the attack. A silence outlasts every circumstance.
func (t *trial) shows() bool {
	return t.silence || slices.ContainsFunc(t.frames, func(f can.Frame) bool { return f.Label == can.Attack })
}

// Outcome is what the detector made of a log.
type Outcome struct {
	// Caught says that an alert overlaps the attack and names its ID. For an attack on many IDs, one of its frames is flagged instead.
	Caught  bool
	Alerts  []detect.Alert
	Notices []detect.Notice
}

func (t *trial) check(m *model.Model) (o Outcome, err error) {
	if t.twoBuses {
		m = WithTwinBus(m)
	}
	d, err := detect.New(m, detect.Options{
		OnAlert: func(a detect.Alert) {
			if !a.Open {
				o.Alerts = append(o.Alerts, a)
			}
		},
		OnNotice: func(n detect.Notice) { o.Notices = append(o.Notices, n) },
	})
	if err != nil {
		return o, err
	}
	flagged, verdicts := false, make([]detect.Verdict, len(t.frames))
	if err := d.Check(t.frames, verdicts); err != nil && !errors.Is(err, detect.ErrUnchecked) {
		return o, err
	}
	_ = d.Finish() // to leave an attack unchecked is to miss it, and a notice tells of that
	for i, verdict := range verdicts {
		flagged = flagged || verdict.Class != can.Normal && t.frames[i].Label == can.Attack
	}
	o.Caught = slices.ContainsFunc(o.Alerts, func(a detect.Alert) bool {
		overlaps := slices.ContainsFunc(t.spans, func(s span) bool { return s.from < s.to && a.Start <= s.to && a.End >= s.from })
		return overlaps && (t.single && slices.Contains(a.IDs, t.key) || !t.single && flagged)
	})
	return o, nil
}

// WithTwinBus returns a model with a second bus, named twin, that is just like its first.
func WithTwinBus(m *model.Model) *model.Model {
	both, twin := *m, *m.Profile.Buses[0]
	twin.Name = "twin"
	both.Profile = &profile.Profile{Buses: []*profile.Bus{m.Profile.Buses[0], &twin}}
	return &both
}
