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

// sample takes one bus, or several as they were joined.
func sample(joined *profile.Bus, buses []*profile.Bus, recordings []Recording) *sampling {
	var total time.Duration
	for _, r := range recordings {
		total += r.duration()
	}
	every := int(total/(maxRows*profile.SampleEvery)) + 1
	s := &sampling{bus: joined, signals: relatable(joined), step: time.Duration(every) * profile.SampleEvery}
	if len(s.signals) < 2 {
		return s
	}
	messages := map[can.Key]*profile.Message{}
	for _, i := range s.signals {
		m := &joined.Messages[joined.Signals[i].Message]
		messages[m.Key] = m
	}
	var running *sampler
	for _, r := range recordings {
		for c := range r.frames {
			frame := c.frame()
			if c.first() {
				running = newSampler(s, every)
			}
			if elapsed := time.Duration(frame.Time - running.sampled); c.first() || elapsed.Abs() >= profile.SampleEvery {
				running.tick(frame.Time)
			}
			if m := messages[can.NewKey(uint8(c.bus), frame.ID, frame.Is(can.Extended))]; m != nil && !c.stretch.strays(buses[c.bus].Strays, c.at) {
				running.read(m, frame)
			}
		}
	}
	return s
}

// warmUp is how many samples a lag needs to forget that it began at nothing.
const warmUp = 8

// sampler adds the rows of one unbroken run of frames.
type sampler struct {
	*sampling
	samples         []profile.Sample
	warm            []int
	heard           []int64
	sampled         int64
	every           int // ticks to a row
	ticks, lastKept int
}

func newSampler(s *sampling, every int) *sampler {
	count := len(s.bus.Signals)
	return &sampler{sampling: s, samples: make([]profile.Sample, count), warm: make([]int, count), heard: make([]int64, count), every: every, lastKept: -every - 1}
}

func (s *sampler) tick(now int64) {
	if time.Duration(now-s.sampled).Abs() > 3*profile.SampleEvery {
		clear(s.warm)
		s.ticks += 2 * s.every
	}
	s.sampled = now
	valid, believed := make([]bool, len(s.samples)), 0
	for _, i := range s.signals {
		sample := &s.samples[i]
		if s.warm[i]++; s.heard[i] == 0 || time.Duration(now-s.heard[i]).Abs() > 2*maxSampledAge || s.bus.Signals[i].Unavailable(int32(sample.Level)) {
			s.warm[i] = 0
		} else if s.warm[i] == 1 {
			sample.Lagged = sample.Level
		}
		if sample.Take(sample.Level); s.warm[i] >= warmUp {
			valid[i], believed = true, believed+1
		}
	}
	if s.ticks++; s.ticks%s.every == 0 && believed*2 > len(s.signals) && len(s.rows) < 2*maxRows {
		s.rows, s.valid, s.follows = append(s.rows, slices.Clone(s.samples)), append(s.valid, valid), append(s.follows, s.ticks-s.lastKept == s.every)
		s.lastKept = s.ticks
	}
}

func (s *sampler) read(m *profile.Message, frame *can.Frame) {
	if frame.Label != can.Normal || frame.Len != m.Len || frame.Is(can.Remote|can.Error) {
		return
	}
	signals := s.bus.SignalsIn(m.Page(m.Multiplexer.Page(&frame.Data)))
	for index := signals.From; index < signals.To; index++ {
		signal := &s.bus.Signals[index]
		s.samples[index].Level, s.heard[index] = float32(signal.Value(payload.Word(&frame.Data, signal.Word))), frame.Time|1
	}
}

// believed reports whether a row holds all that a term reads.
func (s *sampling) believed(row int, term *profile.Term) bool {
	return s.valid[row][term.Signal] && (term.Form != profile.Product || s.valid[row][term.Factor])
}
