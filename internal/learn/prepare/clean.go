// Package prepare cleans, balances and narrows a table. Its learners do so to
// the rows that they are fitted on, and so never see the rows that test them.
package prepare

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/canward/canward/internal/learn"
)

// Distinct returns, in order, the first of each set of equal items among count.
func Distinct(count int, compare func(a, b int) int) []int {
	rows := make([]int, count)
	for i := range rows {
		rows[i] = i
	}
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	rows = slices.CompactFunc(rows, func(a, b int) bool { return compare(a, b) == 0 })
	slices.Sort(rows)
	return rows
}

func isMissing(value float32) bool { return value != value }

// CleanRows returns the rows that have a value, and do not repeat an earlier row and its class.
func CleanRows(table *learn.Table) []int {
	rows := Distinct(table.Len(), func(a, b int) int {
		return cmp.Or(cmp.Compare(table.Y[a], table.Y[b]), slices.Compare(table.Row(a), table.Row(b)))
	})
	return slices.DeleteFunc(rows, func(row int) bool {
		return !slices.ContainsFunc(table.Row(row), func(value float32) bool { return !isMissing(value) })
	})
}

// Cleaned is a learner that drops duplicate and empty rows first.
type Cleaned struct{ Learner learn.Learner }

func (c Cleaned) String() string { return fmt.Sprintf("%v, without duplicate rows", c.Learner) }

// Fit implements learn.Learner.
func (c Cleaned) Fit(ctx context.Context, table *learn.Table, run learn.Run) (learn.Classifier, error) {
	if err := table.Check(); err != nil {
		return nil, err
	}
	rows := CleanRows(table)
	run.Notef("dropped %d duplicate or empty rows of %d", table.Len()-len(rows), table.Len())
	return c.Learner.Fit(ctx, table.Subset(rows), run)
}

// Average is a way to stand in for a missing value.
type Average func(values []float32) float32

// Mean is an Average.
func Mean(values []float32) float32 {
	sum := 0.0
	for _, value := range values {
		sum += float64(value)
	}
	return float32(sum / float64(len(values)))
}

// Median is an Average. It sorts the values.
func Median(values []float32) float32 {
	slices.Sort(values)
	return Mean(values[(len(values)-1)/2 : len(values)/2+1])
}

// Fill replaces each NaN in the tables by the average of its column in the
// first, or by zero if that column has no value.
func Fill(average Average, tables ...*learn.Table) {
	width := tables[0].Width
	for column := range width {
		fill := sync.OnceValue(func() float32 {
			values := slices.DeleteFunc(learn.AppendColumns(nil, tables[0].X, width, []int{column}), isMissing)
			if len(values) == 0 {
				return 0
			}
			return average(values)
		})
		for _, table := range tables {
			for i := column; i < len(table.X); i += width {
				if isMissing(table.X[i]) {
					table.X[i] = fill()
				}
			}
		}
	}
}

// Encode returns each value's place among the distinct values in sorted order,
// as scikit-learn's LabelEncoder does.
func Encode[V cmp.Ordered](values []V) []int {
	distinct := slices.Compact(slices.Sorted(slices.Values(values)))
	codes := make([]int, len(values))
	for i, value := range values {
		codes[i], _ = slices.BinarySearch(distinct, value)
	}
	return codes
}
