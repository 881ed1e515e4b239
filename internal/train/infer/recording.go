package infer

import (
	"time"

	"github.com/canward/canward/can"
)

// Recording is traffic that was taken at one time: for each bus, its stretches in order.
type Recording [][]Stretch

// stretchesOf returns all that some recordings have of one bus.
func stretchesOf(recordings []Recording, bus int) (stretches []Stretch) {
	for _, r := range recordings {
		stretches = append(stretches, r[bus]...)
	}
	return stretches
}

// duration returns the time that the bus which was heard longest covers.
func (r Recording) duration() (longest time.Duration) {
	for _, stretches := range r {
		var total time.Duration
		for _, stretch := range stretches {
			total += stretch.Duration()
		}
		longest = max(longest, total)
	}
	return longest
}

// cursor is a place in one bus's stretches.
type cursor struct {
	bus      int
	stretch  Stretch
	at       int
	later    []Stretch
	restarts int // of the clock
}

func (c *cursor) frame() *can.Frame { return &c.stretch[c.at] }

func (c *cursor) first() bool { return c.at == 0 }

func (c *cursor) last() bool { return c.at == len(c.stretch)-1 }

func (c *cursor) advance() (ok bool) {
	for c.at++; c.at >= len(c.stretch); {
		if len(c.later) == 0 {
			return false
		}
		c.stretch, c.later, c.at = c.later[0], c.later[1:], 0
	}
	if !c.first() && c.frame().Time < c.stretch[c.at-1].Time-int64(time.Second) {
		c.restarts++
	}
	return true
}

func (c *cursor) before(other *cursor) bool {
	return c.restarts < other.restarts || c.restarts == other.restarts && c.frame().Time < other.frame().Time
}

// frames yields the frames of all buses in order of time.
func (r Recording) frames(yield func(*cursor) bool) {
	var cursors []*cursor
	for bus, stretches := range r {
		if c := (&cursor{bus: bus, later: stretches}); c.advance() {
			cursors = append(cursors, c)
		}
	}
	for len(cursors) > 0 {
		next := 0
		for i := 1; i < len(cursors); i++ {
			if cursors[i].before(cursors[next]) {
				next = i
			}
		}
		if !yield(cursors[next]) {
			return
		}
		if !cursors[next].advance() {
			cursors = append(cursors[:next], cursors[next+1:]...)
		}
	}
}
