package sendable_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/adversary"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/sendable"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/feature"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train"
	"github.com/canward/canward/internal/train/traintest"
)

const (
	second  = int64(time.Second)
	bitTime = 2 * time.Microsecond
)

var quiet = sync.OnceValue(func() []can.Frame { return traintest.Drive(1, 9*time.Second) })

// victim returns a fast message with a counter and a checksum, and a wide signal in it.
func victim(t *testing.T) (*profile.Message, *profile.Signal) {
	bus := traintest.Model(t).Profile.Buses[0]
	for i := range bus.Messages {
		m := &bus.Messages[i]
		signals := bus.SignalsOf(m)
		wide := slices.IndexFunc(signals, func(s profile.Signal) bool { return s.Width >= 12 && !s.Signed && s.High < int32(s.Max())*3/4 })
		if m.Period < 25*time.Millisecond && m.Checksum != nil && len(m.Counters) > 0 && m.Multiplexer == nil && wide >= 0 {
			return m, &signals[wide]
		}
	}
	t.Fatal("the simulated car has no such message")
	return nil, nil
}

// attacked returns the quiet drive with a frame repeated from its third second to its sixth.
func attacked(frame can.Frame, interval time.Duration) []can.Frame {
	var extra []can.Frame
	for frame.Time = quiet()[0].Time + 3*second; frame.Time < quiet()[0].Time+6*second; frame.Time += int64(interval) {
		extra = append(extra, frame)
	}
	return inject.Splice(quiet(), extra, bitTime)
}

func spoofed(t *testing.T) []can.Frame {
	m, signal := victim(t)
	frame := quiet()[slices.IndexFunc(quiet(), func(f can.Frame) bool { return f.Key() == m.Key && f.Time > quiet()[0].Time+3*second })]
	frame.Label, frame.Data[0], frame.Data[frame.Len-1] = can.Spoofing, 0xFF, 0xFF
	signal.Set(&frame.Data, uint32(signal.High))
	return attacked(frame, 3*time.Millisecond)
}

func flooded() []can.Frame {
	return attacked(can.Frame{Len: 8, Label: can.Flooding}, 600*time.Microsecond)
}

func labelled(frames []can.Frame) []can.Frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f can.Frame) bool { return f.Label == can.Normal })
}

func naive(t *testing.T, learner string, features feature.Set, frames []can.Frame) *model.Model {
	options := train.Options{Learner: train.LearnerSettings{Name: learner, Rounds: new(10), Epochs: new(8)}, Features: features, NoInject: true}
	m, err := train.Run(t.Context(), []train.Source{train.FromFrames("labelled", frames)}, options)
	if err != nil {
		t.Fatal(err)
	}
	m.Profile = traintest.Model(t).Profile // nine seconds show too little of the signals
	return m
}

func search(t *testing.T, m *model.Model, frames []can.Frame, options sendable.Options) (*sendable.Report, []can.Frame) {
	t.Helper()
	var stored tape.Tape
	defer stored.Close()
	capture, err := stored.Record(frames)
	if err != nil {
		t.Fatal(err)
	}
	report, clip, err := sendable.Run(t.Context(), m, capture, nil, options)
	evasive, readErr := clip.Frames()
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	return report, evasive
}

// run also checks that the evasive capture could be sent, and that the report is what the detector says of it.
func run(t *testing.T, m *model.Model, frames []can.Frame, options sendable.Options) (*sendable.Report, []can.Frame) {
	t.Helper()
	report, evasive := search(t, m, frames, options)
	d, _ := detect.New(m, detect.Options{})
	verdicts := make([]detect.Verdict, len(evasive))
	if err := d.Check(evasive, verdicts); err != nil {
		t.Fatal(err)
	}
	var want, got sendable.Step
	for i := 1; i < len(evasive); i++ {
		frame := &evasive[i]
		if frame.Label == can.Normal {
			continue
		}
		if want.Frames++; verdicts[i].Class == can.Normal {
			want.Passed++
		}
		if gap := time.Duration(frame.Time - evasive[i-1].Time); gap < inject.WireTime(frame, bitTime) && frame.Label != can.Masquerade {
			t.Fatalf("frame %d ends %v after the one before, which no bus allows", i, gap)
		}
	}
	for i := range report.Episodes {
		got.Add(&report.Episodes[i])
	}
	if got.Frames != want.Frames || got.Passed != want.Passed {
		t.Errorf("the report has %d of %d frames pass, and the detector %d of %d", got.Passed, got.Frames, want.Passed, want.Frames)
	}
	return report, evasive
}

func TestASpoofKeepsItsSignalAndGetsPastModelsThatReadPayloads(t *testing.T) {
	frames := spoofed(t)
	message, signal := victim(t)
	for learner, features := range map[string]feature.Set{"dnn": feature.Bits, "boost": feature.Raw} {
		report, evasive := run(t, naive(t, learner, features, frames), frames, sendable.Options{NoLimits: true})
		if before, after := report.Steps[0].PassedShare(), report.Steps[len(report.Steps)-1].PassedShare(); before > 0.1 || after < 0.9 {
			t.Errorf("%s: %.2f of the frames passed as they were, and %.2f after the search", learner, before, after)
		}
		forged, full := labelled(evasive), 0
		for i := range forged {
			if forged[i].Key() != message.Key || !message.Checksum.Matches(&forged[i].Data) {
				t.Fatalf("%s: the receiver would not take %v", learner, forged[i])
			}
			if signal.Distance(signal.Get(&forged[i].Data), uint32(signal.High)) <= (signal.High-signal.Low)/100 {
				full++
			}
		}
		if least := int(3 * time.Second / message.Period); len(forged) < least-2 || full*2 < len(forged)-2 {
			t.Errorf("%s: %d frames, %d of them with the forged value; the genuine sender has %d", learner, len(forged), full, least)
		}
	}
}

