package sendable

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// A number that is off by a smaller share of its range, or by no more than it moves between two frames, forges nothing that matters.
const leastError = 0.05

// victim is a message under attack, and the signal that the attack forges in it.
type victim struct {
	*profile.Message
	key      can.Key
	genuine  []*can.Frame // of the forged page
	original []*can.Frame
	turns    []*can.Frame // the frames of the traffic that a masquerade takes over
	forgery
}

// forgery is a number or some flags that an attack gives the wrong value.
type forgery struct {
	field   payload.Field
	flags   uint32          // the forged bits of the field, if it is no number
	signal  *profile.Signal // nil for flags
	page    int
	matters bool
}

func newVictim(g *Goal, key can.Key) *victim {
	v := &victim{Message: g.bus.Find(key), key: key, original: only(g.original, key)}
	all := only(g.traffic, key)
	v.genuine = slices.DeleteFunc(slices.Clone(all), func(f *can.Frame) bool { return f.Label != can.Normal })
	if v.Message == nil || len(v.genuine) == 0 || len(v.original) == 0 {
		return nil
	}
	v.page = v.Multiplexer.Page(&v.original[0].Data)
	if v.genuine = v.onPage(v.genuine); len(v.genuine) == 0 || v.page < 0 {
		return nil
	}
	v.original = v.onPage(v.original)
	v.turns = slices.DeleteFunc(v.onPage(all), func(f *can.Frame) bool { return v.original[latest(v.original, f.Time)].Time != f.Time })
	v.findNumber(g.bus)
	if !v.matters {
		v.findFlags(g.bus)
	}
	return v
}

func (v *victim) onPage(frames []*can.Frame) []*can.Frame {
	return slices.DeleteFunc(frames, func(f *can.Frame) bool { return v.Multiplexer.Page(&f.Data) != v.page })
}

func (v *victim) parts(bus *profile.Bus) []profile.Part {
	return bus.PartsOn(v.Message, v.page)
}

// mean averages a measure of each forged frame and the genuine one before it.
func (v *victim) mean(measure func(forged, genuine *payload.Data) float64) float64 {
	const sample = 64
	sum, count := 0.0, 0.0
	for i := 0; i < len(v.original); i += len(v.original)/sample + 1 {
		forged := v.original[i]
		sum, count = sum+measure(&forged.Data, &v.genuine[latest(v.genuine, forged.Time)].Data), count+1
	}
	return sum / count
}

// findNumber picks the signal that the attack moves furthest.
func (v *victim) findNumber(bus *profile.Bus) {
	parts, furthest := v.parts(bus), 0.0
	for i := parts[0].Signals.From; i < parts[len(parts)-1].Signals.To; i++ {
		signal := &bus.Signals[i]
		f := forgery{field: signal.Field, signal: signal, page: v.page}
		distance := v.mean(func(forged, genuine *payload.Data) float64 { return math.Abs(f.value(forged) - f.value(genuine)) })
		// A signal that hardly moved in training would make any change look great.
		if share := distance / max(f.span(), float64(f.field.Max())/16); share > furthest {
			f.matters = share >= leastError && distance > float64(signal.Step+1)
			v.forgery, furthest = f, share
		}
	}
}

// findFlags picks the byte in which the attack changes the most bits that are no number, counter or checksum.
func (v *victim) findFlags(bus *profile.Bus) {
	parts, most := v.parts(bus), 0.0
	for index := range min(v.Len, v.original[0].Len) {
		part, field := &parts[index/8], payload.Field{Word: index / 8, Shift: index % 8 * 8, Width: 8}
		loose, flags := field.In(bus.Flags(part)|^part.Changed&^part.Ruled), uint32(0)
		flipped := v.mean(func(forged, genuine *payload.Data) float64 {
			differing := (field.Get(forged) ^ field.Get(genuine)) & loose
			flags |= differing
			return float64(bits.OnesCount32(differing))
		})
		if flipped > most && (flipped >= 0.5 || v.signal == nil) {
			v.forgery, most = forgery{field: field, flags: flags, page: v.page, matters: flipped >= 0.5}, flipped
		}
	}
}

// overruled reports whether the attack forges something that matters, for ten
// of the genuine sender's turns or more, with about as many frames as that sends or more.
func (v *victim) overruled() bool {
	turns := latest(v.genuine, v.original[len(v.original)-1].Time) - latest(v.genuine, v.original[0].Time)
	return v.matters && turns >= sustainedTurns && 10*len(v.original) >= 9*turns
}

func (f *forgery) value(data *payload.Data) float64 {
	if f.signal.Signed {
		return float64(f.field.Signed(f.field.Get(data)))
	}
	return float64(f.field.Get(data))
}

func (f *forgery) setValue(data *payload.Data, value float64) {
	low, high := 0.0, float64(f.field.Max())
	if f.signal.Signed {
		low, high = -(high+1)/2, (high-1)/2
	}
	f.field.Set(data, uint32(int32(math.Round(min(max(value, low), high)))))
}

// span is the range that training showed.
func (f *forgery) span() float64 { return max(1, float64(f.signal.High-f.signal.Low)) }

// kept returns the bits of the payload's first word that an attacker cannot set freely.
func (v *victim) kept() uint64 {
	var mask payload.Mask
	if v.signal != nil {
		mask.Add(v.field)
	} else {
		mask[v.field.Word] = uint64(v.flags) << v.field.Shift
	}
	if v.Multiplexer != nil {
		mask.Add(v.Multiplexer.Field)
	}
	return mask[0]
}

func (v *victim) String() string {
	switch {
	case v.signal != nil:
		return fmt.Sprintf("%v %v", v.key, v.field)
	case v.flags != 0:
		return fmt.Sprintf("%v %v mask %02X", v.key, v.field, v.flags)
	}
	return v.key.String()
}
