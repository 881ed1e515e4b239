package infer

import (
	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/profile"
)

// Bus returns all that the stretches add to an earlier bus: its Structure, virtual
// sensors, and bounds so wide that nothing in the stretches exceeds them. hint may be nil.
func Bus(earlier *profile.Bus, stretches []Stretch, hint func(can.Key) Hint) *profile.Bus {
	bus := Structure(earlier, stretches, hint)
	if fitSensors(bus, stretches); earlier.Frames == 0 { // later traffic can only disprove them
		bus.Twins = findTwins(bus, stretches)
	}
	return calibrated(bus, stretches)
}

// Streams is Bus without new virtual sensors, which a classifier's rows owe nothing to.
func Streams(earlier *profile.Bus, stretches []Stretch) *profile.Bus {
	return calibrated(Structure(earlier, stretches, nil), stretches)
}

func calibrated(bus *profile.Bus, stretches []Stretch) *profile.Bus {
	panel := evidence.NewPanel(bus, builtin.Kinds, true)
	for _, stretch := range stretches {
		panel.Reset()
		for i := range stretch {
			if frame := &stretch[i]; frame.Label == can.Normal {
				panel.Observe(frame)
			} else {
				panel.Skip(frame)
			}
		}
		panel.End()
	}
	panel.Conclude()
	return bus
}
