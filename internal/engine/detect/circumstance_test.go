package detect_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/circumstance"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/train"
	"github.com/canward/canward/internal/train/traintest"
)

// uncheckedIn says why not all of some frames were checked, or is nil.
func uncheckedIn(t *testing.T, frames []can.Frame) error {
	t.Helper()
	d, err := detect.New(traintest.Model(t), detect.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return errors.Join(d.Check(frames, make([]detect.Verdict, len(frames))), d.Finish())
}

func dropping(frames []can.Frame, drop func(can.Frame) bool) []can.Frame {
	return slices.DeleteFunc(slices.Clone(frames), drop)
}

// leastShareCaught is the floor for the crossings in which an attack that is caught alone is still caught.
const leastShareCaught = 0.98

func TestCircumstancesHideFewAttacks(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulated processor")
	}
	other := simulate.Options{Vehicle: 1, Duration: 2 * time.Minute}
	otherModel, err := train.Run(t.Context(), []train.Source{train.FromFrames("drive", simulate.Frames(other))}, train.Options{})
	if err != nil {
		t.Fatal(err)
	}
	other.Trip++
	tried, caught, crossed := 0, 0, map[[2]string]bool{}
	for _, car := range []circumstance.Vehicle{
		{Name: "first", Model: traintest.Model(t), Drives: [][]can.Frame{traintest.Drive(1, 2*time.Minute)}},
		{Name: "second", Model: otherModel, Drives: [][]can.Frame{simulate.Frames(other)}},
	} {
		crossings, err := car.Cross(circumstance.Options{Seed: 1, Attacks: 2})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range crossings {
			crossed[[2]string{c.Kind, c.Circumstance}] = true
			if tried++; c.Caught {
				caught++
			} else {
				t.Log("missed ", &c)
			}
		}
	}
	for _, kind := range circumstance.Kinds() {
		for _, name := range circumstance.Names() {
			if !crossed[[2]string{kind, name}] {
				t.Errorf("no %s that is caught alone was crossed with %q", kind, name)
			}
		}
	}
	share := float64(caught) / float64(tried)
	if t.Logf("caught in %d of %d crossings, or %.4f", caught, tried, share); share < leastShareCaught {
		t.Errorf("that is under %v", leastShareCaught)
	}
}

func TestUncheckedTrafficNeverReadsAsClean(t *testing.T) {
	drive := traintest.Drive(1, 20*time.Second)
	each := func(change func(*can.Frame)) []can.Frame {
		frames := slices.Clone(drive)
		for i := range frames {
			change(&frames[i])
		}
		return frames
	}
	if err := uncheckedIn(t, drive); err != nil {
		t.Fatal(err)
	}
	for name, frames := range map[string][]can.Frame{
		"none of the model's IDs": each(func(f *can.Frame) { f.ID, f.Flags = f.ID+0x1000, f.Flags|can.Extended }),
		"one ID alone":            dropping(drive, func(f can.Frame) bool { return f.ID != drive[0].ID }),
		"only error frames":       each(func(f *can.Frame) { f.Flags |= can.Error }),
		"times in whole seconds":  each(func(f *can.Frame) { f.Time -= f.Time % int64(time.Second) }),
		"times in the wrong unit": each(func(f *can.Frame) { f.Time = (f.Time - drive[0].Time) / 1000 }),
	} {
		if err := uncheckedIn(t, frames); !errors.Is(err, detect.ErrUnchecked) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
