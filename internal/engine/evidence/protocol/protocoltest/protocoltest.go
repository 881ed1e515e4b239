// Package protocoltest runs the analyzers over protocol traffic, with no classifier.
package protocoltest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/wiretest"
)

// Start is when traffic begins, well after its bus woke.
const Start = 3 * time.Second

// Vehicle is the frames that a bus repeats every 20 ms.
type Vehicle string

// The vehicles.
const (
	Car   Vehicle = "0C1#0011223344556677 1E9#00100000 3C1#0102 4F1#FF00"
	Truck Vehicle = "0CF00400#017D7D0000000F7D 18FEF100#FF0000FCFF001FCF 0C000003#FCFFFFFFFFFFFFFF 18F0010B#CFFFF0FFFFCDFFFF 18FEF131#F3FFFFC3CCFFFFF0"
)

// At returns frames from Start on, a gap apart.
func At(gap time.Duration, frames ...[]can.Frame) []can.Frame {
	return wiretest.Paced(slices.Concat(frames...), Start, gap)
}

// Text is At for frames as cansend takes them, 10 ms apart.
func Text(frames string) []can.Frame { return At(10*time.Millisecond, wiretest.Frames("%s", frames)) }

// Drive returns the vehicle's own frames, with others among them and for 3 s after.
func (v Vehicle) Drive(others ...[]can.Frame) []can.Frame {
	frames, end, own := slices.Concat(others...), Start, wiretest.Frames("%s", v)
	for i := range frames {
		end = max(end, time.Duration(frames[i].Time))
	}
	for at := time.Duration(0); at < end+3*time.Second; at += 20 * time.Millisecond {
		frames = append(frames, wiretest.Paced(own, at, 300*time.Microsecond)...)
	}
	return evidencetest.Merge(frames)
}

// Result is what the analyzers made of some traffic.
type Result struct {
	Alerts    []string // the class and words of the first finding of each kind that convicts or raises
	Accusers  []string // the evidence of each of those
	Notices   []string
	Convicted int
	Suspects  []can.Frame // left to the classifier
}

// Check runs every analyzer over frames.
func Check(bus *profile.Bus, frames []can.Frame) (r Result) {
	panel, told := evidence.NewPanel(bus, builtin.Kinds, false), map[[3]uint32]bool{}
	for i := range frames {
		frame := &frames[i]
		panel.Observe(frame)
		convicted := false
		for _, report := range panel.Reports {
			convicted = convicted || report.Effect == evidence.Convicted
			kind := [3]uint32{uint32(report.Analyzer), uint32(report.Code), report.Topic}
			if report.Effect == evidence.Cited || told[kind] {
				continue
			}
			told[kind] = true
			text := panel.Explain(&report, evidence.Exhibit{Frame: *frame, Names: evidence.Names{Bus: bus}}).Text
			if report.Effect == evidence.Noticed {
				r.Notices = append(r.Notices, text)
			} else {
				r.Alerts = append(r.Alerts, fmt.Sprintf("%v: %s", report.Class, text))
				r.Accusers = append(r.Accusers, builtin.Kinds[report.Analyzer].Name)
			}
		}
		if convicted {
			r.Convicted++
		} else if panel.Suspected {
			r.Suspects = append(r.Suspects, *frame)
		}
	}
	return r
}

// Expect fails a test unless each of the wanted phrases is in some alert. With none, there must be no alert and no suspect.
func (r Result) Expect(tb testing.TB, phrases ...string) {
	tb.Helper()
	all := strings.Join(r.Alerts, "\n")
	if len(phrases) == 0 && len(r.Suspects) > 0 {
		f := &r.Suspects[0]
		tb.Errorf("%d frames are suspected, first %v#%X at %v", len(r.Suspects), f.Key(), f.Payload(), time.Duration(f.Time))
	}
	if len(phrases) == 0 && all != "" {
		tb.Errorf("want no alert, got:\n%s", all)
	}
	for _, phrase := range phrases {
		if !strings.Contains(all, phrase) {
			tb.Errorf("want %q, got:\n%s", phrase, all)
		}
	}
}

// Lacks fails a test if a phrase is in some alert.
func (r Result) Lacks(tb testing.TB, phrase string) {
	tb.Helper()
	if all := strings.Join(r.Alerts, "\n"); strings.Contains(all, phrase) {
		tb.Errorf("want no %q, got:\n%s", phrase, all)
	}
}

// OpenAMillionSessions sends a frame that opens one from every address to every other, and fails a test if that allocates.
func OpenAMillionSessions(tb testing.TB, bus *profile.Bus, opening string, gap time.Duration) {
	tb.Helper()
	panel, frame := evidence.NewPanel(bus, builtin.Kinds, false), wiretest.Frames("%s", opening)[0]
	if allocations := testing.AllocsPerRun(1_000_000, func() {
		frame.ID, frame.Time = frame.ID&^0xFFFF|(frame.ID+1)&0xFFFF, frame.Time+int64(gap)
		panel.Observe(&frame)
	}); allocations > 0 {
		tb.Errorf("%v allocations", allocations)
	}
}

// Repeat returns the frames of count calls.
func Repeat(count int, frames func(i int) []can.Frame) (all []can.Frame) {
	for i := range count {
		all = append(all, frames(i)...)
	}
	return all
}
