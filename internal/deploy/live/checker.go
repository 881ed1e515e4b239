package live

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/recognise"
	"github.com/canward/canward/internal/engine/rule"
)

const (
	// trialLength, on the frames' clock, outlasts the time that a detector takes to refuse another vehicle.
	trialLength = int64(recognise.Window * 4 / 3)
	remindEvery = 30 * time.Second
)

// checker is the detector in use, and perhaps one on trial to replace it.
type checker struct {
	sensitivity float64
	allBuses    bool
	buses       []string
	announce    func(detect.Alert)
	tellNews    func(detect.Notice)
	notice      func(string)

	current *contender
	trial   *contender // or nil
	spare   []detect.Verdict

	raised int
	open   map[int]detect.Alert // by the current detector's number

	refusal      error // why the last frames were not checked, or nil
	nextReminder time.Time
	// What earlier detectors could not check.
	failure error
	missed  int64
}

type contender struct {
	*detect.Detector
	model *model.Model
	rules *rule.Set
	name  string
	heard []detect.Alert
	seen  int64 // how much traffic, in time
	last  int64
}

func newChecker(m *model.Model, options Options, announce func(detect.Alert), tellNews func(detect.Notice), notice func(string)) (*checker, error) {
	c := &checker{sensitivity: options.Sensitivity, allBuses: options.AllBuses, announce: announce, tellNews: tellNews, notice: notice, open: map[int]detect.Alert{}}
	var err error
	c.current, err = c.start(m, options.Rules, "the model")
	return c, err
}

func (c *checker) start(m *model.Model, rules *rule.Set, name string) (*contender, error) {
	d := &contender{model: m, rules: rules, name: name}
	var err error
	d.Detector, err = detect.New(m, detect.Options{
		Sensitivity: c.sensitivity, Rules: rules, SomeBuses: !c.allBuses,
		OnAlert: func(a detect.Alert) { d.heard = append(d.heard, a) },
		OnNotice: func(n detect.Notice) {
			if c.current != d {
				return
			}
			if c.tellNews(n); n.Kind == detect.UncheckedKind {
				c.refusal = nil
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return d, d.SetBuses(c.buses)
}

func (c *checker) setBuses(names []string) error {
	c.buses = names
	if c.trial != nil {
		if err := c.trial.SetBuses(names); err != nil {
			c.reject(err)
		}
	}
	return c.current.SetBuses(names)
}

func (c *checker) try(m *model.Model, rules *rule.Set, name string) {
	trial, err := c.start(m, rules, name)
	if err != nil {
		c.notice(KeptOldModel(name, err))
		return
	}
	c.trial = trial
	c.notice(fmt.Sprintf("reloaded %s; it takes over once it has recognised the traffic", name))
}

// KeptOldModel words the failure of a reload.
func KeptOldModel(name string, cause error) string {
	return fmt.Sprintf("cannot reload %s, so keeping the old model: %v", name, cause)
}

// check goes on through traffic that is not the model's, since the detector resumes by itself. Call tell afterwards.
func (c *checker) check(frames []can.Frame, verdicts []detect.Verdict) error {
	if c.trial != nil {
		c.spare = slices.Grow(c.spare[:0], len(frames))
		if err := c.trial.audition(frames, c.spare[:len(frames)]); err != nil {
			c.reject(err)
		}
	}
	err := c.current.Check(frames, verdicts)
	if errors.Is(err, detect.ErrUnchecked) {
		c.notice(err.Error())
		c.refusal, c.nextReminder = err, time.Now().Add(remindEvery)
		return nil
	}
	return err
}

func (d *contender) audition(frames []can.Frame, verdicts []detect.Verdict) error {
	for i := range frames {
		d.seen += min(max(frames[i].Time-d.last, 0), int64(tick))
		d.last = frames[i].Time
	}
	return d.Check(frames, verdicts)
}

func (c *checker) reject(cause error) {
	c.notice(KeptOldModel(c.trial.name, cause))
	c.trial = nil
}

// recognises reports whether the verdicts on a gateway's one bus are sure to be about the model's vehicle.
func (c *checker) recognises() bool { return c.current.Recognises(0) }

// tell announces the alerts so far, and promotes a detector that has passed its trial.
func (c *checker) tell() {
	if c.trial != nil && c.trial.passed(len(c.buses)) {
		c.retire()
		if c.refusal == nil {
			c.trial.forgetClosed() // the old model has had its say on them
		}
		c.current, c.trial, c.refusal = c.trial, nil, nil
		c.notice(c.current.name + " has recognised the traffic, and is checking it")
	}
	if len(c.current.heard) > 0 {
		c.relay()
	}
}

func (d *contender) passed(buses int) bool {
	for bus := range buses {
		if d.seen >= trialLength && d.Recognises(uint8(bus)) {
			return true
		}
	}
	return false
}

func (d *contender) forgetClosed() {
	closed := map[int]bool{}
	for _, alert := range d.heard {
		closed[alert.Number] = !alert.Open
	}
	d.heard = slices.DeleteFunc(d.heard, func(alert detect.Alert) bool { return closed[alert.Number] })
}

// relay numbers the current detector's alerts after those of its predecessors.
func (c *checker) relay() {
	for _, alert := range c.current.heard {
		own := alert.Number
		if alert.Open {
			c.raised++
			alert.Number = c.raised
			c.open[own] = alert
		} else {
			alert.Number = c.open[own].Number
			delete(c.open, own)
		}
		c.announce(alert)
	}
	c.current.heard = c.current.heard[:0]
}

// retire closes the alerts that have been announced, and drops those that waited for the vehicle to be recognised.
func (c *checker) retire() {
	account := c.current.Account()
	if c.missed += account.Frames - account.Checked; c.failure == nil && len(account.Unchecked) > 0 {
		c.failure = account.Unchecked[0].Err()
	}
	c.relay()
	announced := maps.Clone(c.open)
	c.current.Advance(farFuture)
	c.current.heard = slices.DeleteFunc(c.current.heard, func(alert detect.Alert) bool { return announced[alert.Number].Number == 0 })
	c.relay()
}

const farFuture = 1 << 62

// gap says that the next frame does not follow on from the last.
func (c *checker) gap(last, next int64) {
	if last-next > int64(time.Second) {
		c.advance(farFuture) // or an alert on a silent bus would wait for the clock to catch up
	}
	for _, d := range [...]*contender{c.current, c.trial} {
		if d != nil {
			d.Gap()
		}
	}
}

func (c *checker) advance(now int64) {
	c.current.Advance(now)
	c.relay()
}

func (c *checker) remind(now time.Time) {
	if c.refusal == nil || now.Before(c.nextReminder) {
		return
	}
	c.nextReminder = now.Add(remindEvery)
	for bus := range c.buses {
		if !c.current.Recognises(uint8(bus)) {
			c.notice(c.refusal.Error())
			return
		}
	}
	c.refusal = nil
}

// finish closes the open alerts. It is an error if some traffic could not be checked.
func (c *checker) finish() (detect.Account, error) {
	err := c.current.Finish()
	c.relay()
	account := c.current.Account()
	c.missed += account.Frames - account.Checked
	return account, cmp.Or(c.failure, err)
}
