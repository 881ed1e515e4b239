package infer

import (
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
)

// fitAcross gives a law on another bus to each signal that has none on its own. A
// bus that has only a copy or two of the vehicle's speed learns that they are that.
func fitAcross(buses []*profile.Bus, recordings []Recording) {
	recordings = slices.DeleteFunc(slices.Clone(recordings), func(r Recording) bool {
		return len(slices.DeleteFunc(slices.Clone(r), func(stretches []Stretch) bool { return len(stretches) == 0 })) < 2
	})
	if len(recordings) == 0 {
		return
	}
	joined, firsts := join(buses)
	busOf := func(signal int32) int { return int(joined.Messages[joined.Signals[signal].Message].Key.Bus()) }
	sample(joined, buses, recordings).fitEach(func(f fitter) {
		home := busOf(f.target.Signal)
		signal := &buses[home].Signals[f.target.Signal-firsts[home]]
		if hasOwnLaw(signal) || len(signal.Sensors) > 0 && signal.Sensors[0].Bus != 0 && !f.showsRange() {
			return
		}
		var best profile.Sensor
		for other := range buses {
			sensor, ok := f.best(func(input int32) bool { return other != home && busOf(input) == other })
			if ok && sensor.Proven && (best.Bus == 0 || sensor.Error < best.Error) {
				best = reading(sensor, func(input int32) int32 { return input - firsts[other] })
				best.Bus = uint16(other) + 1
			}
		}
		if best.Bus != 0 {
			signal.Inertial = signal.Inertial || f.signal.Inertial
			borrow(signal, best)
		}
	})
}

// join returns a bus that has the messages of several, with the bus in their keys, and the index there of each one's first signal.
func join(buses []*profile.Bus) (joined *profile.Bus, firsts []int32) {
	joined = new(profile.Bus)
	for number, bus := range buses {
		messages, parts, signals := int32(len(joined.Messages)), int32(len(joined.Parts)), int32(len(joined.Signals))
		firsts = append(firsts, signals)
		for _, m := range bus.Messages {
			m.Key, m.Parts = can.NewKey(uint8(number), m.Key.ID(), m.Key.Extended()), profile.Span{From: m.Parts.From + parts, To: m.Parts.To + parts}
			joined.Messages = append(joined.Messages, m)
		}
		for _, part := range bus.Parts {
			part.Signals = profile.Span{From: part.Signals.From + signals, To: part.Signals.To + signals}
			joined.Parts = append(joined.Parts, part)
		}
		for _, signal := range bus.Signals {
			signal.Message += messages
			joined.Signals = append(joined.Signals, signal)
		}
	}
	return joined, firsts
}

func hasOwnLaw(signal *profile.Signal) bool {
	return slices.ContainsFunc(signal.Sensors, func(s profile.Sensor) bool { return s.Proven && s.Independent() })
}

// borrow makes a law on another bus a signal's best sensor, in place of any such, or else of the looser of two of other messages.
func borrow(signal *profile.Signal, law profile.Sensor) {
	own := slices.DeleteFunc(signal.Sensors, func(s profile.Sensor) bool { return s.Bus != 0 })
	if len(own) > 1 && !own[1].Inside {
		own = slices.Delete(own, 1, 2)
	}
	signal.Sensors = slices.Insert(own, 0, law)
}
