package prepare_test

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/internal/kernel/kerneltest"
	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/learntest"
	"github.com/canward/canward/internal/learn/prepare"
	"github.com/canward/canward/internal/learn/tree"
)

var nan = float32(math.NaN())

// skewed returns a table whose class 1 is the smallest, with about one row in nine.
func skewed(rows, width int, seed uint64) *learn.Table {
	table := learntest.Blobs(rows, width, 3, 1.5, seed)
	for row := range table.Y {
		if table.Y[row] == 1 && row%3 > 0 {
			table.Y[row] = 0
		}
	}
	return table
}

func nearMissSums(table *learn.Table) []float64 {
	sums, minority := make([]float64, table.Len()), table.ByClass()[1]
	for row := range sums {
		distances := make([]float64, len(minority))
		for i, other := range minority {
			for column, value := range table.Row(row) {
				difference := float64(value) - float64(table.Row(other)[column])
				distances[i] += difference * difference
			}
		}
		slices.Sort(distances)
		for _, distance := range distances[:min(3, len(distances))] {
			sums[row] += math.Sqrt(distance)
		}
	}
	return sums
}

func TestNearMissAgreesWithBruteForce(t *testing.T) {
	reshape := func(table *learn.Table, change func(column int, value float32) float32) *learn.Table {
		for i, value := range table.X {
			table.X[i] = change(i%table.Width, value)
		}
		return table
	}
	for name, table := range map[string]*learn.Table{
		"narrow":       skewed(2500, 3, 1),
		"wide":         skewed(1200, 41, 2),
		"many repeats": reshape(skewed(2500, 3, 3), func(_ int, value float32) float32 { return float32(int(value)) }),
		"huge":         reshape(skewed(900, 3, 4), func(_ int, value float32) float32 { return value * 1e37 }),
		"IDs beside intervals": reshape(skewed(2500, 3, 5), func(column int, value float32) float32 {
			return []float32{float32(int(value)) * 100, float32(int(value)), value / 1e3}[column]
		}),
		"two rows in the smallest class": {X: []float32{9, 0, 5, 1, 2, 7}, Y: []uint8{0, 1, 0, 1, 0, 0}, Width: 1, Classes: 3},
	} {
		sums, byClass := nearMissSums(table), table.ByClass()
		for _, class := range []int{0, 2} {
			slices.SortStableFunc(byClass[class], func(a, b int) int { return cmp.Compare(sums[a], sums[b]) })
			byClass[class] = byClass[class][:min(len(byClass[class]), len(byClass[1]))]
		}
		kerneltest.EachLevel(t, func(t *testing.T) {
			if got, err := prepare.NearMiss.Rows(t.Context(), table, 0); err != nil || !slices.Equal(got, slices.Concat(byClass...)) {
				t.Errorf("%s: other rows, or %v", name, err)
			}
		})
	}
}

func TestNearMissNamesAMissingValue(t *testing.T) {
	table := &learn.Table{X: []float32{1, nan}, Y: []uint8{0, 1}, Width: 1, Classes: 2, Names: []string{"id"}}
	if _, err := prepare.NearMiss.Rows(t.Context(), table, 0); err == nil || !strings.Contains(err.Error(), "row 2 has NaN in id") {
		t.Errorf("got %v", err)
	}
}

func TestRandomBalanceEvensTheClasses(t *testing.T) {
	table := skewed(900, 3, 1)
	table.Classes++
	rows, err := prepare.AtRandom.Rows(t.Context(), table, 1)
	if size := table.Counts()[1]; err != nil || !slices.Equal(table.Subset(rows).Counts(), []int{size, size, size, 0}) {
		t.Errorf("got %v, %v", table.Subset(rows).Counts(), err)
	}
	if other, _ := prepare.AtRandom.Rows(t.Context(), table, 2); slices.Equal(rows, other) {
		t.Error("the seed changes nothing")
	}
}

func TestCleanRows(t *testing.T) {
	table := &learn.Table{X: []float32{1, nan, 1, 2, nan, nan, 1, nan, 1, 2}, Y: []uint8{0, 0, 0, 0, 1}, Width: 2, Classes: 2}
	if got := prepare.CleanRows(table); !slices.Equal(got, []int{0, 1, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestFillLooksAtTheFirstTableOnly(t *testing.T) {
	for want, average := range map[float32]prepare.Average{4: prepare.Mean, 2.5: prepare.Median} {
		fit := &learn.Table{X: []float32{10, nan, 1, nan, nan, nan, 2, nan, 3, nan}, Width: 2}
		test := &learn.Table{X: []float32{nan, nan, 99, 99}, Width: 2}
		if prepare.Fill(average, fit, test); fit.X[4] != want || !slices.Equal(test.X, []float32{want, 0, 99, 99}) {
			t.Errorf("got %v and %v, want %v", fit.X, test.X, want)
		}
	}
}

func TestEncode(t *testing.T) {
	if got := prepare.Encode([]string{"b", "c", "a", "b"}); !slices.Equal(got, []int{1, 2, 0, 1}) {
		t.Errorf("got %v", got)
	}
}

func TestSelectionKeepsTheColumnsThatMatter(t *testing.T) {
	table := learntest.Blobs(900, 7, 3, 0.6, 1).Columns([]int{3, 0, 4, 1, 5, 2, 6})
	for _, count := range []int{0, 3} {
		var note string
		fitted, err := prepare.Selected{Learner: tree.DefaultTree(), Count: count}.Fit(t.Context(), table, learn.Run{Note: func(s string) { note = s }})
		if err != nil || note != "selection kept 3 columns of 7: column 2, column 4, column 6" {
			t.Fatalf("got %q, %v", note, err)
		}
		if importances := learn.Importances(fitted); importances[0] != 0 || importances[5] == 0 {
			t.Errorf("importances %v", importances)
		}
	}
}
