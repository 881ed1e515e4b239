package prepare

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/canward/canward/internal/learn"
)

type candidate struct {
	distance float64
	row      int
}

// shortlist keeps the nearest rows of one class among those it is offered, the earliest of equals.
type shortlist struct {
	candidates []candidate
	cutoff     float64 // no farther row can stay
}

func (s *shortlist) offer(c candidate, quota int) {
	if s.candidates = append(s.candidates, c); len(s.candidates) >= 2*quota {
		s.trim(quota)
	}
}

func (s *shortlist) trim(quota int) {
	slices.SortFunc(s.candidates, func(a, b candidate) int {
		if a.distance != b.distance {
			return cmp.Compare(a.distance, b.distance)
		}
		return a.row - b.row
	})
	if len(s.candidates) >= quota {
		s.candidates, s.cutoff = s.candidates[:quota], s.candidates[quota-1].distance
	}
}

type nearMissWorker struct {
	*searcher
	lists []shortlist // by class
}

// nearMiss is NearMiss-1, in imbalanced-learn's order. It keeps the smallest
// class, and from each other class as many rows: those with the least sum of
// distances to their three nearest in the smallest class, nearest first.
func nearMiss(ctx context.Context, table *learn.Table) ([]int, error) {
	const rowsPerJob = 512
	if at := slices.IndexFunc(table.X, func(value float32) bool { return value-value != 0 }); at >= 0 {
		return nil, fmt.Errorf("NearMiss needs finite values: row %d has %v in %s", at/table.Width+1, table.X[at], table.Name(at%table.Width))
	}
	smallest := smallestClass(table.Counts())
	var minority []int
	for row, class := range table.Y {
		if int(class) == smallest {
			minority = append(minority, row)
		}
	}
	index, quota := newKDTree(table, minority), len(minority)
	crew := learn.NewCrew(func() *nearMissWorker {
		return &nearMissWorker{index.newSearcher(), slices.Repeat([]shortlist{{cutoff: math.Inf(1)}}, table.Classes)}
	})
	crew.Spans(table.Len(), rowsPerJob, func(w *nearMissWorker, start, end int) {
		if ctx.Err() != nil {
			return
		}
		for row := start; row < end; row++ {
			if class := int(table.Y[row]); class != smallest {
				if distance, ok := w.sumWithin(table.Row(row), w.lists[class].cutoff); ok {
					w.lists[class].offer(candidate{distance, row}, quota)
				}
			}
		}
	})
	var kept []int
	for class := range table.Classes {
		if class == smallest {
			kept = append(kept, minority...)
		}
		var all shortlist
		for _, w := range crew.Workers() {
			all.candidates = append(all.candidates, w.lists[class].candidates...)
		}
		all.trim(quota)
		for _, c := range all.candidates {
			kept = append(kept, c.row)
		}
	}
	return kept, ctx.Err()
}
