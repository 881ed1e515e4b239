package rate_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/rate"
)

const ms, second = time.Millisecond, time.Second

// spedUp returns a drive in which the one sender of a message keeps another period for a while.
func spedUp(m car.Message, period time.Duration, data func(time.Duration) []byte) []can.Frame {
	return car.Merge(car.Without(car.Drive(), car.From, car.To, m.ID), car.Every(m.ID, period, car.From+m.Phase, car.To, data))
}

func TestMoreFramesThanTurns(t *testing.T) {
	moving := func(at time.Duration) []byte { return []byte{0, byte((at - car.From) / (300 * ms))} }
	rival := car.Drive(car.Extras(car.Flags.ID, 10*ms, car.Constant(9, 0, 0, 0)))
	car.Run(t, rate.Kind, map[string]car.Case{
		"a second sender behind a logger that batches": car.Convicted(car.Batched(rival, second, 30*ms), "its period of 10 ms"),
		"copies on a strictly cyclic ID":               car.Convicted(car.Drive(car.Extras(car.Flags.ID, 4*ms, car.Constant(1, 0, 0, 0))), "its period of 10 ms"),
		"an even forger on a slow ID":                  car.Convicted(car.Drive(car.Extras(car.Doors.ID, 58*ms, car.Constant(5, 3, 0, 0))), "its period of 500 ms"),
		"noise on a slow ID":                           car.Convicted(car.Drive(car.Extras(car.Doors.ID, 25*ms, car.Noise(4))), "its period of 500 ms"),

		"one sender speeds up":         car.Noticed(spedUp(car.Doors, 50*ms, car.Constant(5, 0, 0, 0)), "ID 400 came faster than in training"),
		"while its value changes":      car.Noticed(spedUp(car.Brake, 20*ms, moving), "where it was every 50 ms"),
		"ordinary driving":             car.Passes(car.Drive()),
		"a clock that runs a bit fast": car.Passes(spedUp(car.Brake, 47500*time.Microsecond, car.Constant(0, 0x20))),
		"a logger that batches":        car.Passes(car.Batched(car.Drive(), second, 150*ms)),
	})
}
