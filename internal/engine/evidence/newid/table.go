package newid

import (
	"math/bits"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	tableSlots = 256
	tableWays  = 4
	// An ID that has not settled starts anew after being away for longer.
	memory         = 10 * time.Second
	settlingFrames = 8
	pacedFrames    = 3 // show an ID's pace
	pauseGaps      = 8 // a device's ID that misses so many frames has paused
	// A device may send a burst of this many frames, with a payload that changes.
	burstFrames = 100
)

// stranger is an ID that the profile lacks.
type stranger struct {
	Field    uint32 // the arbitration field
	Frames   uint16 // zero for an empty slot
	Outranks bool   // all known IDs
	Native   bool   // it came as the bus or other ECUs woke
	Settled  bool   // it has behaved like a device
	Flooded  bool   // with the payload that it still has
	Cohort   uint8  // other messages that started when it did
	Arrival  time.Duration

	Born, Seen time.Duration
	Gap        time.Duration
	Interval   time.Duration // the recent mean
	MeanGap    time.Duration // of all, but for a device's pauses
	Period     time.Duration // that it has kept for a long run, or zero
	Even       uint8         // equal gaps in a row
	Rushed     uint8         // how many more of its recent gaps were a flood's than not

	Payload, Earlier uint64  // the last two
	Anchor           uint64  // the last that came on its period
	Churn            float32 // the share of bits that flip from frame to frame
	Len              uint8
	Repeats          uint16 // frames in a row with one payload
	Noisy            uint8  // frames in a row that looked random
	Flaps            uint8  // how often a value has lately been taken back between its turns
	Strayed          bool   // the last frame is the further of two from the anchor
}

// table holds as many strangers as a vehicle may bring, in fixed memory.
type table [tableSlots]stranger

// find returns an ID's slot. It makes room by dropping the least established of a few.
func (t *table) find(field uint32, now time.Duration) *stranger {
	set := t[track.Scatter(field)%(tableSlots/tableWays)*tableWays:][:tableWays]
	weakest := &set[0]
	for i := range set {
		s := &set[i]
		if s.Frames > 0 && s.Field == field {
			if s.Settled || now-s.Seen < memory {
				return s
			}
			weakest = s
			break
		}
		if s.standing() < weakest.standing() {
			weakest = s
		}
	}
	*weakest = stranger{Field: field, Born: now, Seen: now - memory, Interval: memory}
	return weakest
}

func (s *stranger) standing() time.Duration {
	if s.Settled {
		return s.Seen + memory
	}
	return s.Seen + time.Duration(min(s.Frames, settlingFrames))*100*time.Millisecond
}

// hear returns the time since the ID's last frame.
func (s *stranger) hear(frame *can.Frame, now time.Duration) (gap time.Duration) {
	value := payload.Word(&frame.Data, 0)
	if gap = now - s.Seen; s.Frames > 0 {
		s.noteGap(gap)
		s.notePayload(frame, value, gap)
	}
	s.Frames, s.Seen, s.Gap, s.Len, s.Earlier, s.Payload = track.Increment(s.Frames), now, gap, frame.Len, s.Payload, value
	return gap
}

func (s *stranger) noteGap(gap time.Duration) {
	s.Interval += (min(gap, memory) - s.Interval) / time.Duration(min(s.Frames, 4))
	if !s.Settled || gap < max(pauseGaps*s.MeanGap, track.MinPause) {
		s.MeanGap += (gap - s.MeanGap) / time.Duration(s.Frames)
	}
	if gap < track.FloodInterval {
		s.Rushed = min(s.Rushed+1, burstFrames+track.LongRun)
	} else {
		s.Rushed -= min(s.Rushed, uint8(min(gap/track.FloodInterval, 255)))
	}
	if s.Even = track.Increment(s.Even); (gap-s.Gap).Abs()*3 > gap {
		s.Even = 0
	}
	if s.Even == track.LongRun/2 && s.Period == 0 {
		s.Period = min(s.Interval, s.MeanGap)
	}
}

