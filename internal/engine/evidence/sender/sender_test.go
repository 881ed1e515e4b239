package sender_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/sender"
)

const ms, second = time.Millisecond, time.Second

func TestFramesOutOfTurn(t *testing.T) {
	forged := car.Constant(9, 0, 0, 0)
	// A door opens between two turns. Its ECU says so three times at once, and goes on saying so.
	opened := car.From + 130*ms
	event := car.Changed(car.Drive(car.Every(car.Doors.ID, 20*ms, opened, opened+60*ms, car.Constant(5, 0, 0, 0))),
		opened, car.End, func(f *can.Frame) { f.Data[0] = 7 }, car.Doors)
	doubled := car.Counted.Frames(car.From, car.From+ms, car.Driving)
	doubled[0].Time += int64(ms / 4)
	car.Run(t, sender.Kind, map[string]car.Case{
		"a second sender":            car.Convicted(car.Drive(car.Extras(car.Flags.ID, 10*ms, forged)), "has byte 0 at 09, after 01"),
		"a few extras that last":     car.Convicted(car.Drive(car.Extras(car.Flags.ID, 110*ms, forged)), "normally every 10 ms"),
		"a speed between its turns":  car.Suspected(car.Drive(car.Extras(car.Speed.ID, 20*ms, car.Constant(0, 0, 0, 0))), "to 0"),
		"another length":             car.Suspected(car.Drive(car.Extras(car.Flags.ID, 30*ms, car.Constant(1, 0))), "has 2 bytes, normally 4"),
		"a door that is taken back":  car.Suspected(car.Drive(car.Extras(car.Doors.ID, 100*ms, car.Constant(7, 0, 0, 0))), "normally every 500 ms"),
		"from the log's first frame": car.Suspected(car.Without(car.Drive(car.Extras(car.Doors.ID, 130*ms, car.Constant(0xF5, 0x33, 0, 0))), 0, car.From+20*ms), "normally every 500 ms"),
		"noise on a known ID":        car.Suspected(car.Drive(car.Extras(car.Lights.ID, 30*ms, car.Noise(3))), "has an extra frame"),

		"ordinary driving":                   car.Passes(car.Drive()),
		"an event that the stream bears out": car.Passes(event),
		"a new bit value in the stream":      car.Passes(car.Changed(car.Drive(), car.From, car.To, func(f *can.Frame) { f.Data[2] = 0x80 }, car.Flags)),
		"a frame that is taken twice":        car.Passes(car.Drive(doubled)),
		"a logger that starts to batch":      car.Passes(car.Batched(car.Drive(), car.From, 50*ms)),
		"a logger that pauses":               car.Passes(car.Without(car.Drive(), car.From, car.From+second)),
	})
}
