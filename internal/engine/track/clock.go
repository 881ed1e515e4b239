package track

import (
	"time"

	"github.com/canward/canward/internal/engine/profile"
)

const (
	// A clock that steps back further than this has been restarted.
	maxStepBack = 100 * time.Millisecond
	// MinPause is the shortest gap in all traffic that can be a break.
	MinPause = 200 * time.Millisecond
	// LongBlur is how long the logger must have held frames back for them to come in a heap.
	LongBlur = 60 * time.Millisecond
	maxStall = 10 * time.Second // that a logger can buffer
	// A logger is unsteady while this share of the frames is late, and at least so many.
	lateShare = 0.02
	leastLate = 8
)

// Clock is the time on one bus, made steady from a logger's stamps.
type Clock struct {
	Stamp  int64         // the last frame's time
	Now    time.Duration // never steps back
	Busy   time.Duration // stops while no frames come
	Woke   time.Duration // when traffic began after the last break
	Epoch  uint32        // counts breaks; zero before the first frame
	Joined bool          // the next frame follows on from the last

	Held      time.Duration // how long the logger lately held frames back
	HeldUntil time.Duration // until when that matters
	Late      Level         // genuine frames that were far later than their messages' usually are
	Lossy     bool          // frames are known to have been lost in the last break
	Paused    time.Duration // the length of the last break, or an hour if that is unknown
}

// gaps is which gaps in all traffic mean something on a bus.
type gaps struct {
	beat  time.Duration // the longest that is normal
	pause time.Duration // a longer one is a break
	late  float32       // a Level of late frames above this is an unsteady logger
}

func gapsOf(bus *profile.Bus) gaps {
	fastest := 2 * time.Second
	for i := range bus.Messages {
		if m := &bus.Messages[i]; m.Periodic {
			fastest = min(fastest, m.Period)
		}
	}
	rate := float64(bus.Frames) / max(bus.Duration.Seconds(), 1)
	return gaps{beat: 2 * fastest, pause: max(MinPause, 3*fastest), late: float32(max(leastLate, lateShare*rate*BusFade.Seconds()))}
}

// Break says that frames are missing before the next one.
func (c *Clock) Break() { c.Joined = false }

// Awake returns how long traffic has run without a break.
func (c *Clock) Awake() time.Duration { return c.Now - c.Woke }

// Blur is how far a frame's time may be off. A gap in which even the fastest
// message missed its turn is the logger's, and the frames after it come in a heap.
func (c *Clock) Blur() time.Duration {
	if c.Now > c.HeldUntil {
		return 0
	}
	return c.Held
}

// Unsteady reports whether the logger's times are just now much rougher than in training, so that an early frame means little.
func (t *Tracker) Unsteady() bool { return t.Late.At(t.Now, BusFade) > t.gaps.late }

// Breaks reports whether a frame at a time would follow a break.
func (t *Tracker) Breaks(stamp int64) bool {
	step := time.Duration(stamp - t.Stamp)
	return !t.Joined || step > t.gaps.pause || step < -maxStepBack
}

// Advance moves the clock to a frame's time, and reports whether that follows a break.
func (t *Tracker) Advance(stamp int64) (resumed bool) {
	step, beat := time.Duration(stamp-t.Stamp), t.gaps.beat
	resumed, t.Stamp = t.Breaks(stamp), stamp
	if resumed {
		t.resume(step)
		return true
	}
	if step < 0 {
		if step < -time.Millisecond { // the real gap is unknown
			t.Held, t.HeldUntil = max(beat, t.Blur()), max(t.HeldUntil, t.Now+4*beat)
		}
		step = 0
	}
	if t.Now += step; step*4 > beat*3 {
		t.Held, t.HeldUntil = max(step, t.Blur()*3/4), t.Now+4*step
	}
	t.Busy += min(step, beat)
	return false
}

func (c *Clock) resume(step time.Duration) {
	if c.Epoch == 0 {
		step = 0
	}
	if c.Paused = min(step, time.Hour); c.Epoch == 0 || step < 0 {
		c.Paused = time.Hour
	}
	c.Now += min(max(step, 0), time.Hour)
	c.Lossy = !c.Joined && c.Epoch > 0
	c.Epoch++
	c.Woke, c.Joined = c.Now, true
	c.Held, c.HeldUntil = min(max(step, 0), maxStall), c.Now+MinPause
}
