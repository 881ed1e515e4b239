// Package profile holds what a vehicle's normal traffic looks like: which
// messages there are, when they come, what their payloads hold, and how far
// they strayed in training. Package infer learns it.
//
// Field names are part of the model file.
package profile

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	// MaxMessages is how many IDs of one bus a profile keeps: all that 11 bits allow.
	MaxMessages = 2048
	// MinPeriod is about the time that the shortest frame takes on the fastest bus.
	MinPeriod = 100 * time.Microsecond
	// SlowPeriod is the period from which messages are often also sent on a change, or faster while something goes on.
	SlowPeriod = 45 * time.Millisecond

	leastRegularFrames = 20
	wellKnownFrames    = 200
)

// Profile is one vehicle's normal traffic.
type Profile struct {
	Buses []*Bus
}

// Bus is the normal traffic of one bus.
type Bus struct {
	Name      string
	Frames    int64
	Duration  time.Duration
	Messages  []Message // sorted by key
	Parts     []Part
	Signals   []Signal
	Twins     []Twins
	Protocols Protocols
	// Services are the diagnostic services that a model of format 1 allows on every ECU.
	Services []uint8
	// Errors is the most error frames that came within about a second.
	Errors float32
	// Activity is the most signals that moved from one sample to the next, for about a second.
	Activity float32
	// Strays is set if the logger writes some frames under the ID of the frame before them.
	Strays *Strays
	// Surplus is the most frames a second that no period accounts for.
	Surplus float32
}

// Strays is what the frames that a logger writes under a wrong ID have in common.
type Strays struct {
	Fixed, Value uint64 // the bits of their payloads that never differ
	Share        float32
}

// Include reports whether a frame may be one, given the frame before it on its bus. It is false of nil.
func (s *Strays) Include(frame *can.Frame, key can.Key, word uint64) bool {
	value := payload.Word(&frame.Data, 0)
	return s != nil && frame.Key() == key && value != word && value&s.Fixed == s.Value
}

// Span is a range of indexes.
type Span struct{ From, To int32 }

// Message is the frames of one ID.
type Message struct {
	Key     can.Key // with bus 0
	Frames  int64
	Len     uint8  // the commonest length
	Lengths uint64 // see HasLength
	Remote  bool   // it was asked for by remote frames
	// FastPackets says that it carries NMEA 2000's. All else is then of their first frames alone.
	FastPackets bool
	Timing
	// ECU is the same for messages that one clock sends, or zero if the message shares none.
	ECU uint16

	Counters    []payload.Counter
	Checksum    *payload.Checksum
	Multiplexer *payload.Multiplexer
	Parts       Span // for each page, one per word

	Usual Usual
}

// Timing is when a message is sent.
type Timing struct {
	// Period is the time between frames or, if the message is not periodic, a short one.
	Period   time.Duration
	Jitter   time.Duration // the mean error of an interval
	Periodic bool
	Long     time.Duration // a long interval: one in twenty is longer
	// Bursty says that it keeps its period only on average, and that the logger is not to blame.
	Bursty    bool
	Intervals int64 // how many it rests on
	// Exact is the period in nanoseconds on the logger's clock, to within a share of Precision. Both are zero if no run was long enough.
	Exact, Precision float64
}

// Usual is the furthest that a message strayed in training. Nothing within it is ever flagged.
type Usual struct {
	Fastest           time.Duration // the shortest period that it kept up, if under its own
	Extras            float32       // frames outside its rhythm, within a few seconds
	Excess            float32       // frames beyond its turns
	Signs             float32       // of two senders, among those
	Ordered, Returned int64         // frames that were read in order, and those whose payload went back to an earlier one
	Contradictions    float32       // extras that the next frame went back on
	Surprise          float32       // of a payload on time, given the one before
	ExtraSurprise     float32       // of an extra frame's payload
	Miscounts         float32       // frames in a row with the counters wrong
	BadChecksums      float32       // frames in a row
	Flaps             float32       // periods in a row in which a value went back and forth among surplus frames
	Silence           float32       // periods for which it was away while the bus went on
	Wander            time.Duration // from its place among its ECU's other messages; zero if that was not measured
	Rests             bool          // it was away for long, as its ECU or the vehicle rested
	Pauses            bool          // it fell silent while the rest of the bus went on
}

// ReturnShare returns the share of frames whose payload went back to an earlier one. Few frames prove little.
func (u *Usual) ReturnShare() float32 {
	const prior = 8
	return float32(u.Returned+prior) / float32(u.Ordered+2*prior)
}

