// Package detect turns frames into verdicts, one for each frame, alerts, one for
// each attack, and notices of what is only new.
//
// Files, a live bus and a fleet all run this detector. What it says depends only
// on the frames so far: never on how they were batched, nor on absolute time.
package detect

import (
	"errors"
	"fmt"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/feature"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/recognise"
	"github.com/canward/canward/internal/engine/rule"
	"github.com/canward/canward/internal/learn"
)

// DefaultSensitivity uses the threshold that training set.
const DefaultSensitivity = 0.5

// Options adjust a Detector.
type Options struct {
	// Sensitivity is above 0 and below 1; higher flags more. Zero means DefaultSensitivity.
	Sensitivity float64
	// Untimed says that the frames have no timestamps.
	Untimed bool
	// SomeBuses says that buses of the model were left out on purpose.
	SomeBuses bool
	// Rules, if set, apply to each verdict.
	Rules *rule.Set
	// Analyzers run after the built-in ones, to try new evidence on stored models.
	Analyzers []evidence.Kind

	// OnAlert hears of each alert twice: when it opens, and when it closes.
	OnAlert func(Alert)
	// OnNotice hears of what is new but no attack, and of each stretch that could not be checked.
	OnNotice func(Notice)
	// OnReading hears each value that an analyzer held against a band, by the index of the model's bus.
	OnReading func(bus int, reading evidence.Reading)
	// OnSilence hears each time that an exception silences a frame, or an alert that flags none.
	OnSilence func(exception string, frame *can.Frame)
}

// Verdict is what a detector makes of one frame.
type Verdict struct {
	Class can.Class
	// Unchecked says that the frame lies in a stretch that is known to be beyond checking, so that its class means nothing.
	Unchecked bool
	Score     float32 // how sure it is of an attack, from 0 to 1
}

// Detector checks one stream of frames. Its memory is fixed by the model.
type Detector struct {
	model            *model.Model
	options          Options
	opening, ongoing float32 // thresholds
	predictor        learn.Predictor

	watches []*watch // one for each of the model's buses
	routes  []*watch // by Frame.Bus
	names   []string // by Frame.Bus
	progress
	batch
	// Between these times, no alert needs closing.
	settledFrom, settledUntil int64
	refusal                   error // of a stretch that began in this call of Check
	subject                   can.Frame
}

// progress is the part of a detector's state that belongs to no bus.
type progress struct {
	Alerts      int64 // raised so far
	Notices     int64
	Open        int32 // tallies in use
	Frames      int64 // of any kind
	ErrorFrames int64
	First       int64 // the first frame's time
	unchecked
}

// watch is the detector's view of one bus.
type watch struct {
	*feature.Extractor
	recogniser *recognise.Recogniser
	index      int
	name       string // as the capture calls it
	standing
	doubt
	rules   *rule.Bus // nil without any
	tallies []tally   // see tallyFor and addRules
	census  census    // of the first tally
	news    news
}

// New returns a detector. Until SetBuses is called, frames' buses are the model's, in order.
func New(m *model.Model, options Options) (*Detector, error) {
	if options.Sensitivity == 0 {
		options.Sensitivity = DefaultSensitivity
	}
	switch {
	case !(options.Sensitivity > 0 && options.Sensitivity < 1):
		return nil, fmt.Errorf("sensitivity %v: must be above 0 and below 1", options.Sensitivity)
	case len(builtin.Kinds)+len(options.Analyzers) > evidence.MaxKinds:
		return nil, fmt.Errorf("a detector has at most %d analyzers", evidence.MaxKinds)
	case options.Untimed && m.Features.Set == feature.Deviation:
		return nil, feature.ErrNeedsTimes
	case options.Untimed && !m.Features.Untimed:
		return nil, errors.New("the capture has no timestamps, and the model was trained on intervals; train it on a capture without timestamps too")
	case options.Untimed && slices.ContainsFunc(options.Rules.Rules(), rule.Rule.Timed):
		return nil, errors.New("the capture has no timestamps, and a rule with for or rate needs them")
	}
	d := &Detector{model: m, options: options, predictor: m.Classifier.NewPredictor(), batch: newBatch(m)}
	d.opening, d.ongoing = thresholds(m, options.Sensitivity)
	var panels []*evidence.Panel
	for i, bus := range m.Profile.Buses {
		w := &watch{Extractor: feature.NewExtractor(m.Features, bus, options.Analyzers...), index: i, name: bus.Name}
		if w.recogniser = recognise.New(w.Tracker); options.OnReading != nil {
			w.OnReading = func(reading evidence.Reading) { options.OnReading(i, reading) }
		}
		w.SkipConvicted = true
		d.addRules(w)
		d.watches, panels = append(d.watches, w), append(panels, w.Panel)
	}
	evidence.Join(panels)
	d.routes = slices.Clone(d.watches)
	return d, nil
}

// SetBuses gives the names of Frame.Bus. Call it whenever a capture's list grows.
func (d *Detector) SetBuses(names []string) error {
	if len(names) == 0 || slices.Equal(names, d.names) {
		return nil
	}
	routes := make([]*watch, len(names))
	for i, name := range names {
		index, err := d.model.BusFor(names, i)
		if err != nil {
			return err
		}
		routes[i] = d.watches[index]
		if routes[i].name = name; routes[i].rules != nil {
			routes[i].rules.Rename(name)
		}
	}
	d.routes, d.names = routes, slices.Clone(names)
	return nil
}

// Check writes a verdict for each frame; an error frame's is normal. It allocates only to report.
//
// If a stretch that cannot be checked begins, it takes all the frames and returns
// an error that is ErrUnchecked. Go on: checking resumes where it can. After any other error, stop.
func (d *Detector) Check(frames []can.Frame, verdicts []Verdict) error {
	verdicts = verdicts[:len(frames)]
	clear(verdicts)
	if d.refusal = nil; d.Frames == 0 && len(frames) > 0 {
		d.First = frames[0].Time
	}
	for len(frames) > 0 {
		count, err := d.observe(frames)
		if d.judge(frames[:count], verdicts); err != nil {
			return err
		}
		frames, verdicts = frames[count:], verdicts[count:]
	}
	return d.refusal
}

// Gap says that frames were lost before the next one, on any bus, so that their absence is no attack.
func (d *Detector) Gap() {
	for _, w := range d.watches {
		w.Break()
	}
}

// Advance says that no frame has come up to a time on the frames' clock. It closes the alerts that are over.
func (d *Detector) Advance(now int64) { d.age(nil, now) }

// Finish closes the open alerts, and says the notices that wait. Its error is the Account's.
func (d *Detector) Finish() error {
	for _, w := range d.watches {
		if w.Epoch > 0 {
			d.takeLastWords(w)
		}
		if w.Epoch > 0 && !w.Stretch.Gone { // a last look would pass for the bus's return
			d.takeOutcome(w, w.look(true), w.Stamp)
		}
		for i := range w.tallies {
			d.close(w, &w.tallies[i])
		}
	}
	// Only now, since one bus's last look lengthens the absence of the others.
	for _, w := range d.watches {
		d.endStretch(w)
		d.sayNews(w, true)
	}
	return d.Account().Err()
}

// Recognises reports whether a bus's traffic is known to be the model's vehicle's. Until
// then, its verdicts may be those of a model that is about to refuse the traffic.
func (d *Detector) Recognises(bus uint8) bool {
	return int(bus) < len(d.routes) && d.routes[bus].Accepted && d.routes[bus].Standing != recognise.Refused
}
