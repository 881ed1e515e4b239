package detect_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/train/traintest"
)

var badClocks = map[string]func(since int64) int64{
	"whole seconds":                func(since int64) int64 { return since - since%int64(time.Second) },
	"milliseconds read as seconds": func(since int64) int64 { return since * 1000 },
	"seconds read as milliseconds": func(since int64) int64 { return since / 1000 },
}

// retimed puts a log on another clock, which starts at some second.
func (l log) retimed(start float64, clock func(since int64) int64) log {
	l = slices.Clone(l)
	for i := range l {
		l[i].Time = second(start) + clock(l[i].Time-second(0))
	}
	return l
}

func TestABadClockGivesNoAlertAndChecksNothing(t *testing.T) {
	good := log(traintest.Drive(1, time.Minute))
	for name, clock := range badClocks {
		bad := good.starving(20, 36.5, 1).retimed(100, clock)
		for before, frames := range map[int]log{0: bad, len(good): slices.Concat(good, bad)} {
			o := new(outcome)
			d := o.detector(t)
			err := errors.Join(o.check(d, frames), d.Finish())
			if account := d.Account(); !errors.Is(err, detect.ErrUnchecked) || len(o.alerts) > 0 || account.Checked > int64(before)+1 {
				t.Errorf("%s, after %d good frames: %v, with the alerts %+v (%v)", name, before, account, o.closed(), err)
			}
		}
	}
}

func TestCheckingResumesWhenTheClockIsRight(t *testing.T) {
	drive := log(traintest.Drive(1, 40*time.Second))
	for name, clock := range badClocks {
		for _, from := range []float64{0, 20} { // the flood is the first thing with right times, or comes later
			o := new(outcome)
			d := o.detector(t)
			err := errors.Join(o.check(d, slices.Concat(drive.retimed(-1e6, clock), drive.starving(from, from+10, 8))), d.Finish())
			if alerts := o.closed(); !errors.Is(err, detect.ErrUnchecked) || len(alerts) != 1 || alerts[0].Class != can.Flooding || alerts[0].Start > second(from+4) {
				t.Errorf("%s, and a flood from %v s: alerts %+v, error %v", name, from, alerts, err)
			}
		}
	}
}
