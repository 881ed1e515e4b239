package report

import (
	"fmt"
	"slices"

	"github.com/canward/canward/internal/adversary/sendable"
	"github.com/canward/canward/internal/console"
	"github.com/canward/canward/internal/report/page"
)

// Sendable draws how a model fared against attacks with real frames.
func Sendable(r *sendable.Report) []page.Block {
	var before, after sendable.Step
	for _, step := range r.Steps {
		if step.Budget == 0 {
			before.Frames, before.Passed = before.Frames+step.Frames, before.Passed+step.Passed
		}
	}
	for i := range r.Episodes {
		after.Add(&r.Episodes[i])
	}
	blocks := []page.Block{
		page.Tiles{
			{Value: fmt.Sprintf("%d of %d", after.Episodes-after.Unseen, after.Episodes), Label: "attacks still caught", Tone: goodIf(after.Unseen == 0)},
			{Value: share(before.PassedShare()), Label: "of attack frames pass at first"},
			{Value: share(after.PassedShare()), Label: "pass after the search"},
		},
		page.Text(fmt.Sprintf("A %s-box search for versions of each attack that do the same job with frames that a bus can carry, in up to %s each.",
			r.Scenario, console.Plural(r.Budget, "plan"))),
	}
	if r.Injected {
		blocks = append(blocks, injectedWarning)
	}
	return append(blocks, page.Grid{
		byBudget(r, "Attack frames that pass", sendable.Step.PassedShare),
		byBudget(r, "Attacks with no frame flagged", func(s sendable.Step) float64 { return float64(s.Unseen) / float64(max(s.Episodes, 1)) }),
	})
}

// byBudget spaces the budgets evenly, since they grow by factors from zero.
func byBudget(r *sendable.Report, title string, value func(sendable.Step) float64) page.Chart {
	var budgets []int
	for _, step := range r.Steps {
		budgets = append(budgets, step.Budget)
	}
	slices.Sort(budgets)
	budgets = slices.Compact(budgets)
	chart := page.Chart{Title: title, X: page.Covering(0, float64(len(budgets)-1)), Y: page.Unit("")}
	chart.X.Label, chart.X.Ticks, chart.Y.Format = "plans tried for each attack", []float64{}, percent
	chart.X.Format = func(place float64) string { return console.Count(budgets[int(place)]) }
	for place := range budgets {
		chart.X.Ticks = append(chart.X.Ticks, float64(place))
	}
	for i, kind := range sendable.Kinds {
		line := page.Series{Name: string(kind), Tone: page.Palette(i), Style: page.Joined}
		for _, step := range r.Steps {
			if step.Kind == kind {
				line.Points = append(line.Points, page.Point{X: float64(slices.Index(budgets, step.Budget)), Y: value(step)})
			}
		}
		chart.Series = append(chart.Series, line)
	}
	return chart
}
