package newid_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/newid"
)

const ms, second = time.Millisecond, time.Second

func TestIDsThatTrainingLacked(t *testing.T) {
	zeros, random := car.Constant(0, 0, 0, 0, 0, 0, 0, 0), rand.New(rand.NewPCG(1, 1))
	fuzzing := car.Extras(0, 2*ms, car.Noise(8))
	for i := range fuzzing {
		fuzzing[i].ID = 0x401 + random.Uint32N(0x2FF)
	}
	counting := func(at time.Duration) []byte { return []byte{byte(at / (20 * ms)), 0, 0x11, byte(at / second)} }
	device := func(id uint32, from time.Duration) []can.Frame {
		return car.Every(id, 100*ms, from, car.End, car.Constant(1, 2))
	}
	// An inverter sends its phase currents, which look like noise, and much else.
	inverter := car.Every(0x520, 10*ms, car.From, car.End, car.Noise(8))
	for i := range uint32(20) {
		inverter = car.Merge(inverter, car.Every(0x500+i, []time.Duration{10 * ms, 100 * ms, 100 * ms}[i%3], car.From+time.Duration(i)*ms, car.End, car.Constant(7, 0, 0, 0, 1, 0, 0, 0)))
	}
	sweep := car.Extras(0, 20*ms, zeros)
	for i := range sweep {
		sweep[i].ID = 0x401 + uint32(i)
	}
	car.Run(t, newid.Kind, map[string]car.Case{
		"a flood":                         car.Convicted(car.Drive(car.Extras(0, ms/4, zeros)), "flooding: was never seen in training: 000#0000000000000000"),
		"a flood that outranks nothing":   car.Convicted(car.Drive(car.Extras(0x600, ms/4, zeros)), "flooding: "),
		"one that outranks and crowds":    car.Convicted(car.Drive(car.Extras(0x010, 4*ms, zeros)), "was never seen in training"),
		"among many random ones":          car.Convicted(car.Drive(fuzzing), "was never seen in training"),
		"a sweep with blank payloads":     car.Suspected(car.Drive(sweep), "was never seen in training"),
		"nothing but noise":               car.Suspected(car.Drive(car.Extras(0x500, 20*ms, car.Noise(8))), "was never seen in training: 500#"),
		"a new device, and then a forger": car.Convicted(car.Drive(device(0x500, 2*second), car.Extras(0x500, 100*ms, car.Constant(0xF1, 2))), "spoofing: came every 100 ms as a new device's"),

		"a calm device":                car.Noticed(car.Drive(device(0x500, car.From)), "training lacked ID 500"),
		"a device of several IDs":      car.Noticed(car.Drive(device(0x500, car.From), device(0x501, car.From+ms), device(0x502, car.From+2*ms)), "training lacked ID 502"),
		"a busy one, switched on late": car.Noticed(car.Drive(inverter), "training lacked ID 520"),
		"and after a long pause":       car.Noticed(car.Drive(car.Without(inverter, car.From+2*second, car.End-2*second)), "training lacked ID 520"),
		"a device that outranks":       car.Noticed(car.Drive(car.Every(0x010, 20*ms, car.From, car.End, counting)), "training lacked ID 010"),
		"one frame":                    car.Passes(car.Drive(device(0x500, car.From)[:1])),
		"a key's challenge":            car.Passes(car.Drive(car.Every(0x500, 10*ms, car.From, car.From+20*ms, car.Noise(8)))),
		"ordinary driving":             car.Passes(car.Drive()),
	})
}
