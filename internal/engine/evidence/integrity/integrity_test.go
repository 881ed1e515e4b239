package integrity_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/integrity"
)

const ms, second = time.Millisecond, time.Second

func TestCountersAndChecksums(t *testing.T) {
	stand := func(f *can.Frame) { f.Data[3], f.Data[0] = f.Data[3]-f.Data[0]+3, 3 }
	standing := func(f *can.Frame) { f.Data[0] = 3 }
	shutDown := car.Changed(car.Changed(car.Stopping(), car.From, car.End, standing, car.Counted), car.From, car.End, stand, car.Summed)
	car.Run(t, integrity.Kind, map[string]car.Case{
		"a counter stands":            car.Convicted(car.Masquerade(car.Counted, standing), "masquerade: has its counter (byte 0 mask 0F) standing at 3"),
		"and the checksum is right":   car.Convicted(car.Masquerade(car.Summed, stand), "standing at 3"),
		"extras with a stale counter": car.Suspected(car.Drive(car.Extras(car.Counted.ID, 20*ms, car.Constant(3, 8, 0, 0))), "out of sequence"),
		"a stale checksum":            car.Convicted(car.Masquerade(car.Summed, func(f *can.Frame) { f.Data[1] += 2 }), "masquerade: has checksum"),
		"one counter stands at rest":  car.Convicted(car.Changed(car.Stopping(), car.From, car.To, func(f *can.Frame) { f.Data[0], f.Label = 3, can.Attack }, car.Counted), "standing at 3"),

		"ECUs shut down at rest":        car.Noticed(shutDown, "lapse as the vehicle came to rest"),
		"ordinary driving":              car.Passes(car.Drive()),
		"an ECU resets its counter":     car.Passes(car.Changed(car.Drive(), car.From, car.End, func(f *can.Frame) { f.Data[0] = (f.Data[0] + 7) % 16 }, car.Counted)),
		"a logger mangles one frame":    car.Passes(car.Changed(car.Drive(), car.From, car.From+20*ms, func(f *can.Frame) { f.Data[3] ^= 0x55 }, car.Summed)),
		"a logger loses some frames":    car.Passes(car.Without(car.Drive(), car.From, car.From+110*ms)),
		"a logger pauses":               car.Passes(car.Without(car.Drive(), car.From, car.From+3*second)),
		"a bit that training never saw": car.Passes(car.Changed(car.Drive(), car.From, car.To, func(f *can.Frame) { f.Data[2] = 1 }, car.Summed)),
	})
}
