package silence_test

import (
	"testing"
	"time"

	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/silence"
)

const ms, second = time.Millisecond, time.Second

func TestMessagesThatStop(t *testing.T) {
	brakes := []uint32{car.Wheel.ID, car.Summed.ID, car.Brake.ID, car.Pedal[1].ID}
	flood := car.Every(0, ms/2, car.From, car.To, car.Constant(0, 0, 0, 0, 0, 0, 0, 0))
	parked := car.Traffic(car.End, func(time.Duration) float64 { return 0 })
	creeping := car.Traffic(car.To, func(at time.Duration) float64 { return car.Driving(at) / 40 })
	car.Run(t, silence.Kind, map[string]car.Case{
		"one ID, while its ECU goes on":      car.Convicted(car.Without(car.Drive(), car.From, car.To, car.Counted.ID), "suppression: ID 110 silent for 1 s while the bus went on; normally every 20 ms"),
		"for just a second":                  car.Convicted(car.Without(car.Drive(), car.From, car.From+second, car.Flags.ID), "suppression: ID 100 silent"),
		"at a creep, as the log ends":        car.Convicted(car.Without(creeping, car.To-second, car.End, car.Flags.ID), "ID 100 silent"),
		"since before the log began":         car.Convicted(car.Without(car.Drive(), 0, car.To, car.Flags.ID), "ID 100 silent"),
		"for long, at rest":                  car.Convicted(car.Without(car.Stopping(), car.From, car.End+second, car.Counted.ID), "ID 110 silent"),
		"a whole ECU, while the car moves":   car.Convicted(car.Without(car.Drive(), car.From, car.To, brakes...), "suppression: ID 130 silent"),
		"amid a flood that starves no other": car.Convicted(car.Without(car.Drive(flood), car.From+second, car.To-second, car.Counted.ID), "ID 110 silent"),

		"a slow ID that only some modes have": car.Noticed(car.Without(car.Without(parked, 0, 6*second, car.Lights.ID), 12*second, car.End+second, car.Lights.ID), "ID 310 stayed silent"),
		"a whole ECU rests with the car":      car.Noticed(car.Without(car.Stopping(), car.From, car.End+second, brakes...), "ID 130 stayed silent, as ECUs that rest"),
		"a whole ECU pauses briefly":          car.Passes(car.Without(car.Drive(), car.From, car.From+1500*ms, brakes...)),
		"a few turns are missed":              car.Passes(car.Without(car.Drive(), car.From, car.From+300*ms, car.Counted.ID)),
		"an ECU is late to wake":              car.Passes(car.Without(car.Drive(), 0, 2*second, brakes...)),
		"the logger pauses":                   car.Passes(car.Without(car.Drive(), car.From, car.To)),
		"ordinary driving":                    car.Passes(car.Drive()),
	})
}
