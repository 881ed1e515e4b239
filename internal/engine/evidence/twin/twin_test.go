package twin_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/twin"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
)

func release(f *can.Frame) { f.Data[1] = 0 }

func TestFlagsThatAlwaysAgreed(t *testing.T) {
	car.Run(t, twin.Kind, map[string]car.Case{
		"a pedal that one message denies":  car.Convicted(car.Masquerade(car.Pedal[0], release), "masquerade: has byte 1 mask 04 at 0 against the flags that always agreed with it, such as byte 1 mask 10 of ID 210"),
		"in a flag that says the opposite": car.Convicted(car.Masquerade(car.Pedal[1], func(f *can.Frame) { f.Data[1] = 0x10 }), "byte 1 mask 10 at 1"),

		"ordinary driving":           car.Passes(car.Drive()),
		"one that lags":              car.Passes(car.Changed(car.Drive(), 0, 8700*time.Millisecond, release, car.Pedal[2])),
		"in a car that stands":       car.Passes(car.Changed(car.Stopping(), car.From, car.To, release, car.Pedal[0])),
		"a mode in which one is off": car.Passes(car.Changed(car.Without(car.Drive(), 0, 9*time.Second), 0, car.To, release, car.Pedal[0])),
	})
}

func TestAnUpdateDropsTwinsThatPart(t *testing.T) {
	before := car.Car()
	after := infer.Bus(before, []infer.Stretch{car.Changed(car.Drive(), car.From, car.To, release, car.Pedal[0])}, nil)
	if counts := [2]int{len(before.Twins), len(after.Twins)}; counts != [2]int{1, 0} || len(before.Twins[0]) != profile.LeastTwins {
		t.Errorf("the twins were %v, and are %v", before.Twins, after.Twins)
	}
}
