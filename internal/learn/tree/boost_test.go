package tree_test

import (
	"testing"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/learntest"
	"github.com/canward/canward/internal/learn/tree"
)

func fit(tb testing.TB, learner learn.Learner, table *learn.Table) learn.Classifier {
	tb.Helper()
	classifier, err := learner.Fit(tb.Context(), table, learn.Run{Seed: 1})
	if err != nil {
		tb.Fatal(err)
	}
	return classifier
}

func TestBoostLearnsAndReadsBack(t *testing.T) {
	for _, classes := range []int{1, 2, 5} {
		boost := tree.DefaultBoost()
		boost.Rounds, boost.Depth = 20, 5
		data, err := fit(t, boost, learntest.Blobs(3000, 12, classes, 0.7, 1)).MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		classifier, err := tree.DecodeBoosted(data)
		if err != nil {
			t.Fatal(err)
		}
		if got := learntest.Accuracy(classifier, learntest.Blobs(2070, 12, classes, 0.7, 2)); got < 0.95 {
			t.Errorf("%d classes: accuracy %.3f", classes, got)
		}
	}
}
