package track

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
)

// Role is what a frame is to its stream. Roles combine into sets with |.
type Role uint8

// The roles.
const (
	Routine   Role = 1 << iota // the next of the genuine stream, and no odder than in training
	Irregular                  // the next of the genuine stream, but odd, or among too many frames
	First                      // the first of its message since a break, taken on trust
	Extra                      // no part of its message's genuine stream
	Unknown                    // the profile lacks its ID, or knows next to nothing of it
	Request                    // a remote frame, as training had for its ID
	Vouched                    // an analyzer knows it for a part of some protocol
	Error                      // an error frame

	Genuine = Routine | Irregular | First
)

// Step is what the tracker made of one frame.
type Step struct {
	*can.Frame
	Role    Role
	Index   int32 // of its message, or -1
	Message *profile.Message
	Stream  *Stream // as the frame left it
	Page    int     // -1 if the multiplexer's value is new
	Parts   profile.Span

	Interval time.Duration // since any frame of the ID
	Turn     Turn
	Fit      Fit // against the last genuine frame
	// Surplus is the share of the frame that no period accounts for. An analyzer that can account for it clears it.
	Surplus float32

	// The rest is not set for a routine frame.

	NovelBits int    // with a value that neither training nor the genuine stream has shown
	Unchanged uint16 // genuine frames since the quiet bits last changed
	Echo      bool   // it has the very payload of the last genuine frame
	LikeRival bool   // it has the very payload of the last extra
	Signed    bool   // it bears the signature of the recent extras
	Disputed  bool   // it was taken for genuine, but might as well be one of the extras around it
	Senders   Senders
}

// publish writes the Step. For a genuine frame, that is before the stream remembers it.
func (t *Tracker) publish(role Role, m *profile.Message, s *Stream, c *candidate) Role {
	if role == Routine && !c.asked {
		return role
	}
	step := &t.Step
	*step = Step{
		Frame: c.Frame, Role: role, Index: c.index, Message: m, Stream: s, Page: c.page, Parts: c.parts,
		Interval: c.gap, Turn: c.turn, Fit: c.fit,
	}
	if role != Routine {
		step.NovelBits, step.Unchanged = t.novelBits(c), s.Unchanged
		step.Echo, step.LikeRival, step.Signed = c.page >= 0 && t.echoes(c), c.repeats(s), c.signed
	}
	return role
}
