package detect

import (
	"math"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/recognise"
)

const (
	// AlertHold is how long nothing must be flagged for an attack to be over.
	AlertHold = int64(2 * time.Second)
	// A frame that is older than an alert's last by more than this follows a clock restart.
	restartStep = int64(time.Second / 4)
	// A few frames in, the evidence is clearer than at the first.
	exhibitFrames = 6
	exhibitFacts  = 4
)

// tally gathers what one alert will say.
type tally struct {
	Active     bool
	Convicted  bool  // by evidence that needs no classifier
	Number     int64 // zero until it has been reported
	Start, End int64
	Sure       int64 // when a frame last scored enough to open an alert
	Judged     int64 // when the classifier last flagged one by itself
	Frames     int64
	Score      float32
	Classes    [can.ClassCount]int64
	Suspects   suspects
	Exhibit    exhibit
	Remarks    remarks
}

// exhibit is the frame that a reason describes: an early one of the most affected ID.
type exhibit struct {
	Frame        can.Frame
	Reports      [exhibitFacts]evidence.Report
	ReportCount  uint8
	Frames       int64  // flagged, of this ID
	First, Last  int64  // when
	Before, Upto uint32 // the ID's count of frames at those times
}

// tallyFor gives injections on one bus one alert, since they are hard to tell
// apart. Each other class that convicts has its own.
func (w *watch) tallyFor(class can.Class, convicted bool) *tally {
	if !convicted || class < can.Masquerade || class == can.Attack {
		return w.injections()
	}
	return &w.tallies[int(class)%can.ClassCount]
}

func (w *watch) injections() *tally { return &w.tallies[0] }

func (t *tally) class() can.Class {
	return can.Class(slices.Index(t.Classes[:], slices.Max(t.Classes[:])))
}

func (d *Detector) take(e *event, frame *can.Frame, verdict *Verdict, now int64) {
	w, reports := e.watch, d.reports[e.from:e.to]
	if e.convicted != can.Normal {
		*verdict = Verdict{Class: e.convicted, Score: 1}
	}
	broken := w.rules != nil && d.applyRules(e, frame, verdict, now)
	if verdict.Class != can.Normal {
		t := w.tallyFor(verdict.Class, !e.weighed)
		d.extend(w, t, *verdict, e.inTurn && e.weighed, now)
		if t.Convicted = t.Convicted || e.certain || !e.weighed; e.weighed && !e.insisted {
			t.Judged = now
		}
		w.blame(t, frame, e.heard, reports, now)
		d.announce(w, t)
	} else if broken {
		*verdict = Verdict{Class: can.Rule, Score: 1}
	}
	d.takeFrameless(w, frame.Bus, reports, now)
}

// takeFrameless takes the findings that flag no data frame.
func (d *Detector) takeFrameless(w *watch, bus uint8, reports []evidence.Report, now int64) {
	for i := range reports {
		report := &reports[i]
		if report.Effect != evidence.Raised && report.Effect != evidence.Noticed {
			continue
		}
		d.subject = can.Frame{Time: now, Bus: bus, ID: report.Key.ID()}
		if report.Key.Extended() {
			d.subject.Flags = can.Extended
		}
		if report.Effect == evidence.Noticed {
			d.noteNews(w, report, &d.subject)
		} else if w.rules == nil || !w.rules.ExceptsAlert(&d.subject, report.HasKey, report.Class) {
			d.raise(w, report, &d.subject)
		}
	}
}

// takeLastWords takes what the analyzers were still waiting to be sure of.
func (d *Detector) takeLastWords(w *watch) {
	if w.End(); w.Standing != recognise.Refused && !d.model.Features.Untimed {
		d.takeFrameless(w, uint8(max(slices.Index(d.routes, w), 0)), w.Reports, w.Stamp)
	}
}

