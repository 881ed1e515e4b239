// Package recognise decides whether a bus's traffic can be checked against a
// profile at all: whether it is that vehicle's, and whether its times can be believed.
package recognise

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/track"
)

// The causes of a refusal.
var (
	ErrOtherVehicle = errors.New("the traffic is not from the model's vehicle")
	ErrBadClock     = errors.New("the capture's times cannot be right")
)

const (
	// Window is how much traffic it takes, at most, to recognise or refuse a vehicle.
	Window = 1500 * time.Millisecond
	// The vehicle may be recognised this often within a window.
	glanceEvery = 50 * time.Millisecond
	// Times that hardly move never fill a window, so frames do: more than a logger can buffer.
	windowOfFrames = 15 * time.Second
	leastFrames    = 2000
	// A logger may empty its buffer in one heap. With this many in a row, each before a break, its clock is coarse.
	coarseHeaps = 2
)

// Standing is what is known of the traffic since the last break.
type Standing uint8

// The standings.
const (
	Undecided Standing = iota
	Recognised
	Refused
)

// Refusal is why traffic cannot be checked.
type Refusal struct {
	Cause                    cause
	Agree, Differ, Strangers int32
	Ratio                    float32 // of the capture's times to the profile's
}

type cause uint8

const (
	none cause = iota
	replaced
	different
	wrongUnit
	coarse
)

// Err returns the refusal in words.
func (r Refusal) Err() error {
	const advice = "train a model on this vehicle"
	switch r.Cause {
	case replaced:
		return fmt.Errorf("%w: %d unknown IDs come steadily, and %d of the model's; %s", ErrOtherVehicle, r.Strangers, r.Agree, advice)
	case different:
		return fmt.Errorf("%w: %d of %d known IDs have another length, period or counter; %s", ErrOtherVehicle, r.Differ, r.Agree+r.Differ, advice)
	case wrongUnit:
		return fmt.Errorf("%w: known IDs come at %s times their periods; give the times' unit with --columns time:s, time:ms or time:us", ErrBadClock, roughly(r.Ratio))
	default:
		return fmt.Errorf("%w: they move in steps far longer than the IDs' periods; record with finer timestamps", ErrBadClock)
	}
}

// roughly writes two digits of a number, with no exponent.
func roughly(x float32) string {
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.2g", x), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Recogniser follows one bus, window by window. It starts anew after every break, since logs get joined.
type Recogniser struct {
	Progress
	tracker   *track.Tracker
	maxFrames int64
	totals    []uint32 // of each message, when the window began
	strangers strangers
}

// Progress is where a Recogniser stands.
type Progress struct {
	Standing  Standing
	Refusal   Refusal
	Confirmed bool // by a whole window since the last break, so that no attack can make it a stranger
	Known     bool // it has been recognised at some time
	Epoch     uint32
	Due       time.Duration // the next look, on the Busy clock
	Frames    int64         // in the window
	Start     track.Clock   // of the window
}

// New returns a recogniser of what a tracker follows.
func New(tracker *track.Tracker) *Recogniser {
	bus := tracker.Profile
	rate := float64(bus.Frames) / max(bus.Duration.Seconds(), 1)
	return &Recogniser{tracker: tracker, maxFrames: max(leastFrames, int64(rate*windowOfFrames.Seconds())), totals: make([]uint32, len(bus.Messages))}
}

// State returns all that it remembers, as encoding/binary takes it.
func (r *Recogniser) State() []any { return []any{&r.Progress, r.totals, &r.strangers} }

// Count takes each data or remote frame after the tracker has, and reports whether it is time to Look.
func (r *Recogniser) Count() bool {
	r.Frames++
	return r.tracker.Busy >= r.Due || r.tracker.Epoch != r.Epoch || r.Frames >= r.maxFrames
}

// Room returns how many of some frames can come, and until when on the Busy clock, before it is time to Look.
func (r *Recogniser) Room(frames int) (int, time.Duration) {
	if r.tracker.Epoch != r.Epoch {
		return 0, 0
	}
	return int(max(min(int64(frames), r.maxFrames-r.Frames-1), 0)), r.Due
}

// CountUnknown takes a frame that the profile lacks.
func (r *Recogniser) CountUnknown(frame *can.Frame) {
	if !r.Confirmed {
		r.strangers.add(frame.Key().Priority())
	}
}

// Outcome is a window's result.
type Outcome struct {
	Standing Standing
	Refusal  Refusal
	Start    int64 // the window's first time
	Frames   int64 // in the window, or zero if it is not over
}

// Look updates the Standing. It closes the window if that is full, or if the traffic is over.
func (r *Recogniser) Look(over bool) Outcome {
	t := r.tracker
	heaped := false
	if t.Epoch != r.Epoch {
		r.noteBreak()
		// This cannot wait for a whole window, before which the alerts on the first heap would close.
		heaped = r.Standing == Undecided && t.Epoch-r.Start.Epoch >= coarseHeaps && r.survey().refusal(r.Known).Cause == coarse
	}
	outcome := Outcome{Start: r.Start.Stamp}
	if full := t.Busy-r.Start.Busy >= Window || r.Frames >= r.maxFrames; full || over || heaped {
		if outcome.Frames = r.Frames; !r.Confirmed {
			r.decide(r.survey(), full)
		}
		r.begin(0)
	} else if r.Standing == Undecided && r.survey().familiar() {
		r.Standing = Recognised
	}
	if r.Due = r.Start.Busy + Window; r.Standing == Undecided {
		r.Due = t.Busy + glanceEvery
	}
	outcome.Standing, outcome.Refusal = r.Standing, r.Refusal
	return outcome
}

// noteBreak lets a window run on, since a bad clock shows as one break after another.
func (r *Recogniser) noteBreak() {
	if r.Confirmed || r.Epoch == 0 {
		r.begin(1)
	}
	if r.Epoch, r.Confirmed = r.tracker.Epoch, false; r.Standing == Recognised {
		r.Standing = Undecided
	}
}

func (r *Recogniser) begin(frames int64) {
	r.Start, r.Frames = r.tracker.Clock, frames
	for i := range r.totals {
		r.totals[i] = r.tracker.Streams[i].Total
	}
	clear(r.strangers[:])
}

func (r *Recogniser) decide(s survey, full bool) {
	refusal := s.refusal(r.Known)
	switch {
	case refusal.Cause != none:
		r.Standing, r.Refusal = Refused, refusal
	case r.Standing != Refused || s.lifts(r.Refusal.Cause):
		r.Standing, r.Known = Recognised, r.Known || s.agree > 0
		r.Confirmed = full && s.agree > 0 && r.Start.Epoch == r.Epoch
	}
}
