package sendable

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/engine/profile"
)

// effort is how much of the job is done: all of it, except in the search for what goes unnoticed.
type effort struct {
	depth float64 // of the forged error
	rate  float64
}

var fullEffort = effort{1, 1}

// forger makes the frames of one plan.
type forger struct {
	*Goal
	plan
	effort
	until  int64 // no frame is made for later
	random *rand.Rand
	frames []can.Frame
}

// perform returns traffic with the attack in it. It fails if the bus had no room for the attack.
func (g *Goal) perform(traffic []can.Frame, p plan, e effort) (frames []can.Frame, ok bool) {
	f := forger{Goal: g, plan: p, effort: e, until: g.to, random: rand.New(rand.NewPCG(uint64(len(g.original)), 0))}
	if g.job == replace {
		return f.masquerade(traffic), true
	}
	if len(traffic) > 0 && traffic[len(traffic)-1].Time < g.traffic[len(g.traffic)-1].Time-int64(tail) {
		f.until = min(f.until, traffic[len(traffic)-1].Time)
	}
	f.frames = make([]can.Frame, 0, firstAt(g.original, f.until+1)*3/2)
	switch g.job {
	case occupy:
		f.flood()
	case forge:
		for _, v := range g.victims {
			f.spoof(v)
		}
	default:
		f.redeliver()
	}
	planned := g.wireTime(f.frames)
	frames = inject.Splice(traffic, inOrder(f.frames), g.bitTime)
	return frames, planned > 0 && g.wireTime(frames)*10 >= planned*9
}

// inOrder sorts by time. It moves each frame once, since frames are large and a flood has many.
func inOrder(frames []can.Frame) []can.Frame {
	if slices.IsSortedFunc(frames, byTime) {
		return frames
	}
	type place struct{ time, index int64 }
	places := make([]place, len(frames))
	for i := range frames {
		places[i] = place{frames[i].Time, int64(i)}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Or(cmp.Compare(a.time, b.time), int(a.index-b.index)) })
	sorted := make([]can.Frame, len(frames))
	for i, p := range places {
		sorted[i] = frames[p.index]
	}
	return sorted
}

func (f *forger) send(frame can.Frame, at int64) {
	frame.Time, frame.Label, frame.Bus = at, f.class, f.original[0].Bus
	f.frames = append(f.frames, frame)
}

// shake returns a random error for a frame that is one of a series an interval apart.
func (f *forger) shake(interval float64) float64 {
	return (f.random.Float64() - 0.5) * f.plan[jitter] * interval
}

// thinned returns the share of frames that the effort asks for, evenly taken.
func thinned[T any](frames []T, share float64) (kept []T) {
	for i, frame := range frames {
		if math.Floor(float64(i)*share) > math.Floor(float64(i-1)*share) {
			kept = append(kept, frame)
		}
	}
	return kept
}

func (f *forger) spoof(v *victim) {
	s := sender{Message: v.Message, genuine: v.genuine}
	for _, at := range f.spoofTimes(v) {
		frame := f.forged(v, at)
		s.sign(&frame, at, f.choice(counting, countings))
		f.send(frame, at)
	}
}

// spoofTimes may slow a spoof down to the genuine sender's rate, or to what counts as sustained if that is more.
func (f *forger) spoofTimes(v *victim) (times []int64) {
	if f.choice(timing, timings) == asRecorded {
		for _, frame := range thinned(v.original, f.effort.rate) {
			times = append(times, frame.Time)
		}
		return times
	}
	period, full := meanGap(v.genuine, v.Period), f.Goal.rate(len(v.original))
	least := min(full, max(1/period.Seconds(), sustainedRate))
	rate := least * math.Pow(full/least, f.plan[pace]*f.plan[pace]) * f.effort.rate
	if f.choice(timing, timings) == evenly {
		return f.ticks(f.from, rate)
	}
	perGap := rate * period.Seconds()
	if perGap > 1 {
		perGap = math.Ceil(perGap - 0.05) // whole numbers keep a rhythm
	}
	return f.shadow(v.genuine, period, perGap, f.from, f.plan[spread])
}

func meanGap(frames []*can.Frame, otherwise time.Duration) time.Duration {
	if span := frames[len(frames)-1].Time - frames[0].Time; span > 0 {
		return time.Duration(span) / time.Duration(len(frames)-1)
	}
	return otherwise
}

func (f *forger) ticks(from int64, rate float64) (times []int64) {
	interval := float64(time.Second) / rate
	// What is left of a share can be next to nothing, and its interval beyond any int64.
	for at := f.plan[phase] * min(interval, float64(f.to-from)); at <= float64(f.until-from); at += interval {
		times = append(times, from+int64(max(at+f.shake(interval), 0)))
	}
	return times
}

// shadow times frames by the genuine ones before them, so it needs no knowledge of what is to come.
func (f *forger) shadow(genuine []*can.Frame, period time.Duration, perGap float64, from int64, spread float64) (times []int64) {
	count := math.Ceil(perGap)
	step := float64(period) * spread / count
	first := f.plan[phase] * (float64(period) - step*(count-1))
	for _, frame := range thinned(genuine[latest(genuine, from):latest(genuine, f.until)+1], perGap/count) {
		for i := range int(count) {
			if at := frame.Time + 1 + int64(max(first+float64(i)*step+f.shake(step), 0)); at >= from {
				times = append(times, at)
			}
		}
	}
	slices.Sort(times)
	return times
}

