package neural

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/learntest"
)

var architectures = []Architecture{
	{Kind: DNN, Width: 67, Classes: 4},
	{Kind: DNN, Width: 3, Classes: 2},
	{Kind: CNN, Width: 11, Classes: 5, Padding: 1},
	{Kind: CNN, Width: 11, Classes: 3},
	{Kind: CNN, Width: 8, Classes: 3},
	{Kind: CNN, Width: 1, Classes: 2, Padding: 3},
	{Kind: LSTM, Width: 19, Classes: 4, Steps: 1},
	{Kind: LSTM, Width: 21, Classes: 3, Steps: 3},
	{Kind: LSTM, Width: 9, Classes: 2, Steps: 9},
}

func randomTable(rows, width, classes int) *learn.Table {
	random := rand.New(rand.NewPCG(1, 2))
	table := &learn.Table{Width: width, Classes: classes}
	for range rows {
		for column := range width {
			table.X = append(table.X, float32(random.IntN(1024)*(1+column%3))/1024)
		}
		table.Y = append(table.Y, uint8(random.IntN(classes)))
		table.Weights = append(table.Weights, 0.5+random.Float32())
	}
	return table
}

// eachArchitecture runs test on a scaled, untrained net of each shape, with rows for it.
func eachArchitecture(t *testing.T, rows int, test func(t *testing.T, net *Net, table *learn.Table)) {
	for _, architecture := range architectures {
		t.Run(fmt.Sprint(architecture), func(t *testing.T) {
			table := randomTable(rows, architecture.Width, architecture.Classes)
			net := must(New(architecture, 7))
			net.scaling = must(standardScaling(table))
			test(t, net, table)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func predict(classifier learn.Classifier, rows []float32) []float32 {
	width, classes := classifier.Shape()
	probabilities := make([]float32, len(rows)/width*classes)
	classifier.NewPredictor().Predict(probabilities, rows)
	return probabilities
}

func TestLearnersKeepTheCommonPromises(t *testing.T) {
	decode := func(_ string, data []byte) (learn.Classifier, error) { return Decode(data) }
	for _, kind := range []Kind{DNN, CNN, LSTM} {
		t.Run(string(kind), learntest.Suite{Learner: Learner{Kind: kind, Epochs: 15}, Decode: decode, ExactAtEveryLevel: true}.Run)
	}
}

func TestARowsPredictionIgnoresItsBatch(t *testing.T) {
	eachArchitecture(t, 75, func(t *testing.T, net *Net, table *learn.Table) {
		together, alone, pass := predict(net, table.X), make([]float32, table.Classes), net.NewPass()
		for i := range table.Len() {
			if pass.Predict(alone, table.Row(i)); !slices.Equal(alone, together[i*table.Classes:][:table.Classes]) {
				t.Fatalf("row %d alone gives %v, in a batch %v", i, alone, together[i*table.Classes:][:table.Classes])
			}
		}
		if allocations := testing.AllocsPerRun(4, func() { pass.Predict(together, table.X) }); allocations > 0 {
			t.Errorf("Predict allocated %v times", allocations)
		}
	})
}

func TestLearnersFindARuleInUnscaledColumns(t *testing.T) {
	table := randomTable(600, 9, 4)
	for i := range table.Len() {
		row := table.Row(i)
		table.Y[i] = 0
		if row[0] > 0.5 {
			table.Y[i] = 1
		} else if row[8] > 1.5 { // the last column, which an unpadded CNN would not see
			table.Y[i] = 3
		}
		row[0], row[8], row[4] = row[0]*2000, 100+row[8]/1000, 5
	}
	for _, kind := range []Kind{DNN, CNN, LSTM} {
		t.Run(string(kind), func(t *testing.T) {
			net := must(Learner{Kind: kind, Epochs: 100, Window: 3}.Fit(t.Context(), table, learn.Run{}))
			right := 0
			for i, row := range slices.Collect(slices.Chunk(predict(net, table.X), table.Classes)) {
				if learn.Likeliest(row) == int(table.Y[i]) {
					right++
				}
				if row[2] != 0 {
					t.Fatalf("a class without rows has probability %g", row[2])
				}
			}
			if right < 570 {
				t.Errorf("%d of 600 rows right", right)
			}
		})
	}
}

func TestWeightsDecideBetweenEqualRows(t *testing.T) {
	table := &learn.Table{X: []float32{1, 1}, Y: []uint8{0, 1}, Weights: []float32{100, 300}, Width: 1, Classes: 2}
	net := must(Learner{Kind: DNN}.Fit(t.Context(), table, learn.Run{}))
	if p := predict(net, []float32{1})[1]; math.Abs(float64(p)-0.75) > 0.01 {
		t.Errorf("probability %g, want 0.75", p)
	}
}

func TestTrainingFailsClearly(t *testing.T) {
	table := randomTable(200, 5, 3)
	net := must(New(Architecture{Kind: DNN, Width: 5, Classes: 3}, 1))
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for _, tc := range []struct {
		name  string
		ctx   context.Context
		rate  float64
		table *learn.Table
		want  error
	}{
		{"a diverging loss", t.Context(), 1e30, table, ErrDiverged},
		{"no rows", t.Context(), DefaultRate, randomTable(0, 5, 3), learn.ErrNoRows},
		{"cancelled", cancelled, DefaultRate, table, context.Canceled},
	} {
		if _, err := (Schedule{Epochs: 2, Rate: tc.rate}).Train(tc.ctx, net, tc.table, learn.Run{}); !errors.Is(err, tc.want) {
			t.Errorf("%s: error %v, want %v", tc.name, err, tc.want)
		}
	}
	table.X[7] = float32(math.NaN())
	if _, err := (Learner{Kind: DNN}).Fit(t.Context(), table, learn.Run{}); err == nil || err.Error() != "column 3 holds a value that is not a finite number" {
		t.Errorf("a NaN in the table: error %v", err)
	}
}

func BenchmarkNets(b *testing.B) {
	for _, a := range []Architecture{{DNN, 67, 4, 0, 0}, {CNN, 67, 4, 0, 1}, {LSTM, 67, 4, 1, 0}, {LSTM, 128, 8, 4, 0}, {LSTM, 67, 4, 67, 0}} {
		table, net := randomTable(BatchSize, a.Width, a.Classes), must(New(a, 1))
		pass, trainer, out := net.NewPass(), NewTrainer(net), make([]float32, len(table.X))
		for _, job := range []struct {
			name string
			rows int
			run  func()
		}{
			{"one", 1, func() { pass.Predict(out, table.Row(0)) }},
			{"predict", BatchSize, func() { pass.Predict(out, table.X) }},
			{"slope", BatchSize, func() { pass.InputSlope(out, nil, table.X, table.Y, LogOdds) }},
			{"train", BatchSize, func() { trainer.Learn(table) }},
		} {
			b.Run(fmt.Sprintf("%s-%d/%s", a.Kind, a.Steps, job.name), func(b *testing.B) {
				for b.Loop() {
					job.run()
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*job.rows), "ns/row")
			})
		}
	}
}
