package load_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/load"
)

const ms, second = time.Millisecond, time.Second

// devices returns the frames of several new IDs, each of which behaves, from car.From on.
func devices(count int, period, to time.Duration) (frames []can.Frame) {
	for i := range count {
		frames = append(frames, car.Every(0x500+uint32(i), period, car.From+period*time.Duration(i)/time.Duration(count), to, func(at time.Duration) []byte {
			return []byte{byte(at / period), 1, 2, 3, 4, 5, 6, 7}
		})...)
	}
	return frames
}

func TestFramesThatNoPeriodAccountsFor(t *testing.T) {
	stalled := car.Drive()
	for i := range stalled {
		if f := &stalled[i]; f.Time > int64(car.From) {
			f.Time = max(f.Time, int64(car.From+3*second))
		}
	}
	car.Run(t, load.Kind, map[string]car.Case{
		"a glut on a known ID":         car.Convicted(car.Drive(car.Extras(car.Flags.ID, ms/2, car.Constant(1, 0, 0, 0, 0, 0, 0, 0))), "kbit/s or more that no period accounts for"),
		"many new IDs that all behave": car.Convicted(car.Drive(car.Forged(devices(20, 10*ms, car.To))), "kbit/s"),

		"ordinary driving":                      car.Passes(car.Drive()),
		"a busy new device":                     car.Passes(car.Drive(devices(4, 10*ms, car.To))),
		"a short burst":                         car.Passes(car.Drive(devices(2, 2*ms, car.From+80*ms))),
		"a device behind a logger that batches": car.Passes(car.Batched(car.Drive(devices(5, 10*ms, car.To)), second, 180*ms)),
		"a heap of frames after a stall":        car.Passes(stalled),
	})
}