func (s *stranger) notePayload(frame *can.Frame, value uint64, gap time.Duration) {
	diff, length := value^s.Payload, min(max(int(frame.Len), 4), 8)
	flipped := float32(bits.OnesCount64(diff)) / float32(8*length)
	s.Churn += (flipped - s.Churn) / float32(min(s.Frames, 4))
	if s.Repeats = track.Increment(s.Repeats); diff != 0 {
		s.Repeats = 0
	}
	// Whatever a device sends, some byte of it stands or counts. Random bytes all change, in about half their bits, or their number does.
	everyByte := bits.OnesCount64(payload.WholeBytes(diff)) >= 8*length-8*int(track.Truth(s.Noisy >= noiseRun))
	counts := uint8(value)-uint8(s.Payload) == 1
	if s.Noisy = track.Increment(s.Noisy); frame.Len == s.Len && (!everyByte || counts || flipped < 0.28 || evidence.Noise(frame)*16 < float32(length)*0.8) {
		s.Noisy = 0
	}
	if s.Period == 0 {
		return
	}
	if gap*4 > s.Period*3 && s.Gap*4 > s.Period*3 {
		s.Anchor, s.Flaps = s.Payload, 0
		return
	}
	// Bits that the last frame changed and this one changes back.
	if diff&(s.Payload^s.Earlier) != 0 && bits.OnesCount64(value^s.Earlier) < bits.OnesCount64(diff) {
		s.Flaps = min(s.Flaps+1, track.LongRun)
	} else {
		s.Flaps -= min(s.Flaps, 1)
	}
	s.Strayed = bits.OnesCount64(value^s.Anchor) > bits.OnesCount64(s.Payload^s.Anchor)
}

// hurried reports whether it comes far faster than it has on the whole.
func (s *stranger) hurried() bool { return s.Interval*4 < s.MeanGap }

// lifeless reports whether it has sent one payload all along, or for a long while.
func (s *stranger) lifeless() bool { return s.Repeats+1 >= min(s.Frames, settlingFrames) }

// flooding reports whether its frames are closer together than any ECU keeps up, and are more than a logger's heap.
func (s *stranger) flooding(blur time.Duration) bool {
	rushed := int(s.Rushed) - int(min(blur, track.LongBlur)/track.FloodInterval)
	return rushed > burstFrames || rushed > settlingFrames && (s.Repeats >= settlingFrames || s.Noisy >= settlingFrames)
}

// loners counts the IDs that came lately, and only once.
func (t *table) loners(now time.Duration) (count int32) {
	for i := range t {
		if age := now - t[i].Born; t[i].Frames == 1 && age > lonerAge && age < memory {
			count++
		}
	}
	return count
}

// cohortOf counts the calm messages that started when one did. IDs that all outrank the vehicle's own are a flood, not an ECU.
func (t *table) cohortOf(s *stranger, wakings float32) uint8 {
	cohort := int(wakings + 0.5)
	for i := range t {
		if other := &t[i]; other != s && other.Frames >= 2 && other.Churn < 0.35 && (!other.Outranks || !other.lifeless()) && (other.Born-s.Born).Abs() < evidence.StartingTime {
			cohort++
		}
	}
	return uint8(min(cohort, 255))
}

// paces counts the IDs, or the native ones, and the most of them that come at about one rate.
func (t *table) paces(now time.Duration, native bool) (all, most int) {
	var octaves [66]int
	for i := range t {
		if s := &t[i]; (s.Native || !native) && s.Frames >= pacedFrames && now-s.Seen < time.Second {
			all++
			octaves[bits.Len64(uint64(s.MeanGap))]++
		}
	}
	for i := range octaves[1:] {
		most = max(most, octaves[i]+octaves[i+1])
	}
	return all, most
}
