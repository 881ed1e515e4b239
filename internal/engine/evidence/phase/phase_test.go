package phase_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/phase"
)

const ms, second = time.Millisecond, time.Second

// retimed delays the frames of some messages from car.From to a time, each by what a function makes of how long that has gone on.
func retimed(to time.Duration, label can.Class, delay func(elapsed time.Duration) time.Duration, of ...car.Message) []can.Frame {
	return car.Merge(car.Changed(car.Drive(), car.From, to, func(f *can.Frame) {
		f.Time, f.Label = f.Time+int64(delay(time.Duration(f.Time)-car.From)), label
	}, of...))
}

func by(delay time.Duration) func(time.Duration) time.Duration {
	return func(time.Duration) time.Duration { return delay }
}

func slowBy(parts time.Duration) func(time.Duration) time.Duration {
	return func(elapsed time.Duration) time.Duration { return elapsed / parts }
}

func TestEachMessageKeepsItsPlaceInItsECU(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	rough := func(time.Duration) time.Duration { return time.Duration(random.Int64N(int64(6 * ms))) }
	engine := []car.Message{car.Flags, car.Counted, car.Speed, car.Pedal[0]}
	foreign := car.Merge(car.Changed(car.Drive(), 0, car.End, func(f *can.Frame) { f.Time += f.Time / 2500 }, car.Speed))
	car.Run(t, phase.Kind, map[string]car.Case{
		"a forger who starts late":  car.Convicted(retimed(car.End-5*second, can.Attack, by(4*ms), car.Counted), "masquerade: has shifted by 4 ms in the 10 ms beat of its ECU's other messages, such as ID 100"),
		"or early":                  car.Convicted(retimed(car.End, can.Attack, by(-3*ms), car.Flags), "such as ID 110"),
		"who eases away":            car.Convicted(retimed(car.End, can.Attack, func(elapsed time.Duration) time.Duration { return min(elapsed/1000, 5*ms) }, car.Speed), "has shifted by"),
		"who sleeps between frames": car.Convicted(retimed(car.End, can.Attack, slowBy(200), car.Pedal[0]), "drifts off the 10 ms beat"),
		"ordinary driving":          car.Passes(car.Drive()),
		"a whole ECU that slips":    car.Passes(retimed(car.To, can.Normal, by(4*ms), engine...)),
		"a delay of a second":       car.Passes(retimed(car.From+second, can.Normal, by(4*ms), car.Counted)),
		"a crystal that warms":      car.Passes(retimed(car.End, can.Normal, slowBy(30_000), car.Counted)),
		"another ECU's all along":   car.Passes(foreign),
		"a bus that gets busy":      car.Passes(retimed(car.End, can.Normal, rough, engine...)),
		"a logger that polls":       car.Passes(car.Batched(car.Drive(), car.From, 7*ms)),
	})
}
