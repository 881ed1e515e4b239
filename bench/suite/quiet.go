package main

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/score"
	"github.com/canward/canward/internal/train"
)

const (
	forester = "can-train-and-test/forester/"
	impala   = "can-train-and-test/impala/"
	ioniq1   = "ioniq/IONIQ_PCAN_drive_fwd_neutral_drive_reverse_neutral.csv"
	ioniq2   = "ioniq/IONIQ_PCAN_leave_car_while_drive_ready_beep.csv"
)

// crossedRows learn from less, or from another state, than the suite does.
var crossedRows = []row{
	{vehicle: "ioniq", learn: ioniq1, score: ioniq2},
	{vehicle: "ioniq", learn: ioniq2, score: ioniq1},
	{vehicle: "forester", learn: forester + "rpm-accessory-3.csv@0-40", score: forester + "attack-free-4.csv"},
	{vehicle: "forester", learn: forester + "standstill-1.csv@45-110", score: forester + "attack-free-4.csv"},
	{vehicle: "forester", learn: forester + "standstill-1.csv@45-110", score: forester + "masquerade-timed-4.csv"},
	{vehicle: "impala", learn: impala + "targeted_payload_fuzzing-2.csv@85-150", score: impala + "accessory-2.csv"},
	{vehicle: "v40", learn: "daga/clean-V40_03.csv@0-30", score: "daga/clean-V40_03.csv@30-"},
	{vehicle: "v40", learn: "daga/clean-V40_03.csv@0-30", score: "daga/OrderedSequenceReplay-n_5_V40_03.csv@30-"},
	{vehicle: "v40", learn: "daga/clean-V40_03.csv@0-30", score: "daga/PayloadFuzzing-ID_1_V40_03.csv@30-"},
	{vehicle: "v40", learn: "daga/clean-V40_03.csv@0-30", score: "daga/SingleIDReplay-ID_8_V40_03.csv@30-"},
	{vehicle: "truck", learn: "j1939/labeled_TSC1.csv@0-14.5", score: "j1939/normal.log"},
	{vehicle: "road", learn: "road/reverse_light_off_attack_1.log@0-16", score: "road/correlated_signal_attack_2.log"},
	{vehicle: "crysys", learn: "crysys/S-1-1-benign.log", score: "crysys/trace-48.csv"},
	{vehicle: "crysys", learn: "crysys/trace-48.csv", score: "crysys/S-1-1-benign.log"},
	{vehicle: "isuzu", learn: "recan/isuzu-m55-exp2.csv", score: "recan/isuzu-m55-exp1.csv"},
	{vehicle: "isuzu", learn: "recan/isuzu-m55-exp2.csv@0-120", score: "recan/isuzu-m55-exp1.csv"},
}

func (b *bench) crossed() { b.crossedTable(crossedRows) }

func (b *bench) crossedTable(rows []row) {
	header(append([]string{"Vehicle", "Learned", "Scored"}, scoreColumns...)...)
	b.each(rows, func(r row, m *model.Model, t trial) {
		o := t.check(m, 0)
		b.tell(r.score, o)
		line(append([]any{r.vehicle, baseNames(r.learn), path.Base(r.score)}, scoreCells(o.Result)...)...)
	})
}

func baseNames(paths string) string {
	names := strings.Fields(paths)
	for i, name := range names {
		names[i] = path.Base(name)
	}
	if len(names) > 4 {
		return fmt.Sprint(len(names), " captures")
	}
	return strings.Join(names, " ")
}

// life learns ten minutes of a simulated vehicle, and checks ten hours of its ordinary life.
func (b *bench) life() {
	header("Simulated vehicle", "Frames", "Alerts", "False alarms")
	for _, options := range []simulate.Options{{}, {Vehicle: 1}, {Vehicle: 2, Truck: true}, {Vehicle: 3, BatchEvery: 20 * time.Millisecond}} {
		if !strings.Contains(fmt.Sprint(options.Vehicle), b.only) {
			continue
		}
		options.Life, options.Duration = true, 10*time.Minute
		m := must(train.Run(context.Background(), []train.Source{train.FromFrames("life", simulate.Frames(options))}, b.options))
		options.Trip, options.Duration = 1, 10*time.Hour
		o := trial{batches: simulate.Batches(options)}.check(m, 0)
		b.tell("life", o)
		result := o.Result
		name := fmt.Sprint("car ", options.Vehicle)
		if options.Truck {
			name = "J1939 truck"
		} else if options.BatchEvery > 0 {
			name += ", logged in batches"
		}
		line(name, result.Frames.Total(), result.Alerts, score.Summarize(result).FalseAlarms)
	}
}