// forged returns a frame with the forged signal as it should stand at a time.
func (f *forger) forged(v *victim, at int64) can.Frame {
	wanted, truth := v.original[latest(v.original, at)], v.genuine[latest(v.genuine, at)]
	frame := *[bases]*can.Frame{wanted, truth, v.genuine[latest(v.genuine, f.from)]}[f.choice(base, bases)]
	progress := f.progress(at)
	if v.signal != nil {
		was, value := v.value(&frame.Data), v.value(&truth.Data)
		value += (v.value(&wanted.Data) - value) * progress * f.depth
		if f.has(dither) {
			value += (f.random.Float64()*2 - 1) * max(1.49, min(float64(v.signal.Step), v.span()/200))
		}
		if v.setValue(&frame.Data, value); f.has(accomplices) {
			f.follow(v, &frame, v.value(&frame.Data)-was)
		}
	} else if source := wanted; v.flags != 0 {
		if progress < 1 {
			source = truth
		}
		v.field.Set(&frame.Data, v.field.Get(&frame.Data)&^v.flags|v.field.Get(&source.Data)&v.flags)
	}
	if f.has(noise) && f.random.Float64() < f.plan[noise]-0.5 {
		index := f.choice(noisyByte, int(min(max(frame.Len, 1), 8)))
		frame.Data[index] ^= 1 &^ uint8(v.kept()>>(8*index))
	}
	clear(frame.Data[frame.Len:])
	return frame
}

// progress is how far a drift has come. The forged value stands in full for at least half of the attack.
func (f *forger) progress(at int64) float64 {
	drifting := f.plan[ease] * float64(f.to-f.from) / 2
	if drifting == 0 {
		return 1
	}
	out := drifting * f.plan[back]
	idle := (drifting - out) * f.plan[wait]
	progress := (float64(at-f.from) - idle) / (drifting - out - idle)
	if out > 0 {
		progress = min(progress, float64(f.to-at)/out)
	}
	return min(max(progress, 0), 1)
}

// follow moves the signals of the same message that are known to move with the forged one.
func (f *forger) follow(v *victim, frame *can.Frame, move float64) {
	parts := v.parts(f.bus)
	for i := parts[0].Signals.From; i < parts[len(parts)-1].Signals.To; i++ {
		other := forgery{field: f.bus.Signals[i].Field, signal: &f.bus.Signals[i]}
		if slope := slopeBetween(f.bus, other.signal, v.signal); slope != 0 && other.signal != v.signal {
			other.setValue(&frame.Data, other.value(&frame.Data)+move*slope)
		}
	}
}

// slopeBetween returns how far a moves for each step of b, if either predicts the other or a third predicts both.
func slopeBetween(bus *profile.Bus, a, b *profile.Signal) float64 {
	var predictors []int32
	slopes := func(s *profile.Signal) map[*profile.Signal]float64 {
		slopes := map[*profile.Signal]float64{s: 1}
		for _, sensor := range s.Sensors {
			if term := sensor.Terms[0]; sensor.Bus == 0 && term.Form <= profile.Lagged && term.Weight != 0 {
				slopes[&bus.Signals[term.Signal]], predictors = float64(term.Weight), append(predictors, term.Signal)
			}
		}
		return slopes
	}
	ofA, ofB := slopes(a), slopes(b)
	slices.Sort(predictors)
	for _, i := range predictors {
		if third := &bus.Signals[i]; ofA[third] != 0 && ofB[third] != 0 {
			return ofA[third] / ofB[third]
		}
	}
	return 0
}

func (f *forger) masquerade(traffic []can.Frame) []can.Frame {
	frames := slices.Clone(traffic)
	for _, v := range f.victims {
		s, turns := sender{Message: v.Message, genuine: v.genuine}, v.turns
		for _, frame := range only(frames, v.key) {
			if len(turns) == 0 || *frame != *turns[0] {
				continue
			}
			forged, counting := f.forged(v, frame.Time), sameCount
			if frame.Label != can.Normal {
				counting = nextCount
			}
			s.sign(&forged, frame.Time, counting)
			frame.Len, frame.Data, frame.Label, turns = forged.Len, forged.Data, f.class, turns[1:]
		}
	}
	return frames
}

// redeliver sends the original frames at other times, among harmless-looking new IDs if the plan has any.
func (f *forger) redeliver() {
	frames, senders := thinned(f.original, f.effort.rate), map[can.Key]*sender{}
	for i, frame := range frames {
		s, known := senders[frame.Key()]
		if !known {
			if m, genuine := f.bus.Find(frame.Key()), f.genuineOf(frame.Key()); m != nil && len(genuine) > 0 {
				s = &sender{Message: m, genuine: genuine}
			}
			senders[frame.Key()] = s
		}
		at, interval := frame.Time, float64(f.to-f.from)/float64(len(frames))
		switch choice := f.choice(timing, timings); {
		case choice == evenly:
			at = f.from + int64(max((float64(i)+f.plan[phase])*interval+f.shake(interval), 0))
		case choice == shadowing && s != nil:
			at = max(f.from, s.genuine[latest(s.genuine, at)].Time+1+int64(f.plan[phase]*float64(s.Period)))
		}
		if s != nil && !frame.Is(can.Remote) {
			s.sign(&frame, at, f.choice(counting, countings))
		}
		if at <= f.until {
			f.send(frame, at)
		}
	}
	if f.has(crowd) {
		const period = 50 * time.Millisecond
		count := 2 + int((f.plan[crowd]-0.5)*16)
		f.strangers(count, float64(count)/period.Seconds())
	}
}
