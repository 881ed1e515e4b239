package phase

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/profile"
)

const (
	// It takes two messages to outvote a third.
	leastMessages = 3
	// Each is held against all the others.
	mostMessages = 32
	// Training must have heard a message for this long to know how far it wanders.
	leastKnown = 30 * time.Second
)

// ecu is the messages that one timer sends.
type ecu struct {
	beat     time.Duration // the period of the fastest, of which the others' are multiples
	messages []int32
}

// timing is a message's period, in whole beats of its ECU. It is zero for one that is not followed.
type timing struct{ period, beat time.Duration }

// timed leaves out slow messages: an event may start one afresh, and it is often taken for the wrong ECU's.
func timed(m *profile.Message) bool {
	return m.ECU != 0 && m.Steady() && time.Duration(m.Exact) >= profile.MinPeriod && m.Period < profile.SlowPeriod &&
		m.Usual.Fastest == 0 && time.Duration(m.Frames)*m.Period >= leastKnown
}

func ecusOf(bus *profile.Bus) (ecus []ecu, timings []timing) {
	timings = make([]timing, len(bus.Messages))
	var left []int32
	for i := range bus.Messages {
		if timed(&bus.Messages[i]) {
			left = append(left, int32(i))
		}
	}
	slices.SortStableFunc(left, func(a, b int32) int { return cmp.Compare(bus.Messages[a].Period, bus.Messages[b].Period) })
	for len(left) > 0 {
		fastest := &bus.Messages[left[0]]
		e := ecu{beat: time.Duration(fastest.Exact)}
		left = slices.DeleteFunc(left, func(index int32) bool {
			m := &bus.Messages[index]
			period := max(time.Duration(m.Exact).Round(e.beat), e.beat)
			joins := m.ECU == fastest.ECU && (period-time.Duration(m.Exact)).Abs() < e.beat/100 && len(e.messages) < mostMessages
			if joins {
				e.messages, timings[index] = append(e.messages, index), timing{period, e.beat}
			}
			return joins
		})
		if len(e.messages) >= leastMessages {
			ecus = append(ecus, e)
		}
	}
	return ecus, timings
}
