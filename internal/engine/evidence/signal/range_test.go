package signal_test

import (
	"encoding/binary"
	"math"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
)

// number returns the frames of a message that carries one, up to a time.
func number(id uint32, to time.Duration, value func(at time.Duration) float64) []can.Frame {
	return car.Every(id, 20*ms, time.Duration(id%16)*ms, to, func(at time.Duration) []byte {
		return binary.BigEndian.AppendUint16(nil, uint16(value(at)))
	})
}

func wave(at time.Duration) float64 { return math.Sin(at.Seconds()*0.9) + math.Sin(at.Seconds()*0.37) }

func TestAProductHoldsOnlyWhereTrainingWas(t *testing.T) {
	// The tyres' grip runs out, so the yaw grows ever less with the steering.
	cornering := func(to time.Duration, lock, lie float64) []can.Frame {
		return car.Merge(car.Traffic(to, car.Driving), number(0x501, to, func(at time.Duration) float64 { return 1<<15 + lock*wave(at) }),
			number(0x502, to, func(at time.Duration) float64 {
				return 1<<15 + math.Tanh(lock*wave(at)/4000)*car.Driving(at) + lie*min(max((at-car.From).Seconds()/2, 0), 1)
			}))
	}
	bus := car.Learn(cornering(3*time.Minute, 500, 0))
	if _, blamed := car.Count(bus, cornering(car.End, 500, 900), (*evidence.Panel).Convicts); blamed == 0 {
		t.Error("a yaw that drifts is not blamed")
	}
	if _, blamed := car.Count(bus, cornering(time.Minute, 4000, 0), (*evidence.Panel).Convicts); blamed > 0 {
		t.Errorf("%d frames of tighter corners are blamed", blamed)
	}
}

func TestALeapMustBeLargerWhereTrainingNeverWas(t *testing.T) {
	engine := func(to time.Duration, about, leap float64) []can.Frame {
		return car.Merge(car.Traffic(to, car.Driving), number(0x501, to, func(at time.Duration) float64 {
			if at > car.From {
				return about + 250*wave(at) + leap
			}
			return about + 250*wave(at)
		}))
	}
	bus := car.Learn(engine(3*time.Minute, 1000, 0))
	for _, tc := range []struct {
		about, leap float64
		blamed      bool
	}{{1000, 300, true}, {3000, 300, false}, {3000, 900, true}} {
		if _, blamed := car.Count(bus, engine(car.End, tc.about, tc.leap), (*evidence.Panel).Convicts); blamed > 0 != tc.blamed {
			t.Errorf("a leap of %v at about %v: %d frames are blamed", tc.leap, tc.about, blamed)
		}
	}
}
