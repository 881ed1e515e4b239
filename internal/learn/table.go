package learn

import (
	"errors"
	"fmt"
	"math"
)

// Limits on the shape of a table, and so of a classifier.
const (
	MaxWidth   = 1 << 16
	MaxClasses = 1 << 8
)

// ErrNoRows reports a table with nothing to learn from.
var ErrNoRows = errors.New("no rows to learn from")

// Table is labelled rows, stored one after another.
type Table struct {
	X       []float32 // Width values per row
	Y       []uint8   // each below Classes; a class may have no rows
	Weights []float32 // one per row, or nil for all ones
	Width   int
	Classes int
	Names   []string // one per column, for messages; may be nil
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Y) }

// Row returns row i. It aliases t.X.
func (t *Table) Row(i int) []float32 { return t.X[i*t.Width : (i+1)*t.Width] }

// Weight returns the weight of row i.
func (t *Table) Weight(i int) float32 {
	if t.Weights == nil {
		return 1
	}
	return t.Weights[i]
}

// Name returns the name of a column, or else its number.
func (t *Table) Name(column int) string {
	if column < len(t.Names) {
		return t.Names[column]
	}
	return fmt.Sprintf("column %d", column+1)
}

// CheckShape reports a width or a number of classes that is out of range.
func CheckShape(width, classes int) error {
	if width < 1 || width > MaxWidth || classes < 1 || classes > MaxClasses {
		return fmt.Errorf("%d columns and %d classes: want 1 to %d and 1 to %d", width, classes, MaxWidth, MaxClasses)
	}
	return nil
}

// Check reports what makes the table unfit to learn from.
func (t *Table) Check() error {
	if err := CheckShape(t.Width, t.Classes); err != nil {
		return err
	}
	if len(t.X) != t.Len()*t.Width || t.Weights != nil && len(t.Weights) != t.Len() {
		return fmt.Errorf("%d labels, but %d values in %d columns and %d weights", t.Len(), len(t.X), t.Width, len(t.Weights))
	}
	weighty := false
	for i, class := range t.Y {
		weight := t.Weight(i)
		if int(class) >= t.Classes {
			return fmt.Errorf("row %d: class %d of only %d", i+1, class, t.Classes)
		}
		if !(weight >= 0 && weight <= math.MaxFloat32) {
			return fmt.Errorf("row %d: weight %v: want a finite number, zero or more", i+1, weight)
		}
		weighty = weighty || weight > 0
	}
	if !weighty {
		return ErrNoRows
	}
	return nil
}

// Counts returns the number of rows in each class.
func (t *Table) Counts() []int {
	counts := make([]int, t.Classes)
	for _, class := range t.Y {
		counts[class]++
	}
	return counts
}

// ByClass returns the numbers of each class's rows, in order.
func (t *Table) ByClass() [][]int {
	rows := make([][]int, t.Classes)
	for class, count := range t.Counts() {
		rows[class] = make([]int, 0, count)
	}
	for i, class := range t.Y {
		rows[class] = append(rows[class], i)
	}
	return rows
}

// Weighty returns the numbers of the rows whose weight is above zero.
func (t *Table) Weighty() []int {
	rows := make([]int, 0, t.Len())
	for i := range t.Y {
		if t.Weight(i) > 0 {
			rows = append(rows, i)
		}
	}
	return rows
}

// Subset returns a copy of the given rows, in the given order.
func (t *Table) Subset(rows []int) *Table {
	subset := *t
	subset.X = make([]float32, 0, len(rows)*t.Width)
	for _, i := range rows {
		subset.X = append(subset.X, t.Row(i)...)
	}
	subset.Y, subset.Weights = pick(t.Y, rows), pick(t.Weights, rows)
	return &subset
}

// Columns returns a copy of the given columns. It shares t's labels and weights.
func (t *Table) Columns(columns []int) *Table {
	narrow := *t
	narrow.Width, narrow.Names = len(columns), pick(t.Names, columns)
	narrow.X = AppendColumns(make([]float32, 0, t.Len()*len(columns)), t.X, t.Width, columns)
	return &narrow
}

// AppendColumns appends the given columns of each row to dst.
func AppendColumns(dst, rows []float32, width int, columns []int) []float32 {
	for ; len(rows) > 0; rows = rows[width:] {
		for _, column := range columns {
			dst = append(dst, rows[column])
		}
	}
	return dst
}

func pick[T any](from []T, indexes []int) []T {
	if from == nil {
		return nil
	}
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = from[index]
	}
	return picked
}
