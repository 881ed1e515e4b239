package sender_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/sender"
)

const ms, second = time.Millisecond, time.Second

func TestThePagesOfABurstAreNoRivals(t *testing.T) {
	bursts := func(to time.Duration, value func(time.Duration) byte) []can.Frame {
		return car.Merge(car.Traffic(to, car.Driving), car.Every(0x500, second, 3*ms, to, car.Constant(1, 0x0A, 0x55, 0x33)),
			car.Every(0x500, second, 4*ms, to, func(at time.Duration) []byte { return []byte{2, value(at), 0xAA, 0xC0} }))
	}
	bus := car.Learn(bursts(2*time.Minute, func(time.Duration) byte { return 0xD0 }))
	if m := bus.Find(can.NewKey(0, 0x500, false)); !m.Bursty || m.Multiplexer.Pages() != 2 {
		t.Fatalf("it learned %+v", m)
	}
	suspects := func(panel *evidence.Panel) bool { return panel.Suspected }
	changed := bursts(2*time.Minute, func(at time.Duration) byte { return 0xD0 - 14*byte(min(at/(20*second), 1)) })
	if _, genuine := car.Count(bus, changed, suspects); genuine > 0 {
		t.Errorf("%d frames of a page that changed are suspected", genuine)
	}
	attack := car.Forged(car.Every(0x500, 10*ms, 25*second, 30*second, car.Constant(2, 0x17, 0xAA, 0xC0)))
	if forged, _ := car.Count(bus, car.Merge(changed, attack), suspects); forged*2 < len(attack) {
		t.Errorf("only %d of a second sender's %d frames are suspected", forged, len(attack))
	}
}

func TestAnEventThatGoesOnCountingIsNoNoise(t *testing.T) {
	const period = 500 * ms
	calm := car.Constant(0, 0, 0, 0, 0, 0, 0, 0)
	numbered := func(frames []can.Frame) []can.Frame {
		for i := range frames {
			frames[i].Data[0] = byte(i % 16)
		}
		return frames
	}
	bus := car.Learn(car.Merge(car.Traffic(2*time.Minute, car.Driving), numbered(car.Every(0x500, period, 0, 2*time.Minute, calm))))
	turns, event := car.Every(0x500, period, 0, car.End, calm), car.Every(0x500, 20*ms, car.From+130*ms, car.From+230*ms, car.Noise(8))
	suspects := func(panel *evidence.Panel) bool { return panel.Suspected }
	if _, genuine := car.Count(bus, car.Drive(numbered(car.Merge(turns, event))), suspects); genuine > 0 {
		t.Errorf("%d frames of the event are suspected", genuine)
	}
	if forged, _ := car.Count(bus, car.Drive(numbered(turns), car.Forged(event)), suspects); forged == 0 {
		t.Error("noise that does not count is not suspected")
	}
}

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
