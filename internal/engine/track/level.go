package track

import "time"

const (
	// MessageFade is how long a message's misdeeds are remembered.
	MessageFade = 4 * time.Second
	// BusFade is how long what befell the whole bus is.
	BusFade = time.Second
	// Aftermath is how long an attack must have been quiet to cast no more suspicion on other frames.
	Aftermath = 1800 * time.Millisecond
	// LongRun caps counts of frames in a row. More tells nothing, and would only give a classifier something to overfit.
	LongRun = 32
)

// Level is a count that fades with time.
type Level struct {
	Count float32
	Last  time.Duration // when it was last added to
}

// At returns the count, shrunk by about e for each fade that has passed. After a lull, a
// great count weighs no more than a single event.
//
// Here and throughout the engine, a product is rounded before it is added:
// some processors would otherwise fuse the two, and verdicts would differ between machines.
func (l *Level) At(now, fade time.Duration) float32 {
	if now == l.Last || l.Count == 0 {
		return l.Count
	}
	return l.faded(now, fade)
}

func (l *Level) faded(now, fade time.Duration) float32 {
	if now-l.Last > 6*fade {
		return 0
	}
	x := float32(now-l.Last) / float32(fade)
	count := l.Count
	if now-l.Last > Aftermath {
		count = min(count, 1)
	}
	return count / (1 + float32(x*(1+float32(x/2))))
}

// Add returns the new count.
func (l *Level) Add(amount float32, now, fade time.Duration) float32 {
	l.Count, l.Last = l.At(now, fade)+amount, now
	return l.Count
}

// Increment adds one to a count, unless it is as high as it can be.
func Increment[T uint8 | uint16](count T) T { return max(count+1, count) }

// Truth is 1 or 0.
func Truth(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}
