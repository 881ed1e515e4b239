// Package sendable tests a model against an attacker who has to send real frames.
//
// For each attack in a capture it searches for a version that does the same job
// and that the model misses, and judges each by running the real detector. It
// sends nothing.
package sendable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/adversary"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
)

const (
	// TrainingBudget is the most plans that hardening tries for one attack.
	TrainingBudget = 12
	// DefaultBudget is how many are tried for each episode of a test.
	DefaultBudget = 10 * TrainingBudget
	// MaxBudget is far more than any search has gained from.
	MaxBudget = 100_000
)

// Options adjust a test.
type Options struct {
	// Surrogate is the model that the attacker queries in place of the target, or nil.
	// It is given the target's profile, which anyone on the bus can learn by listening.
	Surrogate *model.Model
	Budget    int         // 0 means DefaultBudget
	Classes   []can.Class // to inject into a capture without labelled attacks; nil means a mix
	Only      Kind        // if set, attacks of other kinds stay as they were
	NoLimits  bool        // skip the search for the largest error and rate that go unnoticed
	Seed      uint64
	Progress  func(done, total int)
}

// test is one run over a capture.
type test struct {
	Options
	target, known detectorMaker
	capture       tape.Clip // with the attacks as they were
	cuts          []cut
	budgets       []int
}

// Run attacks a model. It returns how the model fared, and the capture with each attack in its most evasive version.
func Run(ctx context.Context, target *model.Model, capture tape.Clip, buses []string, options Options) (_ *Report, evasive tape.Clip, _ error) {
	t := &test{Options: options, target: detectorMaker{target, buses}, known: detectorMaker{target, buses}, capture: capture}
	if t.Budget = cmp.Or(t.Budget, DefaultBudget); t.Budget < 1 || t.Budget > MaxBudget {
		return nil, evasive, fmt.Errorf("budget %d: want 1 to %d", t.Budget, MaxBudget)
	}
	if target.Features.Untimed {
		return nil, evasive, errors.New("the model was trained without timestamps, and a sendable attack is a matter of time")
	}
	t.budgets = slices.Compact([]int{max(t.Budget/10, 1), t.Budget})
	report := &Report{Scenario: adversary.White, Budget: t.Budget}
	if t.Surrogate != nil {
		known := *t.Surrogate
		known.Profile = target.Profile
		t.known.Model, report.Scenario = &known, adversary.Scenario(t.Surrogate, target)
	}
	if err := t.findScenes(report); err != nil {
		return nil, evasive, err
	}
	results, err := t.evadeAll(ctx)
	if err != nil {
		return nil, evasive, err
	}
	evasive, err = t.tally(ctx, report, results)
	return report, evasive, err
}

func (t *test) findScenes(report *Report) (err error) {
	if t.cuts, err = findCuts(t.capture); err != nil || len(t.cuts) > 0 {
		return err
	}
	clean := t.capture
	if t.capture, err = injectInto(clean, t.Options); err != nil {
		return err
	}
	if t.cuts, err = findCuts(t.capture); err != nil {
		return err
	}
	report.Injected = true
	return findClean(t.cuts, t.capture, clean)
}

// result is what the evasion of one episode found.
type result struct {
	Episode
	versions []tape.Clip // of the scene, one for each budget
}

// evadeAll holds only as many scenes at a time as there are cores to search in them.
func (t *test) evadeAll(ctx context.Context) ([]result, error) {
	results, finished := make([]result, len(t.cuts)), 0
	var progress sync.Mutex
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	err := t.eachEvasion(ctx, func(index int, ev *evasion, s *scene) {
		workers.Go(func() (err error) {
			results[index], err = t.evadeOne(ctx, ev, s)
			progress.Lock()
			defer progress.Unlock()
			if finished++; t.Progress != nil {
				t.Progress(finished, len(results))
			}
			return cmp.Or(err, ctx.Err())
		})
	})
	return results, cmp.Or(workers.Wait(), err)
}

// eachEvasion gives each episode the detectors as they stand when its scene starts, had no attack come before.
func (t *test) eachEvasion(ctx context.Context, start func(index int, ev *evasion, s *scene)) (err error) {
	makers := []detectorMaker{t.known}
	if t.Surrogate != nil {
		makers = append(makers, t.target)
	}
	running := make([]*detect.Detector, len(makers))
	for i, w := range makers {
		if running[i], err = w.detector(); err != nil {
			return err
		}
	}
	done := 0
	for index, c := range t.cuts {
		s, err := loadScene(t.capture, c)
		if err != nil {
			return err
		}
		var ev *evasion
		for i, w := range makers {
			if err := checkClip(ctx, running[i], t.capture.Slice(done, c.start), nil); err != nil {
				return err
			}
			if ev, err = t.prepare(ev, w, s, index, running[i]); err != nil {
				return err
			}
			if err := check(running[i], among(s.others, s.traffic), nil); err != nil {
				return err
			}
		}
		start(index, ev, s)
		done = c.end
	}
	return nil
}

