// Package circumstance crosses attacks with what else befalls a log, such as a
// pause or a second attack, to measure whether any of it hides them. It works on
// frames in memory, and sends nothing.
package circumstance

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
)

const ms = time.Millisecond

// circumstance changes a log at a moment, and says how.
type circumstance struct {
	name   string
	places []place
	befall func(t *trial, at int64, random *rand.Rand) string
}

// place draws a moment, as a time from the start of an attack of some length.
type place struct {
	name string
	draw func(length time.Duration, random *rand.Rand) time.Duration
}

var (
	longBefore = place{"earlier", func(_ time.Duration, r *rand.Rand) time.Duration { return -between(1500*ms, 3000*ms, r) }}
	before     = place{"before", func(_ time.Duration, r *rand.Rand) time.Duration { return -between(50*ms, 1500*ms, r) }}
	atStart    = place{"start", func(time.Duration, *rand.Rand) time.Duration { return 0 }}
	// Most moments inside come early, since an alert that is already open cannot be hidden.
	inside = place{"inside", func(length time.Duration, r *rand.Rand) time.Duration { return between(20*ms, length*2/3, r) }}
	early  = place{"early", func(_ time.Duration, r *rand.Rand) time.Duration { return between(1000*ms, 2000*ms, r) }}
	midway = place{"midway", func(_ time.Duration, r *rand.Rand) time.Duration { return between(2000*ms, 3500*ms, r) }}
	late   = place{"late", func(length time.Duration, r *rand.Rand) time.Duration { return between(3500*ms, length, r) }}

	around = []place{before, atStart, inside}
)

var circumstances = []circumstance{
	{"starts", around, (*trial).start},
	{"ends", []place{early, midway, late}, (*trial).end},
	{"pause", around, (*trial).pause},
	{"restart", around, (*trial).restartClock},
	{"waking", around, (*trial).wake},
	{"after", []place{longBefore, before, atStart}, (*trial).endOtherAttack},
	{"during", around, (*trial).startOtherAttack},
	{"loss", around, (*trial).loseFrames},
	{"two-buses", around, (*trial).addBus},
}

// Names returns the names of the circumstances.
func Names() (names []string) {
	for _, c := range circumstances {
		names = append(names, c.name)
	}
	return names
}

// between draws evenly on a logarithmic scale.
func between(low, high time.Duration, random *rand.Rand) time.Duration {
	return time.Duration(float64(low) * math.Pow(float64(high)/float64(low), random.Float64())).Round(ms)
}

func (t *trial) start(at int64, _ *rand.Rand) string {
	t.cut(math.MinInt64, at)
	return "the log starts"
}

func (t *trial) end(at int64, _ *rand.Rand) string {
	t.cut(at, math.MaxInt64)
	return "the log ends"
}

// pause is of either kind that loggers have: the traffic goes on unrecorded, or only the times leap.
func (t *trial) pause(at int64, random *rand.Rand) string {
	length := between(200*ms, 2000*ms, random)
	if random.IntN(3) == 0 {
		t.shift(at, length)
		return fmt.Sprintf("the times leap by %v", length)
	}
	t.cut(at, at+int64(length))
	return fmt.Sprintf("the logger pauses for %v", length)
}

func (t *trial) restartClock(at int64, random *rand.Rand) string {
	// Further than a trial is long, so that no time comes twice.
	step := between(time.Minute, time.Hour, random)
	t.shift(at, -step)
	return fmt.Sprintf("the clock goes back by %v", step)
}

// wake puts the bus to sleep, after which its ECUs come up one by one. Injected frames wait for none of them.
func (t *trial) wake(at int64, random *rand.Rand) string {
	sleep, slowest := between(10*time.Second, time.Hour, random), between(100*ms, 1000*ms, random)
	up, ecus := map[can.Key]int64{}, map[uint16]int64{}
	for i := range t.bus.Messages {
		m := &t.bus.Messages[i]
		if _, drawn := ecus[m.ECU]; !drawn || m.ECU == 0 {
			ecus[m.ECU] = at + random.Int64N(int64(slowest))
		}
		up[m.Key] = ecus[m.ECU]
	}
	t.drop(func(f *can.Frame) bool {
		return f.Time >= at && f.Time < at+int64(slowest) && f.Time < up[f.Key()] && (f.Label == can.Normal || !t.injected)
	})
	t.shift(at, sleep)
	return fmt.Sprintf("the bus sleeps for %v and wakes over %v", sleep, slowest)
}

func (t *trial) endOtherAttack(at int64, random *rand.Rand) string {
	length := between(100*ms, 2000*ms, random)
	return fmt.Sprintf("%v of %s ends", length, t.addAttack(at-int64(length), at, random))
}

func (t *trial) startOtherAttack(at int64, random *rand.Rand) string {
	to := max(at, t.from) + int64(between(100*ms, 2*time.Duration(t.to-t.from), random))
	return fmt.Sprintf("%v of %s starts", time.Duration(to-at), t.addAttack(at, to, random))
}

// addAttack keeps off the first attack's ID, so that its alert cannot pass for the first's.
func (t *trial) addAttack(from, to int64, random *rand.Rand) string {
	class := inject.Classes[random.IntN(len(inject.Classes))]
	scene := inject.Scene{Bus: t.bus, Traffic: t.frames, From: from, To: to, BitTime: t.bitTime, Random: random}
	if scene.Target = t.drawTarget(class, random); scene.Target == nil {
		class, scene.Target = can.Flooding, &t.bus.Messages[0]
	}
	t.frames = scene.Attack(class)
	t.drop(func(f *can.Frame) bool { return f.Label == class && t.single && f.Key() == t.key })
	if class == can.Suppression {
		return fmt.Sprintf("suppression of %v", scene.Target.Key)
	}
	return fmt.Sprintf("%v (%v)", class, footprintOf(t.frames, class))
}

// loseFrames loses all frames for less than a pause, or some of them for longer.
func (t *trial) loseFrames(at int64, random *rand.Rand) string {
	length, percent := between(10*ms, 200*ms, random), 100
	if random.IntN(2) == 0 {
		length, percent = between(200*ms, 5000*ms, random), 2+random.IntN(49)
	}
	t.drop(func(f *can.Frame) bool {
		return f.Time >= at && f.Time < at+int64(length) && random.IntN(100) < percent
	})
	return fmt.Sprintf("%d%% of the frames are lost for %v", percent, length)
}

// addBus gives the vehicle a bus with the same IDs and the traffic of another time, as a gateway might.
func (t *trial) addBus(at int64, random *rand.Rand) string {
	own, style := uint8(random.IntN(2)), random.IntN(3)
	for i := range t.frames {
		t.frames[i].Bus = own
	}
	for _, f := range t.elsewhere {
		f.Time, f.Bus = f.Time-t.elsewhere[0].Time+t.from-int64(leadIn), 1-own
		if f.Time < t.to+int64(leadOut) && [...]bool{true, f.Time < at, f.Time >= at}[style] {
			t.frames = append(t.frames, f)
		}
	}
	slices.SortStableFunc(t.frames, func(a, b can.Frame) int { return cmp.Compare(a.Time, b.Time) })
	t.key, t.twoBuses = can.NewKey(own, t.key.ID(), t.key.Extended()), true
	return fmt.Sprintf("bus %d %s", 1-own, [...]string{"runs on", "dies", "comes up"}[style])
}
