package tree_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/learntest"
	"github.com/canward/canward/internal/learn/tree"
)

func eachLearner(t *testing.T, test func(*testing.T, learn.Learner)) {
	boost, single, forest, extra := tree.DefaultBoost(), tree.DefaultTree(), tree.DefaultForest(), tree.DefaultExtraTrees()
	boost.Rounds, boost.Depth, single.Candidates, forest.Trees, extra.Trees = 15, tree.MaxBoostDepth, tree.AllColumns, 15, 15
	for name, learner := range map[string]learn.Learner{"boost": boost, "tree": single, "forest": forest, "extra trees": extra} {
		t.Run(name, func(t *testing.T) { test(t, learner) })
	}
}

// column returns a table of one column in which each value, with the class of the same place, is repeated.
func column(values []float32, classes []uint8, repeats int) *learn.Table {
	return &learn.Table{X: slices.Repeat(values, repeats), Y: slices.Repeat(classes, repeats), Width: 1, Classes: int(slices.Max(classes)) + 1}
}

func decide(c learn.Classifier, rows ...float32) []uint8 {
	_, classes := c.Shape()
	return learn.Decide(learn.PredictAll(c, rows), classes)
}

func TestThresholdsLieMidwayBetweenTrainingValues(t *testing.T) {
	table := column([]float32{10, 20}, []uint8{0, 1}, 20_000) // more rows than are sampled, and more values than bins
	for i := range table.X {
		table.X[i] += float32(i/2) / 20_000 * float32(2*int(table.Y[i])-1)
	}
	for _, learner := range []learn.Learner{tree.DefaultTree(), tree.Boost{Rounds: 3, Depth: 2, LearningRate: 1}} {
		if got := decide(learntest.Fit(t, learner, table), 15, 15.00001); !slices.Equal(got, []uint8{0, 1}) {
			t.Errorf("%v: got %v", learner, got)
		}
	}
}

func TestExtremeValuesAreToldApart(t *testing.T) {
	infinity, nan := float32(math.Inf(1)), float32(math.NaN())
	for _, values := range [][]float32{
		{-infinity, -math.MaxFloat32, 0, math.SmallestNonzeroFloat32, 1, math.Nextafter32(1, 2), math.MaxFloat32, infinity},
		{9, 8, 7, 6, 5, 4, 3, 2, 1, infinity, nan},
	} {
		classes := []uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}[:len(values)]
		eachLearner(t, func(t *testing.T, learner learn.Learner) {
			if got := decide(learntest.Fit(t, learner, column(values, classes, 200)), values...); !slices.Equal(got, classes) {
				t.Errorf("%v: got %v", values, got)
			}
		})
	}
}

func TestAValueThatAppearsLateKeepsItsPlace(t *testing.T) {
	table := column([]float32{1, 3}, []uint8{0, 1}, 600)
	for row := 1000; row < table.Len(); row++ {
		table.X[row], table.Y[row], table.Classes = 2, 2, 3
	}
	eachLearner(t, func(t *testing.T, learner learn.Learner) {
		if got := decide(learntest.Fit(t, learner, table), 1, 2, 3); !slices.Equal(got, []uint8{0, 2, 1}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestProbabilitiesFollowTheWeights(t *testing.T) {
	table := column([]float32{0, 0, 0, 1}, []uint8{0, 2, 3, 0}, 1000)
	table.Weights = slices.Repeat([]float32{0.5, 1.5, 0, 1}, 1000)
	eachLearner(t, func(t *testing.T, learner learn.Learner) {
		got := learn.PredictAll(learntest.Fit(t, learner, table), []float32{0})
		if math.Abs(float64(got[2])-0.75) > 0.02 || got[1] != 0 || got[3] != 0 {
			t.Errorf("got %v, want 0.25 0 0.75 0", got)
		}
	})
}

func TestShapes(t *testing.T) {
	for _, shape := range []struct{ width, classes int }{{2, 2}, {12, 10}, {140, 3}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			table := learntest.Blobs(2500, shape.width, shape.classes, 0.6, 1)
			eachLearner(t, func(t *testing.T, learner learn.Learner) {
				fitted := learntest.Fit(t, learner, table)
				if got := learntest.Accuracy(fitted, learntest.Blobs(530, shape.width, shape.classes, 0.6, 2)); got < 0.85 {
					t.Errorf("accuracy %.3f", got)
				}
				importances := learn.Importances(fitted)
				if best := slices.Index(importances, slices.Max(importances)); best >= shape.classes {
					t.Errorf("noise in column %d matters most", best)
				}
			})
		})
	}
}

func TestBoostTakesNewtonSteps(t *testing.T) {
	// The right leaf has gradient -20 × 0.5 and curvature 20 × 0.25.
	table := column([]float32{0, 1}, []uint8{0, 1}, 20)
	boost := tree.Boost{Rounds: 1, Depth: 1, LearningRate: 0.5, L2: 3, MinChildWeight: 5}
	want := 1 / (1 + math.Exp(-0.5*10/(5+3)))
	if got := learn.PredictAll(learntest.Fit(t, boost, table), []float32{1})[1]; math.Abs(float64(got)-want) > 1e-5 {
		t.Errorf("got %v, want %v", got, want)
	}
	boost.MinChildWeight = 5.01
	if got := learn.PredictAll(learntest.Fit(t, boost, table), []float32{1})[1]; got != 0.5 {
		t.Errorf("split below the minimum child weight: got %v", got)
	}
}

func TestForestsKeepTheirLimits(t *testing.T) {
	table := learntest.Blobs(2000, 4, 2, 5, 1)
	for _, tc := range []struct {
		growth     tree.Growth
		mostLeaves int
	}{
		{tree.Growth{Depth: 3, MinLeaf: 1, MinSplit: 2}, 8},
		{tree.Growth{MinLeaf: 200, MinSplit: 2}, 10},
		{tree.Growth{MinLeaf: 1, MinSplit: 2000}, 2},
	} {
		for _, randomCuts := range []bool{false, true} {
			fitted := learntest.Fit(t, tree.Forest{Growth: tc.growth, Trees: 1, RandomCuts: randomCuts}, table)
			if got := fitted.(*tree.Averaged).Trees().Trees[0].Leaves(); got < 2 || got > tc.mostLeaves {
				t.Errorf("%+v: %d leaves", tc.growth, got)
			}
		}
	}
}