func (d *Detector) raise(w *watch, report *evidence.Report, subject *can.Frame) {
	t := w.tallyFor(report.Class, true)
	// Flagged frames give an injection its class, its end and its IDs.
	if t == w.injections() && t.Frames > 0 && subject.Time-t.End < ongoingTime/2 {
		t.Convicted = true
		return
	}
	d.extend(w, t, Verdict{Class: report.Class, Score: 1}, false, subject.Time)
	t.Convicted, t.Start, t.Frames = true, min(t.Start, subject.Time-int64(report.Since)), t.Frames+int64(report.Count)
	if report.HasKey {
		t.Suspects.add(subject.Key(), nil)
	}
	if x := &t.Exhibit; report.Topic != 0 {
		t.Remarks.add(subject, report)
	} else if x.ReportCount == 0 {
		x.Frame, x.Reports[0], x.ReportCount = *subject, *report, 1
	}
	d.announce(w, t)
}

func (d *Detector) extend(w *watch, t *tally, verdict Verdict, inTurn bool, now int64) {
	if d.settledFrom = max(d.settledFrom, now-restartStep); !t.Active {
		*t = tally{Active: true, Start: now, End: now, Judged: now - ongoingTime}
		d.Open, d.settledUntil = d.Open+1, math.MinInt64
		if t == w.injections() {
			clear(w.census[:])
		}
	}
	t.Start, t.End, t.Score = min(t.Start, now), max(t.End, now), max(t.Score, verdict.Score)
	if t.Classes[verdict.Class]++; verdict.Score > d.opening && !inTurn {
		t.Sure = now
	}
}

func (w *watch) blame(t *tally, frame *can.Frame, heard uint32, reports []evidence.Report, now int64) {
	var all *census
	if t.Frames++; t == w.injections() {
		all = &w.census
	}
	for i := range reports {
		if reports[i].Effect != evidence.Convicted {
			continue
		}
		if t.Start = min(t.Start, now-int64(reports[i].Since)); reports[i].Topic != 0 {
			t.Remarks.add(frame, &reports[i])
		}
	}
	key, x := frame.Key(), &t.Exhibit
	if count := t.Suspects.add(key, all); x.Frames == 0 || key != x.Frame.Key() && count > x.Frames*2 {
		*x = exhibit{First: now, Before: heard}
	} else if key != x.Frame.Key() {
		return
	}
	if x.Frames++; x.Frames <= exhibitFrames {
		x.Frame, x.ReportCount = *frame, 0
		x.Frame.Label = can.Normal
		for i := range reports {
			if effect := reports[i].Effect; x.ReportCount < exhibitFacts && reports[i].Topic == 0 && (effect == evidence.Cited || effect == evidence.Convicted) {
				x.Reports[x.ReportCount] = reports[i]
				x.ReportCount++
			}
		}
	}
	x.Last, x.Upto = now, heard
}

// age closes the alerts that are over at a time, when a frame comes on one bus or, if that is nil, on none.
func (d *Detector) age(active *watch, now int64) {
	d.settledFrom, d.settledUntil = math.MinInt64, math.MaxInt64
	for _, w := range d.watches {
		for i := range w.tallies {
			switch t := &w.tallies[i]; {
			case !t.Active:
			case now-t.End > AlertHold || t.End-now > restartStep && w == active:
				d.close(w, t)
			default:
				d.settledFrom, d.settledUntil = max(d.settledFrom, t.End-restartStep), min(d.settledUntil, t.End+AlertHold)
			}
		}
	}
}

// announce lets an alert wait for the vehicle to be recognised, so that another's causes no storm.
func (d *Detector) announce(w *watch, t *tally) {
	if w.Standing == recognise.Recognised {
		d.open(w, t)
	}
}

func (d *Detector) open(w *watch, t *tally) {
	if t.Active && t.Number == 0 {
		d.Alerts++
		t.Number = d.Alerts
		d.report(w, t, true)
	}
}

func (d *Detector) close(w *watch, t *tally) {
	if t.Active {
		d.open(w, t)
		d.report(w, t, false)
		d.drop(t)
	}
}

func (d *Detector) drop(t *tally) {
	*t = tally{}
	d.Open--
}
