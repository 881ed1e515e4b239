package motion_test

import (
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
)

func TestWhetherTheVehicleMoves(t *testing.T) {
	const second = time.Second
	speeds := []car.Message{car.Speed, car.Wheel, car.Dash}
	for name, tc := range map[string]struct {
		frames         []can.Frame
		moving, atRest bool // at To
	}{
		"driving":                 {car.Drive(), true, false},
		"having come to rest":     {car.Stopping(), false, true},
		"parked from the start":   {car.Traffic(car.End, func(time.Duration) float64 { return 0 }), false, true},
		"creeping":                {car.Traffic(car.End, func(at time.Duration) float64 { return car.Driving(at) / 40 }), false, false},
		"driving off":             {car.Traffic(car.End, func(at time.Duration) float64 { return max(0, 800*(at-car.To+3*second).Seconds()) }), true, false},
		"one speed forged to 0":   {car.Changed(car.Drive(), car.From, car.End, func(f *can.Frame) { clear(f.Data[:2]) }, car.Speed), true, false},
		"one forged while parked": {car.Merge(car.Without(car.Stopping(), car.From, car.End, car.Speed.ID), car.Speed.Frames(car.From, car.End, car.Driving)), false, false},
		"speeds not available":    {car.Changed(car.Stopping(), car.From, car.End, func(f *can.Frame) { f.Data[0], f.Data[1] = 0xFF, 0xFF }, speeds...), false, true},
		"speeds just silenced":    {car.Without(car.Drive(), car.To-second, car.End, car.Speed.ID, car.Wheel.ID, car.Dash.ID), true, false},
	} {
		t.Run(name, func(t *testing.T) {
			panel := evidence.NewPanel(car.Car(), builtin.Kinds, false)
			for _, frame := range car.Without(tc.frames, car.To, 2*car.End) {
				panel.Observe(&frame)
			}
			if panel.Moving != tc.moving || panel.AtRest != tc.atRest {
				t.Errorf("moving is %v, and at rest %v", panel.Moving, panel.AtRest)
			}
		})
	}
}
