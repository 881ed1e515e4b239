package track

import (
	"math"
	"math/bits"
	"time"

	"github.com/canward/canward/internal/profile"
)

// signal is what the tracker knows of one number in a payload.
type signal struct {
	Mask     uint64
	Parted   time.Duration // when it left its partners, or zero
	Value    int32
	Pace     float32 // its largest recent step
	Leap     float32 // the jump, in usual steps, since which it has not moved normally
	Promised float32 // what its first partner predicted when it came to a stand
	Lag      float32 // the furthest that the partner has moved from that
	Moves    uint16  // one bit for each of the frames before it stood, set if it moved
	Still    uint16  // frames since it moved
	Outgrown bool    // the bits above its field have changed
}

const (
	leastLeap = 4
	// What a standstill must cost to count: alone, and while a partner moves on.
	leastFreeze, leastStall = 16, 10
	leastStandstill         = 150 * time.Millisecond
	// Partners are compared this often while all is well.
	linkCheckEvery = 4
)

// stillCosts is the cost of one frame without a move, by the number of moves in the 16 before.
// It costs nothing unless the signal was lively.
var stillCosts = [17]float32{11: 1.5, 12: 1.7, 13: 2, 14: 2.4, 15: 3, 16: 4}

func (s *signal) limit(known *profile.Signal) float32 { return max(known.Step, s.Pace+s.Pace) + 1 }

func (t *Tracker) moveSignals(part *profile.Part, word uint64) {
	for i := part.Signals.From; i < part.Signals.To; i++ {
		known, s := &t.bus.Signals[i], &t.signals[i]
		value := known.Value(word)
		s.Outgrown = (word^part.Sample)&known.Guard != 0
		if value == s.Value {
			s.Still = increment(s.Still)
			continue
		}
		t.Moves++
		step, limit := float32(known.Distance(uint32(value), uint32(s.Value))), s.limit(known)
		if step > leastLeap*limit {
			s.Leap = step / limit
		} else if s.Parted == 0 {
			s.Leap = 0
		}
		s.Pace = max(float32(s.Pace*0.9), min(step, limit))
		if s.Moves == 0 && s.Still == 0 {
			s.Moves = math.MaxUint16 // it was moving when first heard
		}
		s.Value, s.Moves, s.Still = value, s.Moves<<1<<min(s.Still, 16)|1, 0
	}
}

// rewindSignals takes back the move of a frame that turned out forged.
func (t *Tracker) rewindSignals(part *profile.Part, word uint64) {
	for i := part.Signals.From; i < part.Signals.To; i++ {
		s := &t.signals[i]
		s.Value, s.Leap, s.Pace = t.bus.Signals[i].Value(word), 0, s.Pace/2
	}
}

// signalLapse is the worst that a frame's signals did.
type signalLapse struct {
	freeze, stall, apart, leap float32
	frozen, witnesses          int
	apartFor                   time.Duration
	signal, partner            int32
	value, expected            int32
}

// judgeSignals reports whether a signal of the page has frozen or left its partners.
func (t *Tracker) judgeSignals(lapse *signalLapse, m *profile.Message, s *stream, page int) bool {
	from, to := partsOf(m, page)
	if from == to {
		return false
	}
	thorough := s.Parting || s.Frames%linkCheckEvery == 0 || m.Period > 30*time.Millisecond || m.Multiplexer != nil || t.learning
	anyMoved := false
	for i := t.bus.Parts[from].Signals.From; i < t.bus.Parts[to-1].Signals.To; i++ {
		known, state := &t.bus.Signals[i], &t.signals[i]
		anyMoved = anyMoved || state.Still == 0
		if state.Still > 0 && !resting(known, state) {
			t.judgeStandstill(lapse, i, m.Period)
		}
		if len(known.Links) > 0 && (thorough || state.Leap > 0) {
			t.judgeParting(lapse, i)
		}
	}
	// A signal or two that stop are a pedal held steady, or a limit reached. A whole busy message that stops is not.
	return lapse.freeze > 1 && !anyMoved && (lapse.frozen > 2 || lapse.frozen == 2 && lapse.leap > 0) || lapse.stall > 1 ||
		lapse.apart > 1 && (lapse.leap > 0 || lapse.apartFor >= leastStandstill)
}

// resting reports whether a value is one that signals stay at: off, invalid, or the commonest.
func resting(known *profile.Signal, s *signal) bool {
	raw := uint32(s.Value) & known.Max()
	return raw == 0 || raw >= known.Max()-1 || s.Value == known.Rest
}

