package track

import (
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

// forgivenAfter is when contradictions have faded too far for a stream to count as contested.
const forgivenAfter = MessageFade * 3 / 2

// Pass is a short cut through Follow for a routine frame that leaves nothing to decide, as most do, and
// writes no Step. For any other it changes nothing. A test holds the two ways to the same state.
func (t *Tracker) Pass(frame *can.Frame, index int32) bool {
	m, s, now := &t.Profile.Messages[index], &t.Streams[index], t.Now
	gap := now - s.Seen
	if s.Epoch != t.Epoch || s.Ahead > 0 || s.Pending > 0 || s.Period != s.Nominal || gap*4 <= s.Nominal*3 ||
		s.Extras.within(now, Aftermath) || s.Contradictions.within(now, forgivenAfter) ||
		frame.Is(can.Remote) || frame.Len != m.Len || m.Parts.To != m.Parts.From+1 || m.Multiplexer != nil || m.Frames < leastFollowedFrames {
		return false
	}
	turn := Turn{Periods: 1, error: now - s.Trusted - s.Period}
	if turn.delay = turn.error; max(turn.error, -turn.error) > s.OnBeat {
		if s.place(&turn, m, t.Blur()); turn.Periods != 1 || turn.Early > 0 || turn.error*5 > s.Period && m.Steady() {
			return false
		}
	}
	var (
		fit    Fit
		counts [payload.MaxCounters]uint8
	)
	for i := range m.Counters {
		counts[i] = uint8(m.Counters[i].Get(&frame.Data))
	}
	w := &t.Words[m.Parts.From]
	if w.Epoch != t.Epoch || !w.plain(&fit, m, s, &frame.Data, counts[0]) {
		return false
	}
	s.Total, s.Cost, s.Unchanged = s.Total+1, turn.Cost, Increment(s.Unchanged)
	s.hear(now, gap)
	s.advance(now, &turn)
	s.note(&fit, m.WellKnown())
	s.Counts[before], s.Counts[last] = s.Counts[last], counts
	s.Page, s.Len, s.Heard = 0, frame.Len, t.Busy
	t.rememberWord(&t.Profile.Parts[m.Parts.From], w, payload.Word(&frame.Data, 0), &fit)
	return true
}

func (l *Level) within(now, span time.Duration) bool { return l.Count > 0 && now-l.Last <= span }
