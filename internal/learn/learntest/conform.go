package learntest

import (
	"bytes"
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"testing"

	"github.com/canward/canward/internal/kernel/kerneltest"
	"github.com/canward/canward/internal/learn"
)

// Suite checks the promises of learn.Learner, learn.Classifier and learn.Predictor.
type Suite struct {
	Learner learn.Learner
	Decode  learn.Decoder
	// ExactAtEveryLevel asks for the same bits from every set of vector instructions.
	ExactAtEveryLevel bool
}

const suiteWidth, suiteClasses = 8, 3

func suiteTable(rows int, seed uint64) *learn.Table {
	return Blobs(rows, suiteWidth, suiteClasses, 0.6, seed)
}

// Fit returns the classifier that a learner fits with a fixed seed.
func Fit(tb testing.TB, learner learn.Learner, table *learn.Table) learn.Classifier {
	tb.Helper()
	classifier, err := learner.Fit(tb.Context(), table, learn.Run{Seed: 1})
	if err != nil {
		tb.Fatal(err)
	}
	return classifier
}

// Marshal returns a classifier's stored form.
func Marshal(tb testing.TB, c learn.Classifier) []byte {
	tb.Helper()
	data, err := c.MarshalBinary()
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

// Run runs each check as a subtest.
func (s Suite) Run(t *testing.T) {
	table, test := suiteTable(600, 1), suiteTable(1100, 2)
	fitted := Fit(t, s.Learner, table)
	t.Run("learns", func(t *testing.T) {
		if accuracy := Accuracy(fitted, test); accuracy < 0.9 {
			t.Errorf("accuracy %.3f", accuracy)
		}
		checkProbabilities(t, fitted, test.X)
	})
	t.Run("leaves the table alone", func(t *testing.T) {
		if fresh := suiteTable(600, 1); !slices.Equal(table.X, fresh.X) || !slices.Equal(table.Y, fresh.Y) || table.Weights != nil {
			t.Error("the table changed")
		}
	})
	t.Run("repeats", func(t *testing.T) { s.repeats(t, fitted, table, test.X) })
	t.Run("ignores the batch", func(t *testing.T) { ignoresBatch(t, fitted, test.X) })
	t.Run("reads back", func(t *testing.T) { s.readsBack(t, fitted, test.X) })
	t.Run("survives damage", func(t *testing.T) { s.survivesDamage(t, fitted) })
	t.Run("takes odd tables", s.takesOddTables)
	t.Run("refuses bad tables", s.refusesBadTables)
	t.Run("stops when cancelled", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := s.Learner.Fit(ctx, table, learn.Run{}); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func checkProbabilities(t *testing.T, c learn.Classifier, rows []float32) {
	t.Helper()
	_, classes := c.Shape()
	for row := range slices.Chunk(learn.PredictAll(c, rows), classes) {
		sum := 0.0
		for _, p := range row {
			sum += float64(p)
		}
		if !(math.Abs(sum-1) < 1e-4) || slices.Min(row) < 0 {
			t.Fatalf("probabilities %v", row)
		}
	}
}

func (s Suite) repeats(t *testing.T, fitted learn.Classifier, table *learn.Table, rows []float32) {
	stored, predicted := Marshal(t, fitted), learn.PredictAll(fitted, rows)
	check := func(t *testing.T) {
		if !bytes.Equal(Marshal(t, Fit(t, s.Learner, table)), stored) {
			t.Error("a second fit differs")
		}
		if !slices.Equal(learn.PredictAll(fitted, rows), predicted) {
			t.Error("a second prediction differs")
		}
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	check(t)
	runtime.GOMAXPROCS(5)
	if s.ExactAtEveryLevel {
		kerneltest.EachLevel(t, check)
	} else {
		check(t)
	}
}

func ignoresBatch(t *testing.T, c learn.Classifier, rows []float32) {
	kerneltest.EachLevel(t, func(t *testing.T) {
		predictor, want := c.NewPredictor(), learn.PredictAll(c, rows)
		for _, size := range []int{1, 7, 300, len(rows) / suiteWidth} {
			got := slices.Repeat([]float32{9}, len(want))
			// The count is of the whole process, so one pass alone may include the runtime's own.
			allocations := testing.AllocsPerRun(4, func() {
				for start := 0; start < len(rows)/suiteWidth; start += size {
					end := min(start+size, len(rows)/suiteWidth)
					predictor.Predict(got[start*suiteClasses:end*suiteClasses], rows[start*suiteWidth:end*suiteWidth])
				}
				predictor.Predict(nil, nil)
			})
			if !slices.Equal(got, want) || allocations > 0 {
				t.Errorf("batches of %d: equal %t, %v allocations", size, slices.Equal(got, want), allocations)
			}
		}
	})
}

func (s Suite) readsBack(t *testing.T, c learn.Classifier, rows []float32) {
	read, err := s.Decode(c.Kind(), Marshal(t, c))
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(learn.PredictAll(read, rows), learn.PredictAll(c, rows)) ||
		!slices.Equal(learn.Importances(read), learn.Importances(c)) || !bytes.Equal(Marshal(t, read), Marshal(t, c)) {
		t.Error("what was read differs from what was written")
	}
}

// survivesDamage fails by a panic, or by accepting data that was cut short.
func (s Suite) survivesDamage(t *testing.T, c learn.Classifier) {
	data, random := Marshal(t, c), learn.Run{}.Random(0)
	for trial := range 100 {
		at := random.IntN(len(data))
		if trial%2 == 0 {
			at = trial / 2 % len(data)
		}
		if _, err := s.Decode(c.Kind(), data[:at]); err == nil {
			t.Fatalf("accepted the first %d bytes of %d", at, len(data))
		}
		damaged := slices.Clone(data)
		damaged[at] ^= 1 << random.IntN(8)
		if read, err := s.Decode(c.Kind(), damaged); err == nil {
			width, _ := read.Shape()
			learn.PredictAll(read, Blobs(70, width, 1, 2, 3).X)
		}
	}
}

func (s Suite) takesOddTables(t *testing.T) {
	for name, change := range map[string]func(*learn.Table){
		"one class":            func(table *learn.Table) { clear(table.Y) },
		"a class with no rows": func(table *learn.Table) { table.Classes += 2 },
		"a class with one row": func(table *learn.Table) { table.Y[7], table.Classes = suiteClasses, suiteClasses+1 },
		"constant columns":     func(table *learn.Table) { clear(table.X) },
		"uneven weights":       func(table *learn.Table) { table.Weights = slices.Repeat([]float32{0, 1e-3, 1, 1e4}, table.Len()/4) },
	} {
		t.Run(name, func(t *testing.T) {
			table := suiteTable(80, 3)
			change(table)
			fitted := Fit(t, s.Learner, table)
			if width, classes := fitted.Shape(); width != table.Width || classes != table.Classes {
				t.Errorf("shape %d by %d", width, classes)
			}
			checkProbabilities(t, fitted, table.X)
			s.readsBack(t, fitted, table.X)
		})
	}
}

func (s Suite) refusesBadTables(t *testing.T) {
	for name, change := range map[string]func(*learn.Table){
		"no rows":              func(table *learn.Table) { table.X, table.Y = nil, nil },
		"a short row":          func(table *learn.Table) { table.X = table.X[1:] },
		"a class out of range": func(table *learn.Table) { table.Y[0] = suiteClasses },
		"a negative weight":    func(table *learn.Table) { table.Weights = slices.Repeat([]float32{-1, 2}, table.Len()/2) },
	} {
		table := suiteTable(80, 3)
		change(table)
		if _, err := s.Learner.Fit(t.Context(), table, learn.Run{}); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
