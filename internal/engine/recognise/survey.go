package recognise

import (
	"math/bits"
	"time"

	"github.com/canward/canward/internal/engine/evidence/load"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// Fewer IDs than this show nothing about a whole vehicle.
	leastIDs = 3
	// Periods that are off by this factor are in another unit. No bus could carry a replay that fast.
	unitFactor = 8
	// An unknown ID comes steadily if a window has it this often.
	steadyFrames = 4
	// A counter has had its chance after this many frames.
	countedFrames = 12
)

// strangers counts the frames of unknown IDs. Of two that share a slot, the commoner keeps it.
type strangers [512]struct{ Field, Frames uint32 }

func (s *strangers) add(field uint32) {
	switch slot := &s[track.Scatter(field)%uint32(len(s))]; {
	case slot.Field == field || slot.Frames == 0:
		slot.Field, slot.Frames = field, slot.Frames+1
	default:
		slot.Frames--
	}
}

// survey is what a window held. A vehicle is told by what its known IDs carry, since equipment comes and goes.
type survey struct {
	busy, elapsed time.Duration
	breaks        uint32

	expected      int32 // regular messages that should have come a few times
	agree, differ int32 // of those that came
	timed         int32 // those that came often enough to show their period
	hasty, tardy  int32 // of those, by a whole unit
	cramped       int32 // of those, as if only the breaks took time
	ratio         float32

	strangers      int32 // steady ones
	strangerFrames uint32
	octaves        uint32 // a bit for each power of two that some stranger's count of frames is near
}

func (r *Recogniser) survey() survey {
	t := r.tracker
	s := survey{busy: t.Busy - r.Start.Busy, elapsed: t.Now - r.Start.Now, breaks: t.Epoch - r.Start.Epoch}
	for i := range t.Streams {
		if m := &t.Profile.Messages[i]; m.Regular() {
			s.addKnown(m, &t.Streams[i], t.Streams[i].Total-r.totals[i])
		}
	}
	for _, slot := range r.strangers {
		if slot.Frames >= steadyFrames {
			s.strangers, s.strangerFrames = s.strangers+1, s.strangerFrames+slot.Frames
			s.octaves |= 1 << (bits.Len32(slot.Frames) % 32)
		}
	}
	return s
}

func (s *survey) addKnown(m *profile.Message, stream *track.Stream, frames uint32) {
	if m.Period <= max(s.busy/2, track.MinPause/2) {
		s.expected++
	}
	if frames == 0 {
		return
	}
	otherPeriod := stream.Even >= track.EvenRun && m.Steady() && (stream.Gap*5 > m.Period*7 || stream.Gap*7 < m.Fastest()*5)
	otherCounter := len(m.Counters) > 0 && frames >= countedFrames && (stream.CountStreak == 0 || stream.Miscounts >= countedFrames/2) && s.breaks == 0
	if !m.HasLength(stream.Len) || otherPeriod || otherCounter {
		s.differ++
	} else {
		s.agree++
	}
	if frames < steadyFrames {
		return
	}
	s.timed++
	needed := time.Duration(frames-1) * m.Fastest()
	switch {
	case s.elapsed*unitFactor < needed:
		s.hasty, s.ratio = s.hasty+1, float32(s.elapsed)/float32(needed)
	case s.elapsed > needed*unitFactor && stream.Gap > m.Period*unitFactor:
		s.tardy, s.ratio = s.tardy+1, float32(stream.Gap)/float32(m.Period)
	case s.busy*unitFactor < needed && frames > 2*(s.breaks+1): // slow messages alone leave breaks too, but come once between them
		s.cramped++
	}
}

// familiar needs no whole window.
func (s survey) familiar() bool {
	return s.agree > 0 && s.agree*5 >= s.expected*3 && s.differ*8 <= s.agree && s.busy >= glanceEvery && s.hasty+s.tardy+s.cramped == 0
}

// flooded tells a flood that starves the bus from another vehicle, whose messages have many different periods.
func (s survey) flooded() bool {
	return float64(s.strangerFrames) > load.FloodRate*s.busy.Seconds() && bits.OnesCount32(s.octaves) <= 2
}

// lifts reports whether a window that gives no cause of its own ends a refusal. One for the clock takes times that can be right.
func (s survey) lifts(refused cause) bool {
	if refused != wrongUnit && refused != coarse {
		return s.agree > s.differ || s.flooded()
	}
	possible := s.breaks == 0 && time.Duration(s.strangerFrames)*profile.MinPeriod < s.elapsed*unitFactor
	return s.agree > s.differ && s.timed > 2*(s.hasty+s.tardy+s.cramped) || s.flooded() && possible
}

func (s survey) refusal(known bool) Refusal {
	r := Refusal{Agree: s.agree, Differ: s.differ, Strangers: s.strangers, Ratio: s.ratio}
	most := func(count int32) bool { return count > 0 && count*4 >= s.timed*3 && count >= min(leastIDs, s.expected) }
	switch {
	case most(s.hasty) && s.elapsed > 0 || most(s.tardy):
		r.Cause = wrongUnit
	case most(s.cramped + s.hasty):
		r.Cause = coarse
	case s.flooded():
	case s.differ >= leastIDs && s.differ*2 >= s.agree:
		r.Cause = different
	case s.strangers >= leastIDs && s.agree*4 <= s.strangers && s.agree*4 <= s.expected && (!known || s.strangers >= 2*leastIDs):
		r.Cause = replaced
	}
	return r
}
