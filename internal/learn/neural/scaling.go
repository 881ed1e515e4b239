package neural

import (
	"fmt"
	"math"
	"slices"

	"github.com/canward/canward/internal/learn"
)

// Scaling maps each column x to (x − Offset)·Factor. If empty, it leaves rows as they are.
type Scaling struct{ Offset, Factor []float32 }

// widestSpan bounds a scaled column's range, so that a rare value cannot swamp the rest.
const widestSpan = 16

// standardScaling gives each column of the table a mean of zero and a deviation
// of at most one. It blanks a constant column, about which nothing can be learned.
func standardScaling(table *learn.Table) (Scaling, error) {
	first := table.Row(0)
	low, high := slices.Clone(first), slices.Clone(first)
	sums, squares := make([]float64, table.Width), make([]float64, table.Width)
	for i := range table.Len() {
		for column, x := range table.Row(i) {
			if x < low[column] {
				low[column] = x
			} else if x > high[column] {
				high[column] = x
			}
			shifted := float64(x) - float64(first[column])
			sums[column] += shifted
			squares[column] += shifted * shifted
		}
	}
	scaling := Scaling{make([]float32, table.Width), make([]float32, table.Width)}
	rows := float64(table.Len())
	for column := range table.Width {
		mean := sums[column] / rows
		scaling.Offset[column] = first[column] + float32(mean)
		if !finite(scaling.Offset[column]) {
			return Scaling{}, fmt.Errorf("%s holds a value that is not a finite number", table.Name(column))
		}
		deviation := math.Sqrt(max(0, squares[column]/rows-mean*mean))
		span := float64(high[column]) - float64(low[column])
		if factor := float32(1 / max(deviation, span/widestSpan)); finite(factor) {
			scaling.Factor[column] = factor
		}
	}
	return scaling, nil
}
