// Package integrity convicts frames that take the genuine stream's turns but break its counter or checksum.
package integrity

import (
	"fmt"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

// Kind is the evidence of counters and checksums.
var Kind = evidence.Kind{Name: "counter or checksum", New: func(bus *evidence.Bus) evidence.Analyzer {
	bus.Want(track.Irregular | track.Extra)
	return &analyzer{Bus: bus, faults: make([]fault, len(bus.Streams))}
}}

const (
	// How many frames in a row must break a rule. An ECU that resets skips once, and a logger may mangle a frame.
	badSumRun, standingRun, miscountRun = 3, 3, 8
	// A rule that training saw only a few times must be broken this many times longer.
	unprovenFactor = 4
	// So must one that keeps breaking and mending: it may be a counter that is added to some number.
	mostStutters = 3
	// ECUs that start or stop let their counters stand for a while, but no longer than this.
	excusedFor = 3 * time.Second
	// A fault that begins this soon before a change in the whole vehicle is put down to that.
	excusingTime = 1500 * time.Millisecond
	// With this many messages at fault in a vehicle at rest, their ECUs have shut down.
	shutDownMessages = 2
)

// What a finding is of.
const (
	standing = iota
	miscount
	badSum
	idle
)

// fault is a run of frames that break a rule.
type fault struct {
	Began, Last time.Duration
	Excused     bool
	Stutters    track.Level // earlier runs
}

type analyzer struct {
	*evidence.Bus
	faults []fault // by message
}

func (a *analyzer) State() []any { return []any{a.faults} }

func (a *analyzer) Observe(step *track.Step) {
	counterWrong, sumWrong := step.Fit.Count >= track.CountSkipped, step.Fit.Sum == track.SumWrong
	if !counterWrong && !sumWrong {
		return
	}
	class := can.Normal
	if step.Role == track.Irregular && a.lasts(step) && !a.excused(step) {
		class = a.ClassOfForgery(step)
	}
	if counterWrong {
		a.tell(class, evidence.Finding{Code: [...]uint8{miscount, standing}[int(track.Truth(step.Fit.Count == track.CountStuck))]})
	}
	if sumWrong {
		a.tell(class, evidence.Finding{Code: badSum})
	}
}

func (a *analyzer) tell(class can.Class, finding evidence.Finding) {
	if class != can.Normal {
		a.Convict(class, finding)
	} else if a.Suspected() {
		a.Cite(finding)
	}
}

// lasts reports whether a rule has been broken for longer than in training, and than by accident.
func (a *analyzer) lasts(step *track.Step) bool {
	usual, s, f := &step.Message.Usual, step.Stream, &a.faults[step.Index]
	if max(s.Miscounts, s.BadSums) == 1 {
		*f = fault{Began: a.Now, Stutters: f.Stutters}
		f.Stutters.Add(1, a.Now, track.MessageFade)
	}
	f.Last = a.Now
	factor := uint16(1)
	if !step.Message.WellKnown() || f.Stutters.Count > mostStutters && !a.Contested(s) {
		factor = unprovenFactor
	}
	sums := a.Beyond(&usual.BadChecksums, float32(s.BadSums)) > 0 && s.BadSums >= badSumRun*factor
	// What passed for a counter may be a checksum, in a message that another ID's forger has stirred up.
	wandering := miscountRun * factor
	if a.Conflicts() > a.ConflictsOf(step.Index)+0.5 && !a.Contested(s) {
		wandering = miscountRun * unprovenFactor
	}
	counts := a.Beyond(&usual.Miscounts, float32(s.Miscounts)) > 0 && (s.Standing >= standingRun*factor || s.Miscounts >= wandering)
	if sums || counts {
		a.NoteChange(step.Index)
	}
	return sums || counts
}

func (a *analyzer) excused(step *track.Step) bool {
	f := &a.faults[step.Index]
	age := a.Now - f.Began
	// Fuzzing puts ECUs in fault, with their payloads as they were. It has an alert of its own.
	if (a.Flooded() || a.Recovering()) && step.Fit.Sum != track.SumWrong && step.Fit.Flips == 0 && step.Fit.Jump == 0 && f.Began > a.FloodBegan {
		return true
	}
	f.Excused = f.Excused || age < excusingTime && a.InTransition() && !a.Moving
	if f.Excused && age < excusedFor {
		return true
	}
	if !a.AtRest || !f.Excused && !a.othersAtFault(step.Index) {
		return false
	}
	a.Notice(evidence.NewState, evidence.Finding{Code: idle, Key: step.Message.Key, HasKey: true, Since: age})
	return true
}

func (a *analyzer) othersAtFault(own int32) bool {
	count := 1
	for i := range a.faults {
		if f := &a.faults[i]; i != int(own) && f.Last > f.Began && a.Now-f.Last < excusingTime {
			count++
		}
	}
	return count >= shutDownMessages
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	switch m := x.Message(); {
	case x.Code == idle:
		return evidence.Fact{Alone: true, Text: x.List() + " let a counter or checksum lapse as the vehicle came to rest; to learn that, record the ignition going off and on"}
	case m == nil:
	case x.Code == badSum && m.Checksum != nil:
		sum := m.Checksum
		have, right := sum.Get(&x.Frame.Data), sum.Expected(&x.Frame.Data)
		return evidence.Fact{
			Text:     fmt.Sprintf("has checksum %02X (%v) where training's rule gives %02X", have, sum.Field, right),
			Quantity: evidence.Checksum, Field: sum.Field, Value: float64(have), Expected: float64(right), Low: float64(right), High: float64(right),
		}
	case x.Code != badSum && len(m.Counters) > 0:
		counter := &m.Counters[0]
		value := counter.Get(&x.Frame.Data)
		fact := evidence.Fact{Text: fmt.Sprintf("has its counter (%v) out of sequence", counter.Field), Quantity: evidence.Counter, Field: counter.Field, Value: float64(value)}
		if x.Code == standing {
			fact.Text = fmt.Sprintf("has its counter (%v) standing at %d", counter.Field, value)
		}
		return fact
	}
	return evidence.Fact{}
}
