package train_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/internal/learn"
	"github.com/canward/canward/internal/learn/learntest"
	"github.com/canward/canward/internal/learn/prepare"
	"github.com/canward/canward/internal/learn/stored"
	"github.com/canward/canward/internal/train"
)

func learnerOf(t *testing.T, settings train.LearnerSettings) learn.Learner {
	t.Helper()
	learner, err := settings.Learner()
	if err != nil {
		t.Fatal(err)
	}
	return learner
}

func TestEveryLearnerConforms(t *testing.T) {
	cases := map[string]train.LearnerSettings{
		"default":         {},
		"hard voting":     {Name: "voting", HardVoting: true},
		"random balance":  {Balance: prepare.AtRandom},
		"nearmiss":        {Balance: prepare.NearMiss},
		"selected":        {Select: true},
		"no duplicates":   {DropDuplicates: true},
		"tuned":           {Trials: new(2), Folds: new(2)},
		"cross-validated": {Folds: new(3), Shuffle: true},
	}
	for _, name := range train.LearnerNames {
		cases[name] = train.LearnerSettings{Name: name}
	}
	for name, settings := range cases {
		t.Run(name, func(t *testing.T) {
			settings.Trees, settings.Rounds, settings.Bags, settings.Epochs = new(8), new(8), new(2), new(25)
			isNet := slices.Contains([]string{"dnn", "cnn", "lstm"}, name)
			learntest.Suite{Learner: learnerOf(t, settings), Decode: stored.Decode, ExactAtEveryLevel: !isNet}.Run(t)
		})
	}
}

func TestSettingsReachTheLearner(t *testing.T) {
	for want, settings := range map[string]train.LearnerSettings{
		"decision tree (depth 20, minimum leaf 1, minimum split 2, candidates log2)":                          {Name: "tree", Trees: new(9)},
		"random forest (100 trees, depth 20, minimum leaf 2, minimum split 5, candidates sqrt)":               {Name: "forest"},
		"boosted trees (300 rounds, depth 3, learning rate 0.3,":                                              {Name: "boost"},
		"3 bags of boosted trees (300 rounds, depth 7,":                                                       {Name: "bagging", Bags: new(3), Depth: new(7)},
		"depth 30, minimum leaf 1, minimum split 2, candidates log2) and boosted trees (300 rounds, depth 3,": {Name: "voting", Depth: new(30)},
	} {
		if got := fmt.Sprint(learnerOf(t, settings)); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	for want, settings := range map[string]train.LearnerSettings{
		`learner "svm": want one of tree,`:      {Name: "svm"},
		"depth of boosted trees 9: want 1 to 8": {Depth: new(9)},
		`balance "smote"`:                       {Balance: "smote"},
		"folds 1: want 2 or more":               {Folds: new(1)},
		"trees 0":                               {Name: "forest", Trees: new(0)},
	} {
		if _, err := settings.Learner(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}

func TestTuningKeepsGivenSettingsAndSaysWhatItChose(t *testing.T) {
	var notes []string
	run := learn.Run{Note: func(note string) { notes = append(notes, note) }}
	learner := learnerOf(t, train.LearnerSettings{Name: "boost", Rounds: new(3), Depth: new(2), Trials: new(4)})
	if _, err := learner.Fit(t.Context(), learntest.Blobs(200, 4, 2, 1, 1), run); err != nil {
		t.Fatal(err)
	}
	if len(notes) != 5 || !strings.HasPrefix(notes[4], "tuning chose") {
		t.Fatalf("notes %q", notes)
	}
	for _, note := range notes {
		if !strings.Contains(note, "3 rounds, depth 2,") {
			t.Errorf("tuning changed a given setting: %s", note)
		}
	}
}
