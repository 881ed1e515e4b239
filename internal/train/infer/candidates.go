package infer

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/canward/canward/internal/base/parallel"
	"github.com/canward/canward/internal/engine/profile"
)

// An input must be there in this share of the rows.
const leastPresence = 0.7

// candidate is a term that a sensor may have, with its value in each row: centred, and of length one.
type candidate struct {
	profile.Term
	values []float64
	fits   []float64 // its correlation with each candidate
}

// candidatesOf returns every form of every signal. A signal's Level comes before all other forms, in the order of s.signals.
func candidatesOf(s *sampling) (candidates []*candidate) {
	add := func(term profile.Term) {
		if c := newCandidate(s, term); c != nil {
			candidates = append(candidates, c)
		}
	}
	for _, signal := range s.signals {
		add(profile.Term{Signal: signal})
	}
	levels := slices.Clone(candidates)
	speed := markSpeeds(s, levels)
	for _, level := range levels {
		add(profile.Term{Signal: level.Signal, Form: profile.Lagged})
		add(profile.Term{Signal: level.Signal, Form: profile.Rate})
		if signal := &s.bus.Signals[level.Signal]; s.restsAtZero(level.Signal) && s.aboutCentre(level.Signal) {
			add(profile.Term{Signal: level.Signal, Form: profile.Magnitude, Centre: float32(signal.Zero())})
		}
		if speed >= 0 && !s.bus.Signals[level.Signal].Inertial {
			add(profile.Term{Signal: level.Signal, Form: profile.Product, Factor: speed, Centre: quantile(s, level.Signal, 0.5)})
		}
	}
	parallel.Each(len(candidates), func(i int) {
		c := candidates[i]
		c.fits = make([]float64, len(candidates))
		for j := range i + 1 {
			c.fits[j] = floats.Dot(c.values, candidates[j].values)
		}
	})
	for i, c := range candidates {
		for j := range i {
			candidates[j].fits[i] = c.fits[j]
		}
	}
	return candidates
}

// newCandidate gives a row that lacks the term its mean, so that the row counts for nothing.
func newCandidate(s *sampling, term profile.Term) *candidate {
	c := &candidate{Term: term, values: make([]float64, len(s.rows))}
	sum, count := 0.0, 0
	for row := range s.rows {
		if s.believed(row, &term) {
			c.values[row] = float64(term.Of(s.rows[row]))
			sum, count = sum+c.values[row], count+1
		}
	}
	if float64(count) < leastPresence*float64(len(s.rows)) {
		return nil
	}
	for row := range s.rows {
		if s.believed(row, &term) {
			c.values[row] -= sum / float64(count)
		}
	}
	length := floats.Norm(c.values, 2)
	if length < 1e-3 {
		return nil
	}
	floats.Scale(1/length, c.values)
	return c
}

func quantile(s *sampling, signal int32, share float64) float32 {
	levels := make([]float32, len(s.rows))
	for row := range s.rows {
		levels[row] = s.rows[row][signal].Level
	}
	slices.Sort(levels)
	return levels[int(share*float64(len(levels)))]
}

// moveSpan is about how long a move is measured over: long enough to rise above a signal's noise.
const moveSpan = 600 * time.Millisecond

// moves returns how much each of some rows' values differs from that of a little earlier.
func (s *sampling) moves(values []float64) (moves []float64) {
	span, run := max(1, int(moveSpan/s.step)), 0
	for row := range values {
		if run++; !s.follows[row] {
			run = 0
		}
		if run >= span {
			moves = append(moves, values[row]-values[row-span])
		}
	}
	return moves
}

func fitOf(a, b []float64) float64 {
	return floats.Dot(a, b) / max(floats.Norm(a, 2)*floats.Norm(b, 2), math.SmallestNonzeroFloat64)
}
