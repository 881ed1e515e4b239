package screen

import (
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/base/parallel"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/evidence/diagnostic"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/train/infer"
)

const (
	folds = 3
	// With less, a fold's profile knows too little to hold anything against.
	leastTraffic = 15 * time.Second
	// Evidence must convict this many frames, or findings, of one attack. Fewer teach the model next to nothing.
	leastConvicted = 24
	// An attack that recurs is in the other folds too, so their bounds are believed only up to these.
	mostExtras, mostRun = 150, 30
)

// findForgeries looks for what convicts by itself. A vehicle's own requests and signals are for training to learn.
func findForgeries(earlier *profile.Bus, parts []part) []Suspect {
	var total time.Duration
	frames := 0
	for _, p := range parts {
		total, frames = total+p.frames.Duration(), frames+len(p.frames)
	}
	if total+earlier.Duration < leastTraffic {
		return nil
	}
	byFold := make([][]part, folds)
	done, size := 0, frames/folds+1
	for _, p := range parts {
		for len(p.frames) > 0 {
			length := min(len(p.frames), size-done%size)
			byFold[done/size] = append(byFold[done/size], part{p.stretch, p.from, p.frames[:length]})
			p.from, p.frames, done = p.from+length, p.frames[length:], done+length
		}
	}
	found := make([][]Suspect, folds)
	parallel.Each(folds, func(fold int) {
		var others []infer.Stretch
		for _, p := range slices.Concat(slices.Delete(slices.Clone(byFold), fold, fold+1)...) {
			others = append(others, p.frames)
		}
		panel := evidence.NewPanel(sceptical(infer.Streams(earlier, others)), builtin.Kinds, false)
		for _, p := range byFold[fold] {
			found[fold] = append(found[fold], convictions(panel, p)...)
		}
	})
	return withoutHabits(slices.Concat(found...))
}

// withoutHabits drops the silences of an ID that has several: it is sent in some mode only.
func withoutHabits(suspects []Suspect) []Suspect {
	silences := map[can.Key]int{}
	for _, s := range suspects {
		if s.silent != nil {
			silences[*s.silent]++
		}
	}
	return slices.DeleteFunc(suspects, func(s Suspect) bool { return s.silent != nil && silences[*s.silent] > 1 })
}

func sceptical(bus *profile.Bus) *profile.Bus {
	for i := range bus.Messages {
		if m := &bus.Messages[i]; m.Steady() {
			u := &m.Usual
			if u.Miscounts, u.BadChecksums = min(u.Miscounts, mostRun), min(u.BadChecksums, mostRun); u.Extras > mostExtras {
				u.Extras, u.Excess, u.Signs, u.Contradictions = 0, 0, 0, 0
			}
		}
	}
	return bus
}

func convictions(panel *evidence.Panel, p part) (suspects []Suspect) {
	var open Suspect
	count := 0
	end := func() {
		if count >= leastConvicted {
			open.Stretch, open.From, open.To = p.stretch, p.from+open.From, p.from+open.To
			suspects = append(suspects, open)
		}
		count = 0
	}
	panel.Reset()
	for i := range p.frames {
		frame := &p.frames[i]
		if panel.Observe(frame); len(panel.Reports) == 0 {
			continue
		}
		at := slices.IndexFunc(panel.Reports, func(r evidence.Report) bool { return grave(panel, &r) })
		if at < 0 {
			continue
		}
		if count > 0 && !near(frame.Time, p.frames[open.To-1].Time, joining) {
			end()
		}
		report := &panel.Reports[at]
		if count == 0 {
			open = Suspect{From: i, Reason: reasonFor(panel, report, frame)}
			if report.Class == can.Suppression {
				open.silent = new(report.Key)
			}
			for open.From > 0 && near(p.frames[open.From-1].Time, frame.Time, report.Since+lead) {
				open.From--
			}
		}
		open.To, count = i+1, count+weight(report, frame)
	}
	end()
	return suspects
}

// weight lets a silence count in full once it is confirmed, before its ID is back: one would teach that the ID may stop at any time.
func weight(report *evidence.Report, frame *can.Frame) int {
	if report.Class == can.Suppression && report.Key.Priority() != frame.Key().Priority() {
		return leastConvicted
	}
	return 1
}

// grave asks more than an alert does. A stretch that is wrongly left out comes back as false alerts for ever.
func grave(panel *evidence.Panel, report *evidence.Report) bool {
	step := &panel.Step
	switch {
	case report.Effect == evidence.Raised:
		// A message that was never heard may not have been fitted.
		return report.Class == can.Suppression && report.Since < panel.Busy-evidence.TickEvery
	case step.Message == nil || builtin.Kinds[report.Analyzer].Name == diagnostic.Kind.Name || report.Effect == evidence.Noticed:
		return false // an ID that the other folds lack is new, whatever its protocol says of it
	case report.Effect == evidence.Convicted:
		return true
	case step.Role != track.Extra:
		return false
	}
	// Some vehicles do have two senders on an ID, which keep its rules and its values.
	alien := step.Fit.Count == track.CountStuck || step.Fit.Sum == track.SumWrong || step.NovelBits > 0 && step.Signed || step.Stream.Repeats > mostRun && step.Stream.Pace*3 < step.Message.Period
	return panel.Certain && alien || step.Fit.Surprise >= track.MaxSurprise && panel.Scattered() && evidence.Noise(step.Frame) >= 0.5
}

func reasonFor(panel *evidence.Panel, report *evidence.Report, frame *can.Frame) string {
	x := evidence.Exhibit{Frame: *frame, Names: evidence.Names{Bus: panel.Profile}, IDs: []can.Key{report.Key}, IDCount: 1, Duration: report.Since}
	fact := panel.Explain(report, x)
	if fact.Alone {
		return fact.Text
	}
	return x.Names.ID(frame.Key()) + " " + fact.Text
}
