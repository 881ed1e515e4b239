package infer

import (
	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/profile"
)

// Vehicle returns all that some recordings add to the earlier buses: their Structure, virtual
// sensors, and bounds so wide that nothing in the recordings exceeds them. Each bus's hint may be nil.
func Vehicle(earlier []*profile.Bus, recordings []Recording, hints []func(can.Key) Hint) []*profile.Bus {
	buses, moves := make([]*profile.Bus, len(earlier)), make([][]int32, len(earlier))
	for i := range buses {
		buses[i], moves[i] = structure(earlier[i], stretchesOf(recordings, i), hints[i])
	}
	for i, bus := range buses {
		renumber(bus, moves[i], moves)
		relate(bus, earlier[i], stretchesOf(recordings, i))
	}
	fitAcross(buses, recordings)
	calibrate(buses, recordings)
	return buses
}

// Bus is Vehicle for one bus alone.
func Bus(earlier *profile.Bus, stretches []Stretch, hint func(can.Key) Hint) *profile.Bus {
	bus := Structure(earlier, stretches, hint)
	relate(bus, earlier, stretches)
	calibrate([]*profile.Bus{bus}, []Recording{{stretches}})
	return bus
}

func relate(bus, earlier *profile.Bus, stretches []Stretch) {
	if fitSensors(bus, stretches); earlier.Frames == 0 { // later traffic can only disprove them
		bus.Twins = findTwins(bus, stretches)
	}
}

// Streams is Bus without new virtual sensors, which a classifier's rows owe nothing to.
func Streams(earlier *profile.Bus, stretches []Stretch) *profile.Bus {
	bus := Structure(earlier, stretches, nil)
	calibrate([]*profile.Bus{bus}, []Recording{{stretches}})
	return bus
}

func calibrate(buses []*profile.Bus, recordings []Recording) {
	panels := make([]*evidence.Panel, len(buses))
	for i, bus := range buses {
		panels[i] = evidence.NewPanel(bus, builtin.Kinds, true)
	}
	evidence.Join(panels)
	for _, r := range recordings {
		for c := range r.frames {
			panel := panels[c.bus]
			if frame := c.frame(); frame.Label == can.Normal {
				panel.Observe(frame)
			} else {
				panel.Skip(frame)
			}
			if c.last() {
				panel.End()
				panel.Reset()
			}
		}
	}
	for _, panel := range panels {
		panel.Conclude()
	}
}