func (t *Tracker) judgeStandstill(lapse *signalLapse, index int32, period time.Duration) {
	known, s := &t.bus.Signals[index], &t.signals[index]
	cost := float32(stillCosts[bits.OnesCount16(s.Moves)] * float32(min(s.Still, 1000)))
	if cost == 0 {
		return
	}
	frozen := t.beyond(&known.Freeze, cost) > 0 && time.Duration(s.Still)*period >= leastStandstill
	if frozen {
		lapse.freeze += cost / leastFreeze
		lapse.frozen++
		lapse.blame(index, -1, s, s.Value)
	}
	if len(known.Links) == 0 || !known.Inertial {
		return
	}
	link := &known.Links[0]
	expected, ok := t.testimony(link)
	if s.Still == 1 || !ok || s.Promised == 0 {
		s.Promised, s.Lag = expected, 0
		return
	}
	s.Lag = max(s.Lag, abs(expected-s.Promised))
	t.beyond(&link.Lag, s.Lag)
	// The rounding of either signal lets one stand while the other moves.
	allowed := max(float32(margin*link.Lag)+float32(2*abs(link.Slope)), float32(known.High-known.Low)/250) + 2
	if stall := s.Lag / allowed; stall > max(1, lapse.stall) && frozen && cost > leastStall {
		lapse.stall = stall
		lapse.blame(index, link.Partner, s, s.Value+int32(expected-s.Promised))
	}
}

// testimony returns what a link's partner says that a signal should be, if the partner can be believed.
func (t *Tracker) testimony(link *profile.Link) (expected float32, ok bool) {
	known, partner := &t.bus.Signals[link.Partner], &t.signals[link.Partner]
	s := &t.streams[known.Message]
	if s.Epoch != t.Epoch || t.Now-s.Trusted > 2*s.Nominal || partner.Mask == 0 || partner.Outgrown || partner.Leap > 0 {
		return 0, false
	}
	return link.Predict(partner.Value), true
}

// judgeParting holds a signal against its partners in other messages, and then against those in its own.
func (t *Tracker) judgeParting(lapse *signalLapse, index int32) {
	known, s := &t.bus.Signals[index], &t.signals[index]
	var juries [2]jury
	for i := range known.Links {
		link := &known.Links[i]
		j := &juries[0]
		if t.bus.Signals[link.Partner].Message == known.Message {
			j = &juries[1]
		}
		if j.acquits {
			continue
		}
		if expected, ok := t.testimony(link); ok {
			distance := float32(known.Distance(uint32(s.Value), uint32(int32(expected))))
			t.beyond(&link.Tolerance, distance)
			j.hear(link.Partner, expected, distance, allowance(known, s, link))
			j.acquits = j.acquits && !t.learning
		}
	}
	for i := range juries {
		j := &juries[i]
		if j.acquits || j.apart <= 1 || !t.convicts(j, known, s) {
			continue
		}
		if s.Parted == 0 {
			s.Parted = t.Now
		}
		if j.apart > lapse.apart {
			lapse.apart, lapse.witnesses, lapse.apartFor = j.apart, j.witnesses, t.Now-s.Parted
			lapse.blame(index, j.partner, s, int32(j.expected))
		}
		return
	}
	s.Parted = 0
}

// allowance is how far a signal may be from one partner. Wheels slip and corners are taken, which training may not have shown.
func allowance(known *profile.Signal, s *signal, link *profile.Link) float32 {
	return link.Tolerance + link.Tolerance + float32(known.High-known.Low)/10 + min(s.Pace, known.Step)
}

// jury is the partners of a signal that are in its own message, or in others.
type jury struct {
	acquits   bool
	witnesses int
	partner   int32
	expected  float32
	apart     float32
}

func (j *jury) hear(partner int32, expected, distance, allowed float32) {
	apart := distance / allowed
	if j.witnesses == 0 {
		j.partner, j.expected, j.apart = partner, expected, apart
	}
	// Witnesses that disagree with each other prove nothing.
	j.acquits = apart <= 1 || abs(expected-j.expected)*2 > allowed
	j.witnesses, j.apart = j.witnesses+1, min(j.apart, apart)
}

// convicts reports whether the signal is the one at fault. Torques and the like
// match in one mode of driving and part in another, and with one witness either
// may be wrong; but a vehicle's speed cannot leap.
func (t *Tracker) convicts(j *jury, known *profile.Signal, s *signal) bool {
	spare := (known.High - known.Low) / 4
	wild := s.Value > known.High+spare || s.Value < known.Low-spare
	if s.Leap > 0 && (known.Inertial || j.witnesses > 1 && (wild || s.Still >= 2)) {
		return true
	}
	// A lone copy of the speed is outvoted by a message of wheel speeds.
	outvoted := j.witnesses > 1 || len(known.Links) == 1 && t.signals[j.partner].Parted == 0
	return known.Inertial && outvoted && !resting(known, s)
}

func (l *signalLapse) blame(index, partner int32, s *signal, expected int32) {
	l.signal, l.partner, l.value, l.expected, l.leap = index, partner, s.Value, expected, max(l.leap, s.Leap)
}

func (l *signalLapse) describe(d *Deviation, e *Evidence) {
	if l.frozen == 0 && l.stall == 0 && l.apart == 0 {
		return
	}
	d[Freeze], d[FrozenSignals], d[Stall], d[Leap] = l.freeze, float32(l.frozen), l.stall, l.leap
	d[Apart], d[ApartFor], d[Witnesses] = l.apart, milliseconds(l.apartFor), float32(l.witnesses)
	e.Signal, e.Partner, e.Value, e.Expected = l.signal, l.partner, l.value, l.expected
}

func abs(x float32) float32 { return max(x, -x) }
