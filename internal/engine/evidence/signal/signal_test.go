package signal_test

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/signal"
)

const ms, second = time.Millisecond, time.Second

// forged returns a drive in which a message's speed is what a forger makes of the true one, some time into the attack.
func forged(m car.Message, lie func(genuine float64, elapsed time.Duration) float64) []can.Frame {
	return car.Masquerade(m, func(f *can.Frame) {
		genuine := float64(binary.BigEndian.Uint16(f.Data[:]))
		binary.BigEndian.PutUint16(f.Data[:], uint16(lie(genuine, time.Duration(f.Time)-car.From)))
	})
}

func TestForgedValues(t *testing.T) {
	// briefly changes one message's speed, with no forger.
	briefly := func(m car.Message, length time.Duration, by uint16) []can.Frame {
		return car.Changed(car.Drive(), car.From, car.From+length, func(f *can.Frame) {
			binary.BigEndian.PutUint16(f.Data[:], binary.BigEndian.Uint16(f.Data[:])+by)
		}, m)
	}
	drifting := car.Changed(car.Drive(), car.From, car.End, func(f *can.Frame) {
		drift := min(time.Duration(f.Time)-car.From, 3*second) / (2 * ms)
		binary.BigEndian.PutUint16(f.Data[:], binary.BigEndian.Uint16(f.Data[:])+uint16(drift))
		f.Label = can.Attack
	}, car.Speed)
	noise := car.Noise(2)
	// Each of these takes the speed to where it is no witness, in steps that are no lone leap.
	unavailable := forged(car.Speed, func(v float64, elapsed time.Duration) float64 {
		return min(v+20_000+5e4*float64(elapsed/(20*ms)), 0xFFFF)
	})
	flagged := forged(car.Speed, func(v float64, elapsed time.Duration) float64 { return v + 1<<15 + min(2000*elapsed.Seconds(), 2000) })
	// A leap that is taken back at once must not wipe out what has added up.
	twitching := forged(car.Speed, func(v float64, elapsed time.Duration) float64 {
		if elapsed%(800*ms) > 770*ms {
			v += 2000
		}
		return v + min(2000*elapsed.Seconds(), 1500)
	})
	car.Run(t, signal.Kind, map[string]car.Case{
		"a leap":       car.Convicted(forged(car.Speed, func(v float64, _ time.Duration) float64 { return v + 2000 }), "after a leap from"),
		"a high bit":   car.Convicted(forged(car.Speed, func(v float64, _ time.Duration) float64 { return v + 16384 }), "masquerade: has bytes 0-1"),
		"a standstill": car.Convicted(forged(car.Speed, func(float64, time.Duration) float64 { return 0 }), "at 0 after a leap from"),
		"noise":        car.Convicted(car.Masquerade(car.Wheel, func(f *can.Frame) { copy(f.Data[:], noise(0)) }), "masquerade: "),
		"a freeze":     car.Convicted(forged(car.Speed, func(float64, time.Duration) float64 { return car.Driving(car.From) }), "frozen at"),
		"a drift":      car.Convicted(drifting, "would put it at"),

		"a drift to not available": car.Convicted(unavailable, "at 65535, while"),
		"a drift behind a flag":    car.Convicted(flagged, "would put it at 3"),
		"a drift that twitches":    car.Convicted(twitching, "would put it at"),

		"ordinary driving":         car.Passes(car.Drive()),
		"twice as fast as learned": car.Passes(car.Traffic(car.End, func(at time.Duration) float64 { return 2 * car.Driving(at) })),
		"coming to rest":           car.Passes(car.Stopping()),
		"cruise control":           car.Passes(car.Traffic(car.End, func(at time.Duration) float64 { return car.Driving(min(at, car.From)) })),
		"a spike of one frame":     car.Passes(briefly(car.Wheel, 20*ms, 3000)),
		"a flag far above a speed": car.Passes(briefly(car.Speed, 5*second, 1<<15)),
		"a wheel that slips":       car.Passes(briefly(car.Wheel, second, 700)),
		"a logger that pauses":     car.Passes(car.Without(car.Drive(), car.From, car.From+11*second)),
	})
}
