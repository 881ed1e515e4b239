package interleave_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/interleave"
)

const ms, second = time.Millisecond, time.Second

// shadow returns a forger's frames a moment from each genuine one.
func shadow(m car.Message, delay time.Duration, forge func(*can.Frame)) []can.Frame {
	return car.Forged(car.Changed(m.Frames(car.From, car.To, car.Driving), 0, car.End, func(f *can.Frame) {
		f.Time += int64(delay)
		forge(f)
	}, m))
}

func TestTwoSendersInTurn(t *testing.T) {
	flag := func(f *can.Frame) { f.Data[2] ^= 0x10 }
	blink := func(f *can.Frame) { f.Data[0] = byte(f.Time / int64(400*ms) % 2) }
	faster := car.Every(car.Lights.ID, 40*ms, car.From+48*ms, car.To, car.Constant(0, 0, 4))
	counting := car.Every(car.Lights.ID, 50*ms, car.From+58*ms, car.To, func(at time.Duration) []byte { return []byte{byte((at - car.From) / (50 * ms)), 0, 4} })
	car.Run(t, interleave.Kind, map[string]car.Case{
		"just after each genuine frame": car.Convicted(car.Drive(shadow(car.Flags, ms, flag)), "two senders that contradict each other"),
		"half way between them":         car.Convicted(car.Drive(shadow(car.Lights, 50*ms, flag)), "two senders that contradict each other"),
		"with the counter copied":       car.Convicted(car.Drive(shadow(car.Counted, 2*ms, flag)), "two senders that contradict each other"),

		"ordinary driving":          car.Passes(car.Drive()),
		"a blinker":                 car.Passes(car.Changed(car.Drive(), car.From, car.To, blink, car.Lights)),
		"one sender that flaps":     car.Passes(car.Changed(car.Drive(), car.From, car.To, func(f *can.Frame) { f.Data[2] = byte(f.Time / int64(10*ms) % 2) }, car.Flags)),
		"one sender that speeds up": car.Passes(car.Merge(car.Without(car.Drive(), car.From+40*ms, car.To, car.Lights.ID), faster)),
		"and counts as it does":     car.Passes(car.Merge(car.Without(car.Drive(), car.From+40*ms, car.To, car.Lights.ID), counting)),
		"a logger that batches":     car.Passes(car.Batched(car.Changed(car.Drive(), 0, car.End, blink, car.Lights), second, 40*ms)),
	})
}
