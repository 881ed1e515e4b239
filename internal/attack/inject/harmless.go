package inject

import (
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// Harmless returns the traffic with something in it that training did not show
// and that is no attack. A classifier that never saw such things would alarm at them.
func (s *Scene) Harmless() []can.Frame {
	kinds := []func() []can.Frame{
		s.stateChange, s.stateChange, s.NewLife, s.events, s.events, s.events, s.rateChange, s.restart,
		s.powerChange, s.newMessages, s.newMessages, s.newMessages, s.logger, s.logger,
	}
	return kinds[s.Random.IntN(len(kinds))]()
}

// onTarget changes the target's frames from the window's start on, as its own ECU would.
func (s *Scene) onTarget(change func(*can.Frame)) []can.Frame {
	return s.rewrite(func(frame *can.Frame) bool {
		if frame.Time >= s.From && s.isTarget(frame) {
			change(frame)
			Seal(s.Target, frame)
		}
		return true
	})
}

// stateChange switches many flags at once, perhaps only for a while, and may move the signals that follow no other.
func (s *Scene) stateChange() []can.Frame {
	flags, until := s.someFlags(1+s.Random.IntN(1+s.Random.IntN(36))), s.From+int64(s.between(10*ms, 20*time.Second))
	shift := s.Random.Uint32() * uint32(s.Random.IntN(2))
	signals := s.Bus.SignalsOf(s.Target)
	return s.onTarget(func(frame *can.Frame) {
		if frame.Time > until {
			return
		}
		for i := range signals {
			if signal := &signals[i]; len(signal.Sensors) == 0 {
				signal.Set(&frame.Data, signal.Get(&frame.Data)+shift>>i)
			}
		}
		flip(frame, &flags)
	})
}

// NewLife makes bits move that stood still, as when a parked vehicle drives off.
func (s *Scene) NewLife() []can.Frame {
	live, calm := s.someFlags(4+s.Random.IntN(44)), s.Random.IntN(3)
	var flags payload.Mask
	return s.onTarget(func(frame *can.Frame) {
		for word := range flags {
			noise := s.Random.Uint64() & live[word]
			for range calm {
				noise &= s.Random.Uint64()
			}
			flags[word] ^= noise
		}
		flip(frame, &flags)
	})
}

// events sends the target at once whenever flags change, as well as on its period.
func (s *Scene) events() []can.Frame {
	// Few fast messages are also sent on a change, and then for a flag or two.
	fast := s.Target.Period < profile.SlowPeriod
	if fast && s.chance(0.85) {
		return s.logger()
	}
	repeats, spacing := 1+2*s.Random.IntN(2), min(s.between(10*ms, 50*ms), s.Target.Period/2)
	flags := s.someFlags(1 + s.Random.IntN(1+s.Random.IntN(12)))
	if fast {
		flags = s.someFlags(1 + s.Random.IntN(2))
	}
	changes := s.ticksFrom(s.From, s.between(400*ms, 6*time.Second), 0.7)
	var times []int64
	for _, at := range changes {
		for i := range repeats {
			times = append(times, at+int64(i)*int64(spacing))
		}
	}
	return s.resend(times, func(frame *can.Frame) {
		if past, _ := slices.BinarySearch(changes, frame.Time+1); past%2 == 1 {
			flip(frame, &flags)
		}
	})
}

// rateChange sends a slow target several times as often for a while.
func (s *Scene) rateChange() []can.Frame {
	if s.Target.Period < profile.SlowPeriod {
		return s.restart()
	}
	factor := min([]time.Duration{2, 4, 5, 10}[s.Random.IntN(4)], s.Target.Period/(18*ms))
	flags := s.someFlags(s.Random.IntN(3))
	var times []int64
	for _, frame := range s.genuine() {
		for i := time.Duration(1); i < factor && s.inWindow(frame); i++ {
			times = append(times, frame.Time+int64(s.Target.Period*i/factor))
		}
	}
	return s.resend(times, func(frame *can.Frame) {
		if len(times) > 0 && frame.Time >= times[0] {
			flip(frame, &flags)
		}
	})
}

// resend adds frames from the target's own ECU, which counts them with the rest.
func (s *Scene) resend(times []int64, change func(*can.Frame)) []can.Frame {
	slices.Sort(times)
	frames, added := make([]can.Frame, 0, len(s.Traffic)+len(times)), 0
	var latest *can.Frame
	send := func(frame can.Frame, at int64) {
		frame.Time = at
		change(&frame)
		Count(s.Target, &frame, added)
		Seal(s.Target, &frame)
		frames = append(frames, frame)
	}
	for i := range s.Traffic {
		frame := &s.Traffic[i]
		for ; len(times) > 0 && times[0] < frame.Time; times = times[1:] {
			if latest != nil {
				added++
				send(*latest, times[0])
			}
		}
		if s.isTarget(frame) {
			latest = frame
			send(*frame, frame.Time)
		} else {
			frames = append(frames, *frame)
		}
	}
	return frames
}

// restart shifts the target's phase and counters, as when its ECU resets.
func (s *Scene) restart() []can.Frame {
	shift, count := s.Random.Int64N(int64(s.Target.Period)), s.Random.IntN(16)*s.Random.IntN(2)
	frames := s.onTarget(func(frame *can.Frame) {
		frame.Time -= shift
		Count(s.Target, frame, count)
	})
	slices.SortStableFunc(frames, byTime)
	return frames
}

// powerChange drops signals to zero or marks them invalid, in the target or in many messages at once.
func (s *Scene) powerChange() []can.Frame {
	value, everywhere := -uint32(s.Random.IntN(2)), s.chance(0.6)
	return s.rewrite(func(frame *can.Frame) bool {
		if !s.inWindow(frame) || !everywhere && !s.isTarget(frame) {
			return true
		}
		if m := s.Bus.Find(frame.Key()); m != nil && frame.Len == m.Len {
			for _, signal := range s.Bus.SignalsOf(m) {
				if everywhere || len(signal.Sensors) == 0 {
					signal.Set(&frame.Data, value)
				}
			}
			Seal(m, frame)
		}
		return true
	})
}

// newMessages brings IDs that training did not hear: a lone slow one, a few
// frames of an event, or those of an ECU that wakes or was awake all along.
func (s *Scene) newMessages() []can.Frame {
	count, start, fastest, most := 1, s.From, profile.SlowPeriod, len(s.Traffic)
	switch s.Random.IntN(5) {
	case 0:
		count, fastest, most = 1+s.Random.IntN(3), 10*ms, 1+s.Random.IntN(4)
	case 1:
		count, start, fastest = 1+s.Random.IntN(1+s.Random.IntN(30)), s.Traffic[0].Time, 8*ms
	case 2, 3:
		count, fastest = 3+s.Random.IntN(1+s.Random.IntN(12)), 8*ms
	}
	var extra []can.Frame
	for i := range count {
		period, live := s.between(fastest, 1200*ms), s.Random.Uint64()&s.Random.Uint64()&s.Random.Uint64()*uint64(s.Random.IntN(2))
		if most < len(s.Traffic) || count > 1 && i < 3 && fastest < profile.SlowPeriod {
			period = s.between(fastest, 50*ms)
		}
		times := s.ticksFrom(start+s.Random.Int64N(int64(period)), period, 0.05)
		extra = append(extra, repeated(s.unknownID(), times[:min(len(times), most, 20)], func(frame *can.Frame) {
			flip(frame, &payload.Mask{s.Random.Uint64() & live})
		})...)
	}
	return s.splice(extra, can.Normal)
}

// logger batches frames, stalls, loses some, or steps its clock.
func (s *Scene) logger() []can.Frame {
	length, loss, style := int64(s.between(2*ms, 150*ms)), s.Random.Float64()/5, s.Random.IntN(6)
	previous := s.Traffic[0].Time
	return s.rewrite(func(frame *can.Frame) bool {
		since := frame.Time - s.From
		switch {
		case since < 0:
		case style == 0:
			frame.Time += length/2 - since%(length/2)
		case style == 1 && since < length:
			frame.Time = s.From + length
		case style == 2:
			return !s.chance(loss)
		case style == 3:
			return since%(8*length) > length
		case style == 4:
			frame.Time -= length
		case style == 5:
			frame.Time = max(frame.Time+s.Random.Int64N(length/8), previous)
		}
		previous = frame.Time
		return true
	})
}
