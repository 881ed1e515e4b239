// Package load counts the frames that no period accounts for. An attacker who knows
// the other rules can make each frame look right: on a new ID that behaves, in a
// diagnostic transfer, or at a rate that was adopted. What none can hide is that there are more frames than before.
package load

import (
	"fmt"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

// Column is the bus's surplus of frames, in multiples of what is a flood.
const Column = "overload"

// Kind is the evidence of a bus that carries too much.
var Kind = evidence.Kind{Name: "load", Columns: []evidence.Column{{Name: Column, Half: 1}}, New: func(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.Irregular | track.Extra | track.Unknown | track.Vouched)
	return &analyzer{Bus: bus}
}}

const (
	// FloodRate is how many surplus frames of eight bytes a second are a flood, whatever they look like: a sixth of a 500 kbit/s bus.
	FloodRate = 700
	fullBits  = 47 + 8*can.MaxClassicLen // of such a frame
	// A second count fades this many times quicker, so that a flood is over when its frames stop.
	quicker = 16
	fade    = track.BusFade / 2
)

type analyzer struct {
	*evidence.Bus
	surplus, lately track.Level
}

func (a *analyzer) State() []any { return []any{&a.surplus, &a.lately} }

func (a *analyzer) Observe(step *track.Step) {
	if step.Surplus == 0 || a.Blur() > track.LongBlur {
		return
	}
	const perSecond = float32(time.Second / fade)
	frames := float32(step.Surplus*float32(step.WireBits())) / fullBits
	rate, rateNow := perSecond*a.surplus.Add(frames, a.Now, fade), perSecond*quicker*a.lately.Add(frames, a.Now, fade/quicker)
	if a.Beyond(&a.Profile.Surplus, rate) == 0 || rate < FloodRate || rateNow < FloodRate/2 {
		return
	}
	// A frame that has its own turn at the profile's period is not the surplus one, nor is one that the flood only held up.
	if s := step.Stream; !a.Suspected() && step.Role&(track.Irregular|track.Extra) != 0 && (s.Pending == 0 && s.Period == s.Nominal || !s.Outnumbered(step.Message)) {
		return
	}
	a.Suspect()
	a.Certain()
	a.Set(0, rate/FloodRate)
	a.Cite(evidence.Finding{Value: float64(rate), High: float64(max(FloodRate, track.Margin*a.Profile.Surplus))})
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	return evidence.Fact{
		Text: fmt.Sprintf("the bus carries %d kbit/s or more that no period accounts for", int(x.Value*fullBits/10_000)*10), Alone: true,
		Quantity: evidence.BusRate, Value: x.Value, High: x.High,
	}
}
