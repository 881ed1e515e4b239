package digest

import (
	"time"

	"github.com/canward/canward/can"
)

const (
	ringFrames  = 1 << 15 // over three seconds of a saturated bus
	sceneFrames = 1 << 16
	sceneLeads  = 4 // how far a scene goes on after the alert's start
)

// Seen is a frame, its place, and what the detector made of it.
type Seen struct {
	can.Frame
	At      time.Duration
	Verdict can.Class
}

// Suspect reports whether the frame was flagged, or is an error frame.
func (s *Seen) Suspect() bool { return s.Verdict != can.Normal || s.Is(can.Error) }

// ring holds the latest frames.
type ring struct {
	frames []Seen
	count  int64
}

func (r *ring) at(number int64) *Seen { return &r.frames[number&(ringFrames-1)] }

func (r *ring) next() *Seen {
	if r.count < ringFrames {
		r.frames = append(r.frames, Seen{})
	}
	r.count++
	return r.at(r.count - 1)
}

// Scene is all of one bus's traffic around the start of an alert.
type Scene struct {
	Bus      uint8
	From, To time.Duration
	Frames   []Seen
}

func newScene(recent *ring, bus uint8, start, lead time.Duration) *Scene {
	s := &Scene{Bus: bus, From: max(start-lead, 0), To: start + sceneLeads*lead}
	first, oldest := recent.count, max(recent.count-ringFrames, 0)
	for first > oldest && recent.at(first-1).At >= s.From-longestStepBack {
		first--
	}
	if first == oldest && oldest > 0 {
		s.From = min(max(s.From, recent.at(oldest).At), s.To)
	}
	s.take(recent, first)
	return s
}

// take adds the recent frames from a number on, as far as they belong.
func (s *Scene) take(recent *ring, first int64) {
	for number := max(first, recent.count-ringFrames); number < recent.count && len(s.Frames) < sceneFrames; number++ {
		if seen := recent.at(number); seen.Bus == s.Bus && s.From <= seen.At && seen.At <= s.To {
			if s.Frames = append(s.Frames, *seen); len(s.Frames) == sceneFrames {
				s.To = seen.At
			}
		}
	}
}
