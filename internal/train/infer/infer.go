// Package infer learns a profile from attack-free traffic.
package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/profile"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/base/parallel"
	"github.com/canward/canward/internal/wire/payload"
)

// Hint is what a database says of a message. Each part is used only where the traffic bears it out.
type Hint struct {
	Cycle       time.Duration
	Signals     []payload.Field
	Multiplexer []payload.Field
}

// draft is a message with its parts and signals, before they are laid into a bus.
type draft struct {
	profile.Message
	parts   []profile.Part     // their spans are not set yet
	signals [][]profile.Signal // by part; their sensors still index the earlier bus
	origins [][]int32          // by part: each signal's index in the earlier bus, or -1
	history *history
}

// Structure returns what the stretches add to an earlier bus, which it leaves
// unchanged. To start from nothing, pass a bus with only a name. hint may be nil.
func Structure(earlier *profile.Bus, stretches []Stretch, hint func(can.Key) Hint) *profile.Bus {
	bus, moved := structure(earlier, stretches, hint)
	renumber(bus, moved, nil)
	return bus
}

// structure also returns the new index of each earlier signal, or -1. Sensors still have the old.
func structure(earlier *profile.Bus, stretches []Stretch, hint func(can.Key) Hint) (bus *profile.Bus, moved []int32) {
	bus = new(*earlier)
	bus.Messages, bus.Parts, bus.Signals = nil, nil, nil
	for _, stretch := range stretches {
		bus.Duration += stretch.Duration()
	}
	if bus.Strays == nil {
		bus.Strays = findStrays(stretches)
	}
	drafts := draftsOf(earlier, gather(stretches, bus.Strays))
	parallel.Each(len(drafts), func(i int) {
		if d := drafts[i]; d.history != nil {
			var hinted Hint
			if hint != nil {
				hinted = hint(d.Key)
			}
			d.add(earlier, hinted)
		}
	})
	moved = lay(bus, drafts, len(earlier.Signals))
	markBursts(bus)
	groupByECU(bus)
	return bus, moved
}

// draftsOf starts a draft for every earlier message, and for as many new ones as fit.
func draftsOf(earlier *profile.Bus, histories []*history) []*draft {
	drafts := make([]*draft, len(earlier.Messages))
	byKey := map[can.Key]*draft{}
	for i := range earlier.Messages {
		d := &draft{Message: earlier.Messages[i]}
		d.parts = slices.Clone(earlier.PartsOf(&d.Message))
		for _, part := range d.parts {
			var origins []int32
			for index := part.Signals.From; index < part.Signals.To; index++ {
				origins = append(origins, index)
			}
			d.signals = append(d.signals, slices.Clone(earlier.Signals[part.Signals.From:part.Signals.To]))
			d.origins = append(d.origins, origins)
		}
		drafts[i], byKey[d.Key] = d, d
	}
	for _, h := range histories {
		if d := byKey[h.key]; d != nil {
			d.history = h
		} else if len(drafts) < profile.MaxMessages {
			drafts = append(drafts, &draft{Message: profile.Message{Key: h.key}, history: h})
		}
	}
	slices.SortFunc(drafts, func(a, b *draft) int { return cmp.Compare(a.Key, b.Key) })
	return drafts
}

// add merges the draft's history into it.
func (d *draft) add(earlier *profile.Bus, hint Hint) {
	known := earlier.Find(d.Key)
	if known == nil && d.history.hasFastPackets() {
		d.FastPackets, d.Multiplexer = true, firstFrames()
	}
	if d.FastPackets {
		d.history.keepFirstFrames()
	}
	sample := d.history.sample()
	length, lengths := d.history.lengths()
	timing := learnTiming(intervalsOf(sample))
	timing.Intervals = max(d.history.count-1, 0)
	if timing.Intervals < minIntervals && hint.Cycle >= profile.MinPeriod {
		timing.Period = min(hint.Cycle, timing.Period)
	}
	if timing.Steady() {
		timing.Exact, timing.Precision = exactPeriod(d.history.frames, timing.Period)
	}
	if known == nil {
		d.Len = length
	} else {
		timing = mergeTimings(d.Timing, timing)
	}
	d.Timing, d.Frames = timing, d.Frames+d.history.count
	d.Lengths, d.Remote = d.Lengths|lengths, d.Remote || d.history.remote

	series := seriesOf(sample, &d.Message)
	d.learnRules(series, hint, known == nil)
	d.learnParts(series, hint, known == nil || d.showsMore(series, busyBits(earlier, known)))
}

// lay stores the drafts' parts and signals in flat arrays, and returns where each earlier signal went.
func lay(b *profile.Bus, drafts []*draft, earlierSignals int) (moved []int32) {
	moved = slices.Repeat([]int32{-1}, earlierSignals)
	for index, d := range drafts {
		d.Parts = profile.Span{From: int32(len(b.Parts)), To: int32(len(b.Parts) + len(d.parts))}
		for p, part := range d.parts {
			part.Signals.From = int32(len(b.Signals))
			for s, signal := range d.signals[p] {
				if origin := d.origins[p][s]; origin >= 0 {
					moved[origin] = int32(len(b.Signals))
				}
				signal.Message = int32(index)
				b.Signals = append(b.Signals, signal)
			}
			part.Signals.To = int32(len(b.Signals))
			b.Parts = append(b.Parts, part)
		}
		b.Messages = append(b.Messages, d.Message)
		if d.history != nil {
			b.Frames += d.history.count
		}
	}
	return moved
}

// renumber gives each signal copies of those of its sensors whose inputs are all still there: on its own bus, or on one of the others.
func renumber(bus *profile.Bus, own []int32, others [][]int32) {
	for i := range bus.Signals {
		var kept []profile.Sensor
		for _, sensor := range bus.Signals[i].Sensors {
			moved := own
			if int(sensor.Bus) > len(others) {
				continue
			} else if sensor.Bus != 0 {
				moved = others[sensor.Bus-1]
			}
			if sensor = reading(sensor, func(input int32) int32 { return moved[input] }); !slices.Contains(slices.Collect(sensor.Inputs), -1) {
				kept = append(kept, sensor)
			}
		}
		bus.Signals[i].Sensors = kept
	}
}

// reading returns a copy of a sensor with other indexes for its inputs.
func reading(sensor profile.Sensor, index func(input int32) int32) profile.Sensor {
	sensor.Terms = slices.Clone(sensor.Terms)
	for i := range sensor.Terms {
		term := &sensor.Terms[i]
		if term.Signal = index(term.Signal); term.Form == profile.Product {
			term.Factor = index(term.Factor)
		}
	}
	return sensor
}
