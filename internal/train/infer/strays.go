package infer

import (
	"math/bits"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	// A payload that comes right after the frames of this many IDs, and under those IDs, belongs to none of them.
	strayHosts = 3
	// It takes this many such payloads, alike in this many bits, to show a fault.
	leastStrays, leastFixedBits = 20, 16
)

// findStrays looks for a logger that writes the frames of some message under the ID of whichever frame came before.
func findStrays(stretches []Stretch) *profile.Strays {
	hosts, frames := map[uint64][]can.Key{}, 0
	for _, stretch := range stretches {
		frames += len(stretch)
		for i := 1; i < len(stretch); i++ {
			f, word := &stretch[i], payload.Word(&stretch[i].Data, 0)
			if f.Data[0] == stretch[i-1].Data[0]+1 {
				continue // the next packet of a long message, or page of a burst, which like devices may all send
			}
			if (&profile.Strays{}).Include(f, stretch[i-1].Key(), payload.Word(&stretch[i-1].Data, 0)) && f.Label == can.Normal &&
				len(hosts[word]) < strayHosts && !slices.Contains(hosts[word], f.Key()) {
				hosts[word] = append(hosts[word], f.Key())
			}
		}
	}
	shared, some, all := 0, uint64(0), ^uint64(0)
	for word, keys := range hosts {
		if len(keys) == strayHosts {
			shared, some, all = shared+1, some|word, all&word
		}
	}
	// Training shows only some of the values of a digit.
	const lowDigits = 0x0F0F0F0F0F0F0F0F
	fixed := ^(payload.WholeBytes((some^all)&lowDigits)&lowDigits | payload.WholeBytes((some^all)&^lowDigits)&^lowDigits)
	strays := &profile.Strays{Fixed: fixed, Value: all & fixed}
	if shared < leastStrays || bits.OnesCount64(strays.Fixed) < leastFixedBits {
		return nil
	}
	for _, stretch := range stretches {
		for i := range stretch {
			if stretch.strays(strays, i) {
				strays.Share += 1 / float32(frames)
			}
		}
	}
	return strays
}

func (s Stretch) strays(strays *profile.Strays, at int) bool {
	return strays != nil && at > 0 && strays.Include(&s[at], s[at-1].Key(), payload.Word(&s[at-1].Data, 0))
}
