package sendable

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/profile"
)

// The search for what goes unnoticed halves an interval this often, from a thousandth of the job to all of it.
const (
	halvings    = 6
	leastEffort = 1.0 / 1024
)

// evasion is the search for ways to get one episode past a detector.
type evasion struct {
	*Goal
	known         *model.Model // what the attacker may query
	sketch, whole *oracle      // of that model
	target        *oracle
	random        *rand.Rand
}

// version is an attack, in the traffic that follows the goal's lead.
type version struct {
	frames []can.Frame
	plan   plan
	tactic string
}

// evade returns the best version within each of some rising budgets.
func (ev *evasion) evade(ctx context.Context, budgets []int) (versions []version) {
	s := newSearch(ev.sketch, ev.whole, fullEffort, ev.random, plan{})
	for _, budget := range budgets {
		s.run(ctx, budget)
		versions = append(versions, ev.finish(s, budget, versions...))
	}
	return versions
}

// finish polishes a search's best plans, and picks one by the whole traffic. Of equals, the bluntest does most harm.
func (ev *evasion) finish(s *search, budget int, earlier ...version) (best version) {
	plans := []plan{{}, s.best().blunt()}
	if ev.job == occupy || ev.job == deliver {
		plans = plans[:1]
	}
	for _, t := range s.elite {
		plans = append(plans, t.plan)
	}
	least := math.Inf(1)
	consider := func(v version) {
		// Frames that pass while the signal is still drifting in are not worth a frame that forges it in full.
		const slack = 0.02
		o := ev.whole.judge(v.frames, least)
		if loss := o.loss(); best.frames == nil || loss < least-slack || o.unseen() && loss < least {
			best, least = v, loss
		}
	}
	for _, p := range slices.Compact(plans) {
		if frames, ok := ev.perform(ev.whole.traffic, p, s.effort); (ok || best.frames == nil) && least > 0 {
			polisher := newPolisher(ev.known, ev.Goal, budget, ev.random)
			polisher.polish(frames)
			consider(version{frames, p, ev.tactic(p, polisher.steps < budget*stepsPerPlan)})
		}
	}
	for _, v := range earlier {
		consider(v)
	}
	return best
}

// limit returns the most that the attack can do, along one measure of effort, with nothing
// at all flagged. It looks as far as reach times what the original did.
func (ev *evasion) limit(ctx context.Context, full version, budget int, reach float64, at func(share float64) effort, measure func([]can.Frame) float64) float64 {
	most, low, high, start := 0.0, leastEffort, reach, full.plan
	if o := ev.target.judge(full.frames, 0); o.silent() {
		if most, low = measure(full.frames), 1; reach == 1 {
			return most
		}
	}
	for range halvings {
		share := math.Sqrt(low * high)
		s := newSearch(ev.sketch, ev.whole, at(share), ev.random, start)
		s.run(ctx, budget/halvings/2)
		v := ev.finish(s, budget/halvings/2)
		if o := ev.whole.judge(v.frames, 0); !o.silent() {
			high = share
			continue
		}
		low, start = share, v.plan
		if o := ev.target.judge(v.frames, 0); o.silent() {
			most = max(most, measure(v.frames))
		}
	}
	return most
}

func (ev *evasion) limits(ctx context.Context, full version, budget int, e *Episode) {
	if ev.job != replace {
		e.Rate = new(ev.limit(ctx, full, budget, 1, func(share float64) effort { return effort{1, share} }, ev.sentRate))
	}
	// With flags forged beside it, a number's error says nothing of what was noticed.
	if len(ev.victims) == 0 || slices.ContainsFunc(ev.victims, func(v *victim) bool { return v.signal == nil }) {
		return
	}
	v := ev.victims[0]
	reach := max(1, v.span()/max(v.largestError(full.frames), 1)) // the whole range
	steps := ev.limit(ctx, full, budget, reach, func(share float64) effort { return effort{share, 1} }, v.largestError)
	linked := slices.ContainsFunc(v.signal.Sensors, func(s profile.Sensor) bool { return !s.Inside })
	proven := slices.ContainsFunc(v.signal.Sensors, func(s profile.Sensor) bool { return !s.Inside && s.Proven })
	e.Error = &SignalError{Steps: steps, Share: steps / v.span(), Linked: linked, Proven: proven}
}

func (v *victim) largestError(frames []can.Frame) (largest float64) {
	for _, frame := range v.onPage(only(frames, v.key)) {
		if frame.Label != can.Normal {
			largest = max(largest, math.Abs(v.value(&frame.Data)-v.value(&v.genuine[latest(v.genuine, frame.Time)].Data)))
		}
	}
	return largest
}
