package detect

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/feature"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// ongoingThreshold is for frames that follow one above the opening threshold within ongoingTime.
	// A mistake then is no new alarm, and cannot lead to another.
	ongoingThreshold = 0.6
	ongoingTime      = int64(1700 * time.Millisecond)
)

// thresholds returns the score that a frame needs to open an alert, and to be
// added to one. Doubling the sensitivity's odds quarters the odds of each.
func thresholds(m *model.Model, sensitivity float64) (opening, ongoing float32) {
	ease := sensitivity / (1 - sensitivity)
	shift := func(threshold float32) float32 {
		odds := float64(threshold) / (1 - float64(threshold)) / (ease * ease)
		return float32(odds / (1 + odds))
	}
	if m.Features.Set != feature.Deviation {
		return shift(m.Threshold), shift(m.Threshold)
	}
	return shift(m.Threshold), shift(min(m.Threshold, ongoingThreshold))
}

// weigh gives the verdict on a frame that has a row. It notes in the event whether evidence overruled the classifier.
func (d *Detector) weigh(e *event, frame *can.Frame, probabilities []float32, now int64) (v Verdict) {
	if !e.insisted {
		v.Class, v.Score = d.model.Judge(probabilities, d.thresholdFor(e, frame, now))
		t := e.watch.injections()
		if v.Class != can.Normal && !t.Active && !e.certain && d.model.Features.Set == feature.Deviation && !e.watch.seconds(frame.Key(), now) {
			v.Class = can.Normal
		}
		e.insisted = e.guessed && v.Class == can.Normal && (!t.Active || now-t.Judged > ongoingTime/2)
	}
	if e.insisted {
		v.Class, _ = d.model.Judge(probabilities, -1)
		v.Score = 1
	}
	return v
}

// doubt is the last frame that the classifier alone would have opened an alert for.
type doubt struct {
	Key  can.Key
	Time int64
	Held bool
}

// seconds reports whether a frame backs up the last doubt, and takes its place. An attack goes on, and an odd event does not.
func (d *doubt) seconds(key can.Key, now int64) bool {
	age := time.Duration(now - d.Time).Abs()
	seconded := d.Held && (age < track.Aftermath || key == d.Key && age < track.StrikeMemory)
	*d = doubt{key, now, true}
	return seconded
}

// thresholdFor is lower where an attack is beyond doubt, and the only question is which frames are its own.
func (d *Detector) thresholdFor(e *event, frame *can.Frame, now int64) float32 {
	t := e.watch.injections()
	// An attack on one ID says nothing against another.
	joins := t.Active && now-t.Sure < ongoingTime && (t.Suspects.Count > 1 || t.Suspects.Top[0].Key == frame.Key())
	switch {
	case joins || e.certain:
		return d.ongoing
	case e.inTurn && d.model.Features.Set == feature.Deviation:
		return 1 // it is suspect only by its company, so it opens no alert
	}
	return d.opening
}