// prepare sets up an evasion against the known model or, if there is one already, adds the target to it.
func (t *test) prepare(ev *evasion, w detectorMaker, s *scene, index int, running *detect.Detector) (_ *evasion, err error) {
	if ev != nil {
		ev.target, err = newOracle(w, ev.Goal, s.traffic, s.witnesses(ev.Goal), running)
		return ev, err
	}
	bus := int(s.bus)
	if w.buses != nil {
		if bus, err = w.BusFor(w.buses, bus); err != nil {
			return nil, err
		}
	}
	if bus >= len(w.Profile.Buses) || len(s.traffic) == 0 {
		return nil, fmt.Errorf("the attack at %.3f s has no known traffic around it", seconds(s.attack[0].Time))
	}
	g := NewGoal(w.Profile.Buses[bus], s.traffic, s.attack, inject.BitTime(s.traffic))
	ev = &evasion{Goal: g, known: w.Model, random: rand.New(rand.NewPCG(t.Seed, uint64(index)))}
	if ev.whole, err = newOracle(w, g, s.traffic, s.witnesses(g), running); err != nil {
		return nil, err
	}
	if len(g.victims) > 0 {
		running = nil // it would miss the messages that a sketch leaves out
	}
	ev.target = ev.whole
	ev.sketch, err = newOracle(w, g, g.sketch(w.Model), nil, running)
	return ev, err
}

func (t *test) evadeOne(ctx context.Context, ev *evasion, s *scene) (result, error) {
	budgets := t.budgets
	if t.Only != "" && ev.Kind != t.Only {
		budgets = make([]int, len(budgets))
	}
	versions := ev.evade(ctx, budgets)
	best := versions[len(versions)-1]
	r := result{Episode: Episode{Start: seconds(ev.from), End: seconds(ev.to), Class: ev.class, Kind: ev.Kind, Target: ev.Goal.target(), Tactic: best.tactic}}
	for _, v := range versions {
		stored, err := t.capture.Beside(among(s.others, slices.Concat(s.traffic[:ev.leadOf(s.traffic)], v.frames)))
		if err != nil {
			return r, err
		}
		r.versions = append(r.versions, stored)
	}
	if !t.NoLimits {
		ev.limits(ctx, best, t.Budget, &r.Episode)
	}
	return r, nil
}

func seconds(nanoseconds int64) float64 { return float64(nanoseconds/1000) / 1e6 }

// tally runs the target over the whole capture as it was, and as changed within each budget. It returns the last.
func (t *test) tally(ctx context.Context, report *Report, results []result) (tape.Clip, error) {
	budgets := append([]int{0}, t.budgets...)
	outcomes := make([][]outcome, len(budgets))
	var judges errgroup.Group
	for round := range budgets {
		judges.Go(func() (err error) {
			outcomes[round], err = t.target.judgeParts(ctx, t.parts(results, round))
			return err
		})
	}
	if err := judges.Wait(); err != nil {
		return tape.Clip{}, err
	}
	for round, budget := range budgets {
		for i := range results {
			o, e := &outcomes[round][2*i+1], &results[i].Episode
			e.Frames, e.Passed, e.Unseen, e.Silent = o.frames, o.frames-o.flagged, o.unseen(), o.silent()
		}
		report.addSteps(budget, results)
	}
	for i := range results {
		report.Episodes = append(report.Episodes, results[i].Episode)
	}
	slices.SortStableFunc(report.Steps, func(a, b Step) int { return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind) })
	return tape.Join(t.parts(results, len(t.budgets))...), nil
}

// parts returns the capture with the scenes at the odd places: as they were in round 0, and then within each budget.
func (t *test) parts(results []result, round int) (parts []tape.Clip) {
	done := 0
	for i, c := range t.cuts {
		changed := t.capture.Slice(c.start, c.end)
		if round > 0 {
			changed = results[i].versions[round-1]
		}
		parts, done = append(parts, t.capture.Slice(done, c.start), changed), c.end
	}
	return append(parts, t.capture.Slice(done, t.capture.Len()))
}

func (r *Report) addSteps(budget int, results []result) {
	for _, kind := range Kinds {
		step := Step{Kind: kind, Budget: budget}
		for i := range results {
			if e := &results[i].Episode; e.Kind == kind {
				step.Add(e)
			}
		}
		if step.Episodes > 0 {
			r.Steps = append(r.Steps, step)
		}
	}
}
