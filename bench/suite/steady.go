package main

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/score"
)

const (
	steadySeeds = 3
	mostLoss    = 0.05
	leastShown  = 0.0005 // a smaller loss prints as zero
)

// otherDrives are each vehicle's attack-free captures, and long attack-free parts of others, that the suite does not learn.
var otherDrives = map[string][]string{
	"sonata": {"survival/sonata-flooding.csv@0-20", "survival/sonata-fuzzy.csv@0-20", "survival/sonata-malfunction.csv@0-20"},
	"forester": {
		forester + "masquerade-timed-4.csv@10-", forester + "standstill-1.csv@45-", forester + "untargeted_payload_fuzzing-3.csv@70-",
		forester + "suppress-1.csv@65-", forester + "rpm-accessory-3.csv@0-40",
	},
	"impala": {impala + "accessory-2.csv", impala + "DoS-1.csv@15-", impala + "targeted_payload_fuzzing-2.csv@85-"},
	// The other two heads are copies of captures that are learned and scored.
	"road":   {"road-estimated/head-max-speedometer-2.log.zst", "road-estimated/head-reverse-off-2.log.zst"},
	"truck":  {"j1939/labeled_dos.csv@0-16", "j1939/labeled_TSC1.csv@0-14.5", "j1939/fuzz_1ms_ID_and_Data.log@0-14.5"},
	"crysys": {"crysys/trace-1.log.zst", "crysys/trace-2.log.zst"},
}

// steadiness is one row's frame F1 under other choices of training.
type steadiness struct {
	row
	trial   trial
	bySeed  []float64
	loss    float64 // the largest from an added drive, against the first seed
	culprit string
}

// steady gives each row's largest loss of frame F1 to another seed, and to one more ordinary drive in training.
func (b *bench) steady() {
	defer func(seed uint64) { b.options.Seed = seed }(b.options.Seed)
	header("Vehicle", "Capture", "Frame F1", "Loss to a seed", "Loss to a drive", "That drive")
	rows, over := 0, 0
	for _, group := range b.attackedRows() {
		b.vary(group)
		for _, s := range group {
			seedLoss := slices.Max(s.bySeed) - slices.Min(s.bySeed)
			if rows++; seedLoss > mostLoss || s.loss > mostLoss {
				over++
			}
			line(s.vehicle, path.Base(s.score), s.bySeed[0], seedLoss, s.loss, s.culprit)
		}
	}
	fmt.Printf("\n%d of %d rows lose more than %v.\n", over, rows, mostLoss)
}

// attackedRows groups the rows that have a frame F1 by what they learn from.
func (b *bench) attackedRows() (groups [][]*steadiness) {
	learn := ""
	for _, r := range b.rows() {
		if !strings.Contains(r.vehicle, b.only) {
			continue
		}
		recording := b.read(r.score)
		if !slices.ContainsFunc(recording.Frames, func(f can.Frame) bool { return f.Label != can.Normal }) {
			continue
		}
		if r.learn != learn {
			groups, learn = append(groups, nil), r.learn
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], &steadiness{row: r, trial: trialOf(recording), loss: math.NaN()})
	}
	return groups
}

func (b *bench) vary(group []*steadiness) {
	for b.options.Seed = 1; b.options.Seed <= steadySeeds; b.options.Seed++ {
		m := b.learn(group[0].learn)
		for _, s := range group {
			s.bySeed = append(s.bySeed, s.f1(m))
		}
	}
	b.options.Seed = 1
	for _, drive := range otherDrives[group[0].vehicle] {
		m := b.learn(group[0].learn + " " + drive)
		for _, s := range group {
			if file, _, _ := strings.Cut(drive, "@"); strings.HasPrefix(s.score, file) {
				continue // a row is never scored on what was learned
			}
			if loss := max(s.bySeed[0]-s.f1(m), 0); math.IsNaN(s.loss) || loss > s.loss {
				if s.loss = loss; loss >= leastShown {
					s.culprit = path.Base(drive)
				}
			}
		}
	}
}

func (s *steadiness) f1(m *model.Model) float64 { return score.Summarize(s.trial.run(m, 0)).F1 }
