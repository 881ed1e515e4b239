package infer

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/profile"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

// Stretch is an unbroken run of one bus's frames. Those labelled
// as attacks are never learned from.
type Stretch []can.Frame

// Duration returns the time that a stretch covers, leaving out clock restarts and pauses.
func (s Stretch) Duration() (total time.Duration) {
	for i := 1; i < len(s); i++ {
		if step := time.Duration(s[i].Time - s[i-1].Time); step < 10*time.Second && step > -time.Second/10 {
			total += step
		}
	}
	return max(total, 0)
}

// history is one ID's normal frames. A nil entry stands between stretches.
type history struct {
	key    can.Key
	frames []*can.Frame
	count  int64
	remote bool
}

// gather sorts frames by ID, keeping the commonest IDs if there are too many.
func gather(stretches []Stretch, strays *profile.Strays) []*history {
	byKey := map[can.Key]*history{}
	for _, stretch := range stretches {
		for i := range stretch {
			frame := &stretch[i]
			if frame.Label != can.Normal || frame.Is(can.Error) || stretch.strays(strays, i) {
				continue
			}
			key := can.NewKey(0, frame.ID, frame.Is(can.Extended))
			h := byKey[key]
			if h == nil {
				if len(byKey) >= 32*profile.MaxMessages {
					continue
				}
				h = &history{key: key}
				byKey[key] = h
			}
			if frame.Is(can.Remote) {
				h.remote = true
				continue
			}
			h.frames, h.count = append(h.frames, frame), h.count+1
		}
		for _, h := range byKey {
			if n := len(h.frames); n > 0 && h.frames[n-1] != nil {
				h.frames = append(h.frames, nil)
			}
		}
	}
	all := slices.SortedFunc(maps.Values(byKey), func(a, b *history) int {
		return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.key, b.key))
	})
	return all[:min(len(all), profile.MaxMessages)]
}

// Structure shows in a few thousand frames, so long histories are sampled in runs.
const (
	sampledRuns = 24
	runLength   = 250
)

func (h *history) sample() []*can.Frame {
	if len(h.frames) <= sampledRuns*runLength {
		return h.frames
	}
	var sample []*can.Frame
	for run := range sampledRuns {
		start := run * (len(h.frames) - runLength) / (sampledRuns - 1)
		sample = append(append(sample, h.frames[start:start+runLength]...), nil)
	}
	return sample
}

func intervalsOf(frames []*can.Frame) (intervals []time.Duration) {
	for i := 1; i < len(frames); i++ {
		if frames[i-1] != nil && frames[i] != nil && frames[i].Time >= frames[i-1].Time {
			intervals = append(intervals, time.Duration(frames[i].Time-frames[i-1].Time))
		}
	}
	return intervals
}

// seriesOf returns the payloads of the message's usual length, with a break where frames are missing.
func seriesOf(frames []*can.Frame, m *profile.Message) (series payload.Series) {
	var last *can.Frame
	for _, frame := range frames {
		usable := frame != nil && frame.Len == m.Len
		if last != nil && (!usable || m.Periodic && time.Duration(frame.Time-last.Time).Abs() > 8*m.Period) {
			series = append(series, nil)
		}
		if last = nil; usable {
			series, last = append(series, &frame.Data), frame
		}
	}
	return series
}

func (h *history) lengths() (commonest uint8, all uint64) {
	var counts [can.MaxLen + 1]int
	for _, frame := range h.frames {
		if frame != nil {
			counts[frame.Len]++
			all |= profile.LengthBit(frame.Len)
		}
	}
	return uint8(slices.Index(counts[:], slices.Max(counts[:]))), all
}
