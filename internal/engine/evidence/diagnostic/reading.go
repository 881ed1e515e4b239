package diagnostic

import (
	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/isotp"
	"github.com/canward/canward/internal/wire/j1939"
	"github.com/canward/canward/internal/wire/uds"
)

// reading is a frame as a part of diagnostics.
type reading struct {
	isotp.PDU
	message uds.Message // in a single or first frame
	short   bool        // the frame has under eight bytes
	trust   trust
}

func (r *reading) parse(frame *can.Frame, addressed bool) bool {
	ok := r.Parse(frame, addressed)
	if r.short = frame.Len < can.MaxClassicLen; ok && r.Kind <= isotp.First {
		r.message = uds.Parse(r.Data, r.Size)
	}
	return ok
}

// wellFormed reports whether the frame begins a message that a standard defines.
func (r *reading) wellFormed() bool { return r.Kind <= isotp.First && r.message.WellFormed() }

func (r *reading) padded() bool { return len(r.Padding) >= 2 && r.EvenlyPadded() }

// snug reports whether a single frame's length is borne out by the rest: absent, or even.
func (r *reading) snug() bool { return r.padded() || r.short && len(r.Padding) == 0 }

// plain reports whether the frame is a whole message that few random bytes could be.
func (r *reading) plain() bool { return r.Kind == isotp.Single && r.wellFormed() && r.snug() }

// tidy is plain, but for a frame among a fuzzer's, where a short one proves nothing.
func (a *analyzer) tidy(r *reading) bool { return r.plain() && (r.padded() || !a.Fuzzed()) }

// credible reports whether a request counts by itself, with no answer.
func (a *analyzer) credible(r *reading) bool {
	if r.trust >= reserved {
		return a.tidy(r) || r.wellFormed() && !a.Fuzzed()
	}
	return r.trust == customary && a.tidy(r) && !r.message.Service.IsOBD() && !a.doubted(r.Channel.Key)
}

// read decides whether a frame begins with an address. Many can be read either way: 07 30 00 00 is a
// flow control for ECU 07, or an input/output control. The ID's usual way wins unless the other makes more sense.
func (a *analyzer) read(r *reading, step *track.Step) bool {
	key := can.NewKey(0, step.ID, step.Is(can.Extended))
	if group := j1939.ID(step.ID).PGN(); key.Extended() && (group.IsTransport() || group.MayBeFastPacket()) {
		return false // their sequence numbers and data look like anything
	}
	trust, addressed := a.trustIn(key, step.Index)
	if trust == unheard && a.Fuzzed() {
		return false // random bytes on a random ID may read as anything
	}
	var other reading
	if !r.Parse(step.Frame, false) && !other.Parse(step.Frame, true) {
		a.doubt(key)
		return false
	}
	r.trust, other.trust = trust, trust
	usual, best := a.sense(r, step.Frame, addressed), a.sense(&other, step.Frame, !addressed)
	if best > usual && (trust < established || usual <= parses) {
		*r = other
	} else {
		best = usual
	}
	// A channel may carry a protocol that is not known here, but not in two ways of addressing.
	if trust < established && best == parses && r.Kind == isotp.Single || trust == established && usual == nonsense {
		a.doubt(key)
	}
	return true
}

// How much sense a reading makes.
const (
	nonsense = iota
	parses
	fits
	convinces
	answers
)

func (a *analyzer) sense(r *reading, frame *can.Frame, addressed bool) int {
	switch {
	case !r.parse(frame, addressed):
		return nonsense
	case r.trust < established && r.Kind <= isotp.First && r.message.Kind != uds.Request && a.answered(r) != nil:
		return answers
	case r.plain() || a.Decoder.Expects(&r.PDU, a.Now):
		return convinces
	case r.wellFormed():
		return fits
	}
	return parses
}
