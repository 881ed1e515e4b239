package rate

import (
	"math/bits"
	"slices"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/payload"
)

// A payload has gone back if it is this many bits nearer to an earlier one than to the last.
const farBits = 4

// order is a message's last frames, whoever sent them.
type order struct {
	Recent  [4]uint64 // their last different payloads, folded into a word and without counters and checksum, the newest first
	Heard   uint8
	Same    uint8 // frames in a row that told nothing new
	Before  uint8 // likewise, before the last that did
	Count   uint8
	Novelty uint8
}

// place is how a frame follows the one before it.
type place struct {
	counts    bool // its counter moves on by one
	miscounts bool // its counter stands or goes back
	returns   bool // its payload goes back to an earlier one
	far       bool // and by more than a value that dithers does
	resumes   bool // it goes on with a run of one payload that a single frame broke
	random    bool
	novel     bool // it has more bits that training never showed than the last
	stranger  bool // of two senders, it is likelier the forger's
}

func (o *order) take(bus *profile.Bus, step *track.Step) (p place) {
	m, value, novel := step.Message, payload.Word(&step.Data, 0), 0
	for i := step.Parts.From; i < step.Parts.To; i++ {
		part, word := &bus.Parts[i], payload.Word(&step.Data, uint8(i-step.Parts.From))
		if i == step.Parts.From {
			value = 0
		}
		value, novel = value^word&^part.Ruled, novel+bits.OnesCount64((word^part.Sample)&^part.Changed)
	}
	novelty := uint8(min(novel, 255))
	if len(m.Counters) > 0 {
		counter := &m.Counters[0]
		count := uint8(counter.Get(&step.Data))
		advance := counter.Advance(o.Count&uint8(len(counter.Place)-1), count)
		p.counts = advance == 1
		// A slow message's counter may count time and not frames, and a logger may lose a few.
		p.miscounts, o.Count = o.Heard > 0 && (advance == 0 && (step.Stream.Even < track.EvenRun || m.Period < profile.SlowPeriod) || advance < 0 || advance > max(1, len(counter.Cycle)/4)), count
	}
	run := o.Same
	if o.Same = track.Increment(o.Same); o.Heard == 0 {
		o.Recent = [4]uint64{value, value, value, value}
	} else if value != o.Recent[0] {
		last, nearest := distance(value, o.Recent[0]), min(distance(value, o.Recent[1]), distance(value, o.Recent[2]), distance(value, o.Recent[3]))
		o.Same, p.far = 0, nearest*2 < last && (last-nearest >= farBits || novelty != o.Novelty)
		p.resumes, o.Before = value == o.Recent[1] && run == 0 && o.Before >= 2, run
		p.returns, p.random = p.far || nearest == 0, evidence.Random(step.Frame, o.Recent[0], o.Recent[1])
	}
	again := o.Same == 0 && slices.Contains(o.Recent[1:], value)
	p.novel = novelty > o.Novelty
	p.stranger = p.novel || novelty == o.Novelty && (p.random || step.Interval*2 < m.Period || again)
	if o.Novelty, o.Heard = novelty, track.Increment(o.Heard); o.Same == 0 {
		o.Recent = [4]uint64{value, o.Recent[0], o.Recent[1], o.Recent[2]}
	}
	return p
}

// distance adds up the bits that each byte's difference takes, the short way round.
func distance(a, b uint64) (sum int) {
	for ; a != b; a, b = a>>8, b>>8 {
		sum += bits.Len8(min(uint8(a-b), uint8(b-a)))
	}
	return sum
}
