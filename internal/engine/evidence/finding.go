package evidence

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

// Finding is something that an analyzer saw, in plain numbers. But for Key, Since and Count, their meaning is its own.
type Finding struct {
	Code            uint8
	Item            int32
	Value, Expected float64
	Low, High       float64
	Detail          uint64

	// Key, on bus 0, is the ID that a raised attack or a notice is about, if HasKey.
	Key    can.Key
	HasKey bool
	// Since is for how long the attack has gone on, and Count how many more frames a raised one has had.
	Since time.Duration
	Count int32
	// Topic, if not zero, makes the finding a whole sentence of its alert, beside the others whose code or topic differs.
	Topic uint32
}

// Effect is what a finding does.
type Effect uint8

// The effects, each of the Bus's method of the like name.
const (
	Cited Effect = iota
	Convicted
	Raised
	Noticed
)

// Report is a finding with its source and effect.
type Report struct {
	Finding
	Analyzer uint8
	Effect   Effect
	Class    can.Class
	News     News
	Message  int32 // index of the frame in hand's, or -1
}

// News is a kind of notice: of something that is only new.
type News uint8

// The kinds of news.
const (
	NewDevice News = iota
	NewRate
	NewState
	Resting
	NewsKinds
)

var newsNames = [NewsKinds]string{"new-device", "new-rate", "new-state", "resting"}

func (n News) String() string { return newsNames[n%NewsKinds] }

// Exhibit is a finding and what came of it, for an analyzer to explain.
type Exhibit struct {
	Finding
	Frame can.Frame // in hand at the finding
	Names Names
	index int32 // of the frame's message, which its ID does not lead to if it was renamed

	// Of the frame's ID, in the whole alert:
	Flagged int64         // frames
	Span    time.Duration // from the first of them to the last
	Heard   uint32        // frames in that time, genuine or not, if the ID is known

	// Of the whole alert or notice:
	IDs      []can.Key
	IDCount  int
	Frames   int64
	Duration time.Duration
}

// Quantity is what a Fact measures.
type Quantity uint8

// The quantities.
const (
	NoQuantity Quantity = iota
	Interval            // milliseconds between frames of the ID
	FieldValue          // raw
	Counter
	Checksum
	BusRate // frames a second
)

// Fact is one thing that an engineer can check against the frames, and the band that its analyzer allowed.
type Fact struct {
	// Text follows the ID's name, as in "has 3 bytes, normally 8", unless Alone says that it is a whole sentence.
	Text  string
	Alone bool

	Kind     string // the name of its evidence
	Key      can.Key
	Time     int64 // of the frame that it is about
	Quantity Quantity
	Field    payload.Field // of no width if it names none
	Signal   int32         // index in the bus's signals, if IsSignal
	IsSignal bool

	Value, Expected float64
	Low, High       float64
}

// Reading is one value of a signal, and the band that an analyzer held it against.
type Reading struct {
	Time                       int64
	Signal                     int32
	Value, Expected, Low, High float32
}
