package evidencetest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/profile"
)

// verdict is the most that a kind of evidence makes of some traffic.
type verdict int

const (
	passes verdict = iota
	noticed
	suspected
	convicted
)

func (v verdict) String() string {
	return [...]string{"let pass", "noticed", "suspected", "convicted"}[v]
}

// Case is some traffic of the Car, and what should come of it.
type Case struct {
	frames []can.Frame
	want   verdict
	words  string // that some finding has
}

// Passes is traffic in which the evidence finds nothing, and no other evidence is sure of an attack.
func Passes(frames []can.Frame) Case { return Case{frames, passes, ""} }

// Noticed is traffic that the evidence finds only new, and in which no other is sure of an attack.
func Noticed(frames []can.Frame, words string) Case { return Case{frames, noticed, words} }

// Suspected is traffic whose forged frames the evidence hands to the classifier, if it does not convict them.
func Suspected(frames []can.Frame, words string) Case { return Case{frames, suspected, words} }

// Convicted is traffic in which the evidence puts an attack beyond doubt.
func Convicted(frames []can.Frame, words string) Case { return Case{frames, convicted, words} }

// Run has all the built-in analyzers follow each case, and checks what one kind finds.
// It must blame at least half of the forged frames, and few others.
func Run(t *testing.T, kind evidence.Kind, cases map[string]Case) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := follow(kind, c.frames)
			if got.verdict != c.want && (c.want != suspected || got.verdict != convicted) {
				t.Errorf("it is %s, want %s: %q", got.verdict, c.want, got.words[:min(len(got.words), 3)])
			}
			if !slices.ContainsFunc(got.words, func(text string) bool { return strings.Contains(text, c.words) }) && c.want != passes {
				t.Errorf("want %q, got %q", c.words, got.words[:min(len(got.words), 8)])
			}
			if c.want < suspected && got.attack != "" {
				t.Errorf("other evidence finds an attack: %s", got.attack)
			}
			if got.caught*2 < got.forged || got.wronged*10 > got.forged {
				t.Errorf("it blames %d of %d forged frames, and %d genuine ones", got.caught, got.forged, got.wronged)
			}
		})
	}
}

type outcome struct {
	verdict                 verdict
	words                   []string // each once
	attack                  string   // the first that any evidence was sure of
	forged, caught, wronged int
}

func follow(kind evidence.Kind, frames []can.Frame) outcome {
	o, panel := outcome{}, evidence.NewPanel(Car(), builtin.Kinds, false)
	for i := range frames {
		panel.Observe(&frames[i])
		blamed, forged := o.take(kind, panel, &frames[i]), frames[i].Label != can.Normal
		switch {
		case forged && blamed:
			o.forged, o.caught = o.forged+1, o.caught+1
		case forged:
			o.forged++
		case blamed:
			o.wronged++
		}
	}
	panel.End()
	o.take(kind, panel, &frames[len(frames)-1])
	return o
}

// take notes the panel's reports of one frame, and reports whether the kind blames it.
func (o *outcome) take(kind evidence.Kind, panel *evidence.Panel, frame *can.Frame) (blamed bool) {
	for i := range panel.Reports {
		report, verdict := &panel.Reports[i], convicted
		switch {
		case report.Effect == evidence.Noticed:
			verdict = noticed
		case report.Effect == evidence.Cited && !panel.Certain:
			verdict = suspected
		}
		own := builtin.Kinds[report.Analyzer].Name == kind.Name
		if verdict == convicted && o.attack == "" {
			o.attack = fmt.Sprintf("%s, at %v", explain(panel, report, frame), time.Duration(frame.Time))
		}
		if !own {
			continue
		}
		o.verdict = max(o.verdict, verdict)
		if text := explain(panel, report, frame); len(o.words) < 100 && !slices.Contains(o.words, text) {
			o.words = append(o.words, text)
		}
		blamed = blamed || report.Effect == evidence.Cited || report.Effect == evidence.Convicted
	}
	return blamed
}

// explain words a report as if it were all of its alert, with its class if it has one.
func explain(panel *evidence.Panel, report *evidence.Report, frame *can.Frame) string {
	x := evidence.Exhibit{Frame: *frame, Names: evidence.Names{Bus: Car()}, Flagged: 1, IDs: []can.Key{frame.Key()}, IDCount: 1, Frames: 1, Duration: report.Since}
	if report.HasKey {
		x.IDs[0] = report.Key
	}
	text := panel.Explain(report, x).Text
	if report.Class != can.Normal {
		return fmt.Sprintf("%v: %s", report.Class, text)
	}
	return text
}

// Count has a panel follow some traffic, and counts the frames after which something is true of it, by their labels.
func Count(bus *profile.Bus, frames []can.Frame, blames func(*evidence.Panel) bool) (forged, genuine int) {
	panel := evidence.NewPanel(bus, builtin.Kinds, false)
	for i := range frames {
		switch panel.Observe(&frames[i]); {
		case !blames(panel):
		case frames[i].Label == can.Normal:
			genuine++
		default:
			forged++
		}
	}
	return forged, genuine
}
