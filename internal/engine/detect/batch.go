package detect

import (
	"fmt"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/feature"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/recognise"
	"github.com/canward/canward/internal/engine/track"
)

// batchEvents is about how many rows go to the classifier at once.
const batchEvents = 128

// batch is what came of some frames, kept until the classifier has had their rows.
type batch struct {
	width         int
	rows          []float32
	probabilities []float32
	events        []event
	reports       []evidence.Report
	outcomes      []outcome
}

// event is a frame that something came of.
type event struct {
	frame     int
	watch     *watch
	from, to  int       // its reports
	heard     uint32    // frames of its ID so far
	convicted can.Class // or normal
	weighed   bool      // it has a row
	certain   bool
	insisted  bool
	guessed   bool
	inTurn    bool // it came in its stream's turn
	looked    bool // it has an outcome of recognition
	ruled     bool // a rule is about it
	epoch     uint32
}

func newBatch(m *model.Model) batch {
	width := m.Features.Width()
	return batch{
		width: width, rows: make([]float32, 0, batchEvents*width), probabilities: make([]float32, batchEvents*len(m.Classes)),
		events: make([]event, 0, batchEvents), reports: make([]evidence.Report, 0, 2*batchEvents+evidence.MaxReports),
		outcomes: make([]outcome, 0, batchEvents),
	}
}

// observe tracks frames until it has a batch, and returns how many it took.
func (d *Detector) observe(frames []can.Frame) (int, error) {
	d.rows, d.events, d.reports, d.outcomes = d.rows[:0], d.events[:0], d.reports[:0], d.outcomes[:0]
	for i := 0; i < len(frames); i++ {
		frame := &frames[i]
		if int(frame.Bus) >= len(d.routes) {
			return i, fmt.Errorf("a frame is on bus number %d, and only %d are known", frame.Bus, len(d.routes))
		}
		w := d.routes[frame.Bus]
		row, look := w.Row(frame), false
		if w.Role == track.Error {
			d.ErrorFrames++
		} else if look = w.recogniser.Count(); w.Role == track.Unknown {
			w.Strangers++
			w.recogniser.CountUnknown(frame)
		}
		if ruled := w.rules != nil && w.rules.Concerns(frame); row != nil || look || ruled || len(w.Reports) > 0 {
			if d.note(w, i, row, look, ruled); len(d.events) == batchEvents || len(d.reports) >= 2*batchEvents {
				return i + 1, nil
			}
		} else if w.Role == track.Routine && d.Open == 0 && i+1 < len(frames) && frames[i+1].Bus == frame.Bus {
			i += w.skim(frames[i+1:]) // amid an attack, runs are too short for it to pay
		}
	}
	return len(frames), nil
}

// skim takes a run of routine frames that nothing comes of, and returns how many.
func (w *watch) skim(frames []can.Frame) int {
	if w.rules != nil {
		return 0
	}
	room, until := w.recogniser.Room(len(frames))
	count := w.Skim(frames[:room], until)
	w.recogniser.Frames += int64(count)
	return count
}

func (d *Detector) note(w *watch, frame int, row []float32, look, ruled bool) {
	e := event{frame: frame, watch: w, from: len(d.reports), certain: w.Certain, insisted: w.Insisted && d.model.Features.Set == feature.Deviation, guessed: w.Guessed && d.model.Features.Set == feature.Deviation, inTurn: w.Role&track.Genuine != 0, looked: look, ruled: ruled, epoch: w.Epoch}
	for i := range w.Reports {
		if report := &w.Reports[i]; d.heeds(report) {
			if d.reports = append(d.reports, *report); report.Effect == evidence.Convicted && e.convicted == can.Normal {
				e.convicted = report.Class
			}
		}
	}
	if e.to, e.weighed = len(d.reports), row != nil && e.convicted == can.Normal; e.weighed {
		d.rows = append(d.rows, row...)
	}
	if w.Step.Stream != nil {
		e.heard = w.Step.Stream.Total
	}
	if look {
		d.outcomes = append(d.outcomes, w.look(false))
	}
	if e.weighed || e.looked || ruled || e.to > e.from {
		d.events = append(d.events, e)
	}
}

// heeds leaves the papers' features to judge data frames alone, as the papers have it. Without times, only requests mean anything.
func (d *Detector) heeds(report *evidence.Report) bool {
	switch recipe := &d.model.Features; report.Effect {
	case evidence.Convicted:
		return recipe.Set == feature.Deviation || report.Class > can.Masquerade
	case evidence.Cited:
		return true
	default:
		return !recipe.Untimed && (recipe.Set == feature.Deviation || report.Class != can.Spoofing)
	}
}

// judge classifies the rows, and takes the events in the order of their frames.
func (d *Detector) judge(frames []can.Frame, verdicts []Verdict) {
	classes := len(d.model.Classes)
	probabilities := d.probabilities[:len(d.rows)/d.width*classes]
	if len(probabilities) > 0 {
		d.predictor.Predict(probabilities, d.rows)
	}
	events, outcomes, first := d.events, d.outcomes, d.Frames
	d.Frames += int64(len(frames))
	for i := 0; i < len(frames); i++ {
		if d.Open+d.Refusing == 0 {
			if len(events) == 0 {
				return
			}
			i = events[0].frame
		}
		frame, now := &frames[i], frames[i].Time
		w := d.routes[frame.Bus]
		if d.options.Untimed {
			now = (first + int64(i)) * int64(feature.UntimedStep)
		}
		if now < d.settledFrom || now >= d.settledUntil {
			d.age(w, now)
		}
		if len(events) > 0 && events[0].frame == i {
			e := &events[0]
			if events = events[1:]; e.looked {
				d.takeOutcome(w, outcomes[0], now)
				outcomes = outcomes[1:]
			}
			if e.weighed {
				verdicts[i], probabilities = d.weigh(e, frame, probabilities[:classes], now), probabilities[classes:]
			}
			if w.Standing != recognise.Refused {
				d.take(e, frame, &verdicts[i], now)
			}
		}
		if w.Standing == recognise.Refused {
			verdicts[i] = Verdict{Unchecked: true}
		}
	}
}