// Part is one word of one page of a message.
type Part struct {
	Sample  uint64 // its bits that never changed
	Changed uint64 // the bits that were ever different from Sample
	Busy    uint64 // the bits that flip all the time
	Ruled   uint64 // the bits of counters and the checksum
	Signals Span
}

// Words returns how many words a message's payload has.
func (m *Message) Words() int { return max(1, (int(m.Len)+7)/8) }

// Steady reports whether single intervals keep the period, and not just their mean.
func (t Timing) Steady() bool { return t.Periodic && t.Jitter < t.Period/6 }

// Constant reports whether a message was there for nearly all of training, and so in every state that it showed.
func (b *Bus) Constant(m *Message) bool { return time.Duration(m.Frames)*m.Period*5 >= b.Duration*4 }

// Regular reports whether the message is periodic, and was seen too often to have been passing by.
func (m *Message) Regular() bool { return m.Periodic && m.Frames >= leastRegularFrames }

// Sending is how a message is sent.
type Sending uint8

// The ways of sending.
const (
	Cyclic Sending = iota
	CyclicAndOnChange
	OnChange
	InBursts
	OnRequest
)

func (s Sending) String() string {
	return [...]string{"cyclic", "cyclic and on change", "on change", "in bursts", "on request"}[s]
}

// Sending returns how training saw the message sent.
func (m *Message) Sending() Sending {
	const leastBurst = 4 // an event is often sent three times
	switch {
	case m.Remote:
		return OnRequest
	case m.Bursty:
		return InBursts
	case m.Periodic && m.Usual.Extras == 0 && m.Usual.Fastest == 0:
		return Cyclic
	case m.Periodic:
		return CyclicAndOnChange
	case m.Usual.Extras >= leastBurst:
		return InBursts
	}
	return OnChange
}

// Punctual reports whether the message has turns that a frame can be out of.
func (t Timing) Punctual() bool { return t.Periodic && !t.Bursty }

// WellKnown reports whether training had so many of the message's frames that what it never did means something.
func (m *Message) WellKnown() bool { return m.Frames >= wellKnownFrames }

// Fastest returns the shortest period that the message kept up in training.
func (m *Message) Fastest() time.Duration { return cmp.Or(m.Usual.Fastest, m.Period) }

// Page returns the parts of one page, or none for the page -1.
func (m *Message) Page(page int) Span {
	if page < 0 {
		return Span{}
	}
	words := int32(m.Words())
	from := m.Parts.From + int32(page)*words
	return Span{from, from + words}
}

// PageOf returns the page that one of the message's parts is on, and which word of it the part is.
func (m *Message) PageOf(part int32) (page int, word uint8) {
	index := int(part - m.Parts.From)
	return index / m.Words(), uint8(index % m.Words())
}

// HasLength reports whether frames of that length were seen.
func (m *Message) HasLength(length uint8) bool { return m.Lengths&LengthBit(length) != 0 }

// LengthBit returns the bit of Message.Lengths that stands for a length.
func LengthBit(length uint8) uint64 { return 1 << min(length, 63) }

// Find returns the message of a key on any bus, or nil.
func (b *Bus) Find(key can.Key) *Message {
	key = can.NewKey(0, key.ID(), key.Extended())
	index, found := slices.BinarySearchFunc(b.Messages, key, func(m Message, key can.Key) int { return cmp.Compare(m.Key, key) })
	if !found {
		return nil
	}
	return &b.Messages[index]
}

// PartsOf returns a message's parts.
func (b *Bus) PartsOf(m *Message) []Part { return b.Parts[m.Parts.From:m.Parts.To] }

// PartsOn returns the parts of one of a message's pages, by word. The page -1 has none.
func (b *Bus) PartsOn(m *Message, page int) []Part {
	parts := m.Page(page)
	return b.Parts[parts.From:parts.To]
}

// SignalsOf returns the signals on all of a message's pages.
func (b *Bus) SignalsOf(m *Message) []Signal {
	signals := b.SignalsIn(m.Parts)
	return b.Signals[signals.From:signals.To]
}

// SignalsIn returns the indexes of the signals in some parts.
func (b *Bus) SignalsIn(parts Span) Span {
	if parts.From == parts.To {
		return Span{}
	}
	return Span{b.Parts[parts.From].Signals.From, b.Parts[parts.To-1].Signals.To}
}

// Flags returns the bits of a part that change now and then and belong to no number.
func (b *Bus) Flags(part *Part) uint64 {
	flags := part.Changed &^ part.Busy &^ part.Ruled
	for _, signal := range b.Signals[part.Signals.From:part.Signals.To] {
		flags &^= signal.Mask()
	}
	return flags
}
