package prepare

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/canward/canward/internal/learn"
)

// Balance is a way to cut every class down to the size of the smallest.
type Balance string

// The ways to balance.
const (
	NoBalance Balance = "none"
	AtRandom  Balance = "random"
	NearMiss  Balance = "nearmiss"
)

// Check reports a Balance that is none of the above.
func (b Balance) Check() error {
	if b != NoBalance && b != AtRandom && b != NearMiss {
		return fmt.Errorf("balance %q: want %s, %s or %s", string(b), NoBalance, AtRandom, NearMiss)
	}
	return nil
}

// Rows returns the rows to keep, class after class.
func (b Balance) Rows(ctx context.Context, table *learn.Table, seed uint64) ([]int, error) {
	if err := cmp.Or(b.Check(), table.Check()); err != nil {
		return nil, err
	}
	if b == NearMiss {
		return nearMiss(ctx, table)
	}
	byClass := table.ByClass()
	if b == AtRandom {
		quota := len(byClass[smallestClass(table.Counts())])
		for class, rows := range byClass {
			learn.Run{Seed: seed}.Random(class).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
			byClass[class] = rows[:min(quota, len(rows))]
			slices.Sort(byClass[class])
		}
	}
	return slices.Concat(byClass...), nil
}

// smallestClass passes over the classes that have no rows.
func smallestClass(counts []int) int {
	smallest := slices.Index(counts, slices.Max(counts))
	for class, count := range counts {
		if count > 0 && count < counts[smallest] {
			smallest = class
		}
	}
	return smallest
}

// Balanced is a learner that balances the classes first.
type Balanced struct {
	Learner learn.Learner
	Balance Balance
}

func (b Balanced) String() string { return fmt.Sprintf("%v, balanced (%s)", b.Learner, b.Balance) }

// Fit implements learn.Learner.
func (b Balanced) Fit(ctx context.Context, table *learn.Table, run learn.Run) (learn.Classifier, error) {
	if err := table.Check(); err != nil {
		return nil, err
	}
	if slices.Contains(table.Weights, 0) {
		table = table.Subset(table.Weighty())
	}
	rows, err := b.Balance.Rows(ctx, table, run.Seed)
	if err != nil {
		return nil, err
	}
	slices.Sort(rows) // back into time order
	run.Notef("balancing (%s) kept %d rows of %d", b.Balance, len(rows), table.Len())
	balanced := table.Subset(rows)
	balanced.Weights = nil // they would unbalance the classes again
	return b.Learner.Fit(ctx, balanced, run)
}
