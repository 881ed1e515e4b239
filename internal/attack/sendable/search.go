package sendable

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/model"
)

// eliteSize is how many of the best plans are kept to breed from.
const eliteSize = 4

type trial struct {
	plan
	loss float64
}

// search looks for the plan with the lowest loss, by evolution.
type search struct {
	effort
	sketch *oracle
	whole  *oracle // has the last word on a plan that seems to get through; nil if the sketch is all there is
	random *rand.Rand
	queue  []plan
	elite  []trial // the best first
	tried  int
}

func newSearch(sketch, whole *oracle, e effort, random *rand.Rand, first ...plan) *search {
	return &search{effort: e, sketch: sketch, whole: whole, random: random, queue: append(first, firstPlans(sketch.goal.job)...)}
}

func (s *search) best() trial { return s.elite[0] }

// run goes on until it has tried a number of plans in all, or one of them was met with silence.
func (s *search) run(ctx context.Context, budget int) {
	for ; s.tried == 0 || s.tried < budget && s.best().loss > 0 && ctx.Err() == nil; s.tried++ {
		p, toBeat := s.next(), math.Inf(1)
		if len(s.elite) == eliteSize {
			toBeat = s.elite[eliteSize-1].loss
		}
		o := s.sketch.try(p, s.effort, toBeat)
		if s.whole != nil && o.unseen() && o.loss() < toBeat {
			o = s.whole.try(p, s.effort, toBeat)
		}
		s.admit(trial{p, o.loss()})
	}
}

func (s *search) next() (p plan) {
	switch job := s.sketch.goal.job; {
	case len(s.queue) > 0:
		p, s.queue = s.queue[0], s.queue[1:]
		return p
	case s.random.IntN(4) == 0:
		return randomPlan(job, s.random)
	default:
		return s.elite[s.random.IntN(1+s.random.IntN(len(s.elite)))].mutated(job, s.random)
	}
}

// admit lets a plan take the place of one that is just as good, so that the search can cross plateaus.
func (s *search) admit(t trial) {
	at, equal := slices.BinarySearchFunc(s.elite, t.loss, func(e trial, loss float64) int { return cmp.Compare(e.loss, loss) })
	if equal {
		s.elite[at] = t
		return
	}
	s.elite = slices.Insert(s.elite, at, t)
	s.elite = s.elite[:min(len(s.elite), eliteSize)]
}

// BestEvasions searches on the goal's traffic as it is, which should be thin, and returns
// it with each of the best plans in it, the best first. It is for training: m has one bus.
func (g *Goal) BestEvasions(ctx context.Context, m *model.Model, budget, plans int, random *rand.Rand) (versions [][]can.Frame, err error) {
	c, err := newOracle(detectorMaker{Model: m}, g, g.traffic, nil, nil)
	if err != nil {
		return nil, err
	}
	s := newSearch(c, nil, fullEffort, random)
	random.Shuffle(len(s.queue), func(i, j int) { s.queue[i], s.queue[j] = s.queue[j], s.queue[i] })
	s.queue = s.queue[:min(len(s.queue), (budget+1)/2)]
	s.run(ctx, budget)
	for _, t := range s.elite[:min(plans, len(s.elite))] {
		if !math.IsInf(t.loss, 1) {
			frames, _ := g.perform(g.traffic, t.plan, fullEffort)
			newPolisher(m, g, budget, random).polish(frames)
			versions = append(versions, frames)
		}
	}
	return versions, ctx.Err()
}