func TestAFloodKeepsItsBusTimeAndIsCaughtOnlyByTheDefaultModel(t *testing.T) {
	frames := flooded()
	for m, unseen := range map[*model.Model]bool{naive(t, "boost", feature.Raw, frames): true, traintest.Model(t): false} {
		report, evasive := run(t, m, frames, sendable.Options{Budget: 40, NoLimits: true})
		if e := report.Episodes[0]; e.Kind != sendable.Flood || e.Unseen != unseen {
			t.Errorf("%v features: %+v", m.Features.Set, e)
		}
		var taken time.Duration
		for _, frame := range labelled(evasive) {
			taken += inject.WireTime(&frame, bitTime)
		}
		if original := labelled(frames); taken*10 < inject.WireTime(&original[0], bitTime)*time.Duration(len(original))*9 {
			t.Errorf("%v features: the flood takes only %v", m.Features.Set, taken)
		}
	}
}

func TestTheDefaultModelCatchesASustainedSpoofAndMissesASparseOne(t *testing.T) {
	report, _ := run(t, traintest.Model(t), spoofed(t), sendable.Options{})
	if e := report.Episodes[0]; e.Kind != sendable.Injection || e.Unseen || *e.Rate > 20 || e.Error.Share > 0.05 {
		t.Errorf("%+v, unnoticed at %.1f/s and with %+v", e, *e.Rate, *e.Error)
	}
}

func TestHardeningCatchesMoreFrames(t *testing.T) {
	passed := func(method string) float64 {
		options := train.Options{Learner: train.LearnerSettings{Hardening: adversary.Hardening{Method: method}}}
		m, err := train.Run(t.Context(), []train.Source{train.FromFrames("drive", traintest.Drive(0, time.Minute))}, options)
		if err != nil {
			t.Fatal(err)
		}
		report, _ := run(t, m, spoofed(t), sendable.Options{NoLimits: true})
		return report.Steps[len(report.Steps)-1].PassedShare()
	}
	if before, after := passed(adversary.None), passed(adversary.Sendable); after > before-0.03 {
		t.Errorf("%.2f of the frames pass a plain model, and %.2f a hardened one", before, after)
	}
}

func TestInjectedAttacksLeaveOtherBusesAndTheSeedDecidesAll(t *testing.T) {
	car := traintest.Model(t)
	m, second := *car, *car.Profile.Buses[0]
	m.Profile = &profile.Profile{Buses: []*profile.Bus{car.Profile.Buses[0], &second}}
	var frames []can.Frame
	for i, frame := range traintest.Drive(2, 17*time.Second) {
		if frames = append(frames, frame); i < 12_000 {
			frame.Bus = 1
			frames = append(frames, frame)
		}
	}
	options := sendable.Options{Budget: 10, Classes: []can.Class{can.Masquerade, can.Spoofing}, Seed: 3}
	report, evasive := search(t, &m, frames, options)
	if !report.Injected || len(report.Episodes) != 2 || report.Episodes[0].Kind != sendable.Masquerade {
		t.Fatalf("%+v", report)
	}
	other := func(frames []can.Frame) []can.Frame {
		return slices.DeleteFunc(slices.Clone(frames), func(f can.Frame) bool { return f.Bus == 0 })
	}
	if !slices.Equal(other(frames), other(evasive)) {
		t.Error("the bus that was not attacked has changed")
	}
	if again, same := search(t, &m, frames, options); !reflect.DeepEqual(report, again) || !slices.Equal(evasive, same) {
		t.Error("a second run differs")
	}
}

func TestASurrogateIsQueriedAndTheTargetJudges(t *testing.T) {
	frames := spoofed(t)
	report, _ := run(t, traintest.Model(t), frames, sendable.Options{Surrogate: naive(t, "boost", feature.Raw, frames), Budget: 10})
	if e := report.Episodes[0]; report.Scenario != "gray" || e.Unseen {
		t.Errorf("%s box: %+v", report.Scenario, e)
	}
}

func TestAttacksAtTheEdgesOfACapture(t *testing.T) {
	for _, class := range []can.Class{can.Flooding, can.Spoofing, can.Masquerade, can.Fuzzing, can.Attack} {
		frames := slices.Clone(quiet())
		frames[0].Label, frames[len(frames)-1].Label = class, class
		frames[len(frames)/2].Label, frames[len(frames)/2].ID, frames[len(frames)/2].Flags = class, 0x7FE, can.Remote
		report, _, err := sendable.Run(t.Context(), traintest.Model(t), tape.Of(frames), nil, sendable.Options{Budget: 20})
		if err != nil || len(report.Episodes) != 3 || slices.ContainsFunc(report.Episodes, func(e sendable.Episode) bool { return e.Frames == 0 }) {
			t.Errorf("%v: %+v, error %v", class, report, err)
		}
	}
}

func TestAnEndlessAttackIsTakenInParts(t *testing.T) {
	frames := traintest.Drive(1, 3*time.Minute)
	for i := 100; i < len(frames); i += 500 {
		frames[i].Label = can.Spoofing
	}
	report, evasive := search(t, traintest.Model(t), frames, sendable.Options{Budget: 1, NoLimits: true})
	if want := len(frames)/100_000 + 1; want < 2 || len(report.Episodes) != want || len(labelled(evasive)) != len(labelled(frames)) {
		t.Errorf("%d frames gave %d parts, with %d attack frames of %d", len(frames), len(report.Episodes), len(labelled(evasive)), len(labelled(frames)))
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := sendable.Run(ctx, traintest.Model(t), tape.Of(flooded()), nil, sendable.Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}
