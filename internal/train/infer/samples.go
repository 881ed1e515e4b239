package infer

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	maxRows = 1600
	minRows = 60
	// Signals of slower messages are too stale to compare.
	maxSampledAge = 260 * time.Millisecond
	maxSampled    = 160 // signals; all pairs are tried
	minRange      = 24
	minMoves      = 30
)

// sampling is a bus's signals at shared moments, as the detector samples them.
type sampling struct {
	bus     *profile.Bus
	signals []int32            // those worth relating
	rows    [][]profile.Sample // of all the bus's signals
	valid   [][]bool
	follows []bool // the row comes one step after the one before
	step    time.Duration
}

func relatable(bus *profile.Bus) (signals []int32) {
	for i := range bus.Signals {
		s := &bus.Signals[i]
		m := &bus.Messages[s.Message]
		if m.Periodic && m.Period*time.Duration(m.Multiplexer.Pages()) <= maxSampledAge && s.Range() >= minRange && s.Moves >= minMoves {
			signals = append(signals, int32(i))
		}
	}
	fineness := func(i int32) float32 { return bus.Signals[i].Range() / float32(bus.Signals[i].Step+1) }
	slices.SortStableFunc(signals, func(a, b int32) int { return cmp.Compare(fineness(b), fineness(a)) })
	signals = signals[:min(len(signals), maxSampled)]
	slices.Sort(signals)
	return signals
}

func sample(bus *profile.Bus, stretches []Stretch) *sampling {
	var total time.Duration
	for _, stretch := range stretches {
		total += stretch.Duration()
	}
	every := int(total/(maxRows*profile.SampleEvery)) + 1
	s := &sampling{bus: bus, signals: relatable(bus), step: time.Duration(every) * profile.SampleEvery}
	if len(s.signals) < 2 {
		return s
	}
	messages := map[can.Key]*profile.Message{}
	for _, i := range s.signals {
		m := &bus.Messages[bus.Signals[i].Message]
		messages[m.Key] = m
	}
	for _, stretch := range stretches {
		s.add(stretch, messages, every)
	}
	return s
}

// warmUp is how many samples a lag needs to forget that it began at nothing.
const warmUp = 8

func (s *sampling) add(stretch Stretch, messages map[can.Key]*profile.Message, every int) {
	count := len(s.bus.Signals)
	samples, warm, heard := make([]profile.Sample, count), make([]int, count), make([]int64, count)
	sampled, ticks, lastKept := int64(0), 0, -every-1
	for from, at := 0, 0; at < len(stretch) && len(s.rows) < 2*maxRows; at++ {
		now := stretch[at].Time
		elapsed := time.Duration(now - sampled)
		if at > 0 && elapsed.Abs() < profile.SampleEvery {
			continue
		}
		s.readLatest(samples, heard, stretch[from:at], messages)
		if from, sampled = at, now; elapsed.Abs() > 3*profile.SampleEvery {
			clear(warm)
			ticks += 2 * every
		}
		valid, believed := make([]bool, count), 0
		for _, i := range s.signals {
			if warm[i]++; heard[i] == 0 || time.Duration(now-heard[i]).Abs() > 2*maxSampledAge || s.bus.Signals[i].Unavailable(int32(samples[i].Level)) {
				warm[i] = 0
			} else if warm[i] == 1 {
				samples[i].Lagged = samples[i].Level
			}
			if samples[i].Take(samples[i].Level); warm[i] >= warmUp {
				valid[i], believed = true, believed+1
			}
		}
		if ticks++; ticks%every == 0 && believed*2 > len(s.signals) {
			s.rows, s.valid, s.follows = append(s.rows, slices.Clone(samples)), append(s.valid, valid), append(s.follows, ticks-lastKept == every)
			lastKept = ticks
		}
	}
}

// readLatest updates the signals from the last frame of each page.
func (s *sampling) readLatest(samples []profile.Sample, heard []int64, frames Stretch, messages map[can.Key]*profile.Message) {
	for i := range frames {
		frame := &frames[i]
		m := messages[can.NewKey(0, frame.ID, frame.Is(can.Extended))]
		if m == nil || frame.Label != can.Normal || frame.Len != m.Len || frame.Is(can.Remote|can.Error) || frames.strays(s.bus.Strays, i) {
			continue
		}
		signals := s.bus.SignalsIn(m.Page(m.Multiplexer.Page(&frame.Data)))
		for index := signals.From; index < signals.To; index++ {
			signal := &s.bus.Signals[index]
			samples[index].Level, heard[index] = float32(signal.Value(payload.Word(&frame.Data, signal.Word))), frame.Time|1
		}
	}
}

// believed reports whether a row holds all that a term reads.
func (s *sampling) believed(row int, term *profile.Term) bool {
	return s.valid[row][term.Signal] && (term.Form != profile.Product || s.valid[row][term.Factor])
}
