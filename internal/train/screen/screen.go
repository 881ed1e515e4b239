// Package screen finds the stretches of training traffic that look attacked, so that they are not learned as normal.
//
// There is no model yet to hold them against. Floods and fuzzing show by themselves. For the
// rest, each part of the traffic is held against a profile of the others.
package screen

import (
	"cmp"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
)

// Suspect is a part of one stretch that looks attacked.
type Suspect struct {
	Stretch  int // its index
	From, To int // of frames
	Reason   string
	silent   *can.Key // the ID, if it began with a silence
}

const (
	// An attack begins a little before it shows, and ECUs take a while to recover from it.
	lead, tail = 500 * time.Millisecond, 1500 * time.Millisecond
	// Signs that are closer together are one attack.
	joining = 2 * time.Second
)

// Find returns the suspects, in order, among stretches that are about to be added to an earlier profile.
// It passes over a stretch with labelled attacks, whose labels are believed.
func Find(earlier *profile.Bus, stretches []infer.Stretch) []Suspect {
	var suspects []Suspect
	unlabelled := make([]infer.Stretch, len(stretches))
	for i, stretch := range stretches {
		if !slices.ContainsFunc(stretch, func(f can.Frame) bool { return f.Label != can.Normal }) {
			unlabelled[i] = stretch
		}
	}
	suspects = widened(stretches, findFloods(unlabelled))
	return widened(stretches, findForgeries(earlier, partsBetween(unlabelled, suspects)), suspects...)
}

// part is a run of one stretch's frames.
type part struct {
	stretch, from int
	frames        infer.Stretch
}

func partsBetween(stretches []infer.Stretch, suspects []Suspect) (parts []part) {
	for i, stretch := range stretches {
		from := 0
		for _, s := range append(slices.Clip(suspects), Suspect{Stretch: i, From: len(stretch), To: len(stretch)}) {
			if s.Stretch != i {
				continue
			}
			if s.From > from {
				parts = append(parts, part{i, from, stretch[from:s.From]})
			}
			from = s.To
		}
	}
	return parts
}

// Without returns what is left of each stretch.
func Without(stretches []infer.Stretch, suspects []Suspect) [][]infer.Stretch {
	left := make([][]infer.Stretch, len(stretches))
	for _, p := range partsBetween(stretches, suspects) {
		left[p.stretch] = append(left[p.stretch], p.frames)
	}
	return left
}

// widened gives new suspects their margins, and joins those that then meet, earlier ones included.
func widened(stretches []infer.Stretch, suspects []Suspect, earlier ...Suspect) (joined []Suspect) {
	for i := range suspects {
		s := &suspects[i]
		frames := stretches[s.Stretch]
		for first := frames[s.From].Time; s.From > 0 && near(frames[s.From-1].Time, first, lead); {
			s.From--
		}
		for last := frames[s.To-1].Time; s.To < len(frames) && near(frames[s.To].Time, last, tail); {
			s.To++
		}
	}
	suspects = append(suspects, earlier...)
	slices.SortStableFunc(suspects, func(a, b Suspect) int { return cmp.Or(cmp.Compare(a.Stretch, b.Stretch), cmp.Compare(a.From, b.From)) })
	for _, s := range suspects {
		if last := len(joined) - 1; last >= 0 && joined[last].Stretch == s.Stretch && s.From <= joined[last].To {
			joined[last].To = max(joined[last].To, s.To)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func near(a, b int64, within time.Duration) bool { return time.Duration(a-b).Abs() <= within }
