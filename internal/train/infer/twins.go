package infer

import (
	"math/bits"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	// Twins flip together this many times. A bit that flips far more often is no flag.
	leastFlips, mostFlips = 8, 400
	twinLag               = 300 * time.Millisecond
	mostFlags             = 4096 // all pairs are tried
)

// flips is when a flag changed. It is inverted if it first fell.
type flips struct {
	profile.Flag
	times []int64
}

func (f *flips) with(other *flips) bool {
	return slices.EqualFunc(f.times, other.times, func(a, b int64) bool { return time.Duration(a-b).Abs() <= twinLag })
}

// findTwins returns the flags that flip together in several messages.
func findTwins(bus *profile.Bus, stretches []Stretch) (found []profile.Twins) {
	var flags []*flips
	for _, h := range gather(stretches, bus.Strays) {
		if m := bus.Find(h.key); m != nil && m.Regular() && m.Period <= maxSampledAge && m.Multiplexer == nil && len(flags) < mostFlags {
			flags = append(flags, flipsOf(bus, m, h.frames)...)
		}
	}
	for len(flags) > 0 {
		var twins profile.Twins
		first, keys := flags[0], map[can.Key]bool{}
		flags = slices.DeleteFunc(flags, func(f *flips) bool {
			together := f.with(first)
			if together {
				twins, keys[f.Key] = append(twins, f.Flag), true
			}
			return together
		})
		if len(keys) >= profile.LeastTwins {
			found = append(found, twins)
		}
	}
	return found
}

func flipsOf(bus *profile.Bus, m *profile.Message, frames []*can.Frame) (flags []*flips) {
	for i, part := range bus.PartsOf(m) {
		var byBit [64]flips
		word, mask := uint8(i), bus.Flags(&part)
		for at := 1; at < len(frames) && mask != 0; at++ {
			if frames[at-1] == nil || frames[at] == nil {
				continue
			}
			before := payload.Word(&frames[at-1].Data, word)
			for diff := (before ^ payload.Word(&frames[at].Data, word)) & mask; diff != 0; diff &= diff - 1 {
				bit := uint8(bits.TrailingZeros64(diff))
				if byBit[bit].times == nil {
					byBit[bit].Flag = profile.Flag{Key: m.Key, Field: payload.Field{Word: word, Shift: bit, Width: 1}, Inverted: before>>bit&1 != 0}
				}
				byBit[bit].times = append(byBit[bit].times, frames[at].Time)
			}
		}
		for _, f := range byBit {
			if len(f.times) >= leastFlips && len(f.times) <= mostFlips {
				flags = append(flags, &f)
			}
		}
	}
	return flags
}
