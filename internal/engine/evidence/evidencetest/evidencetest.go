// Package evidencetest runs analyzers over made-up traffic, with no classifier.
package evidencetest

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
)

// Every returns frames of an ID at an interval, from one time up to another. data gives the payload at each time.
func Every(id uint32, interval, from, to time.Duration, data func(at time.Duration) []byte) (frames []can.Frame) {
	for at := from; at < to; at += interval {
		frame := can.Frame{Time: int64(at), ID: id}
		if id > can.MaxStandardID {
			frame.Flags = can.Extended
		}
		frame.Len = uint8(copy(frame.Data[:], data(at)))
		frames = append(frames, frame)
	}
	return frames
}

// Constant is data that never changes.
func Constant(data ...byte) func(time.Duration) []byte {
	return func(time.Duration) []byte { return data }
}

// Forged labels frames as an attack's.
func Forged(frames []can.Frame) []can.Frame {
	for i := range frames {
		frames[i].Label = can.Attack
	}
	return frames
}

// Merge returns all the frames in order of time.
func Merge(streams ...[]can.Frame) []can.Frame {
	frames := slices.Concat(streams...)
	slices.SortStableFunc(frames, func(a, b can.Frame) int { return cmp.Compare(a.Time, b.Time) })
	return frames
}

// Without returns the frames but for those of some IDs, or of all if none is given, between two times.
func Without(frames []can.Frame, from, to time.Duration, ids ...uint32) []can.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f can.Frame) bool {
		return f.Time >= int64(from) && f.Time < int64(to) && (len(ids) == 0 || slices.Contains(ids, f.ID))
	})
}

// Learn returns the profile of some traffic.
func Learn(frames []can.Frame) *profile.Bus {
	return infer.Bus(&profile.Bus{}, []infer.Stretch{frames}, nil)
}
