package detect_test

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/sendable"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/detect"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/train"
)

// bodyBus has the car's speed in one message, which nothing else on that bus can vouch for.
func bodyBus(length time.Duration, lie func(at time.Duration) float64) []can.Frame {
	frames := car.Merge(
		car.Every(0x180, 20*time.Millisecond, 0, length, func(at time.Duration) []byte {
			return binary.LittleEndian.AppendUint16([]byte{9}, uint16(0.8*car.Driving(at)+lie(at)))
		}),
		car.Every(0x190, 50*time.Millisecond, 0, length, func(at time.Duration) []byte { return []byte{byte(100 + 60*math.Sin(at.Seconds()))} }),
		car.Every(0x1A0, 100*time.Millisecond, 0, length, car.Constant(1, 2)),
	)
	for i := range frames {
		frames[i].Bus = 1
	}
	return frames
}

func truthful(time.Duration) float64 { return 0 }

func drifting(at time.Duration) float64 { return min(max(500*(at-car.From).Seconds(), 0), 1500) }

func alertsOf(t *testing.T, m *model.Model, frames []can.Frame) []detect.Alert {
	t.Helper()
	var o outcome
	d, err := detect.New(m, detect.Options{SomeBuses: true, OnAlert: func(a detect.Alert) { o.alerts = append(o.alerts, a) }})
	if err != nil {
		t.Fatal(err)
	}
	if err := o.check(d, frames); err != nil {
		t.Fatal(err)
	}
	_ = d.Finish() // a bus that stops is unchecked from then on
	return o.closed()
}

func TestASignalIsHeldAgainstAnotherBus(t *testing.T) {
	learn := func(earlier *model.Model, frames []can.Frame) *model.Model {
		m, err := train.Run(t.Context(), []train.Source{train.FromFrames("drive", frames)}, train.Options{Update: earlier})
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
	both := learn(nil, car.Merge(car.Traffic(3*time.Minute, car.Driving), bodyBus(3*time.Minute, truthful)))
	t.Run("and an attacker is held to it", func(t *testing.T) {
		attacked := car.Changed(car.Drive(bodyBus(car.End, truthful)), car.From, car.From+3*time.Second, func(f *can.Frame) {
			binary.LittleEndian.PutUint16(f.Data[1:], binary.LittleEndian.Uint16(f.Data[1:])+3000)
			f.Label = can.Masquerade
		}, car.Message{ID: 0x180})
		report, _, err := sendable.Run(t.Context(), both, tape.Of(attacked), nil, sendable.Options{Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		if e := report.Episodes[0]; e.Unseen || e.Error == nil || e.Error.Share > 0.5 {
			t.Errorf("%+v, with an error of %+v", e, e.Error)
		}
	})
	// A new message with a signal gives those of the first bus other indexes.
	device := car.Every(0x010, 20*time.Millisecond, 0, car.End, func(at time.Duration) []byte { return []byte{byte(100 + 90*math.Sin(at.Seconds()/2))} })
	for name, m := range map[string]*model.Model{"as trained": both, "after an update of the other bus": learn(both, car.Drive(device))} {
		t.Run(name, func(t *testing.T) {
			if err := m.Profile.Check(); err != nil {
				t.Fatal(err)
			}
			chassis := car.Drive()
			if m != both {
				chassis = car.Drive(device)
			}
			alerts := alertsOf(t, m, car.Merge(chassis, bodyBus(car.End, drifting)))
			if len(alerts) != 1 || !slices.Equal(alerts[0].IDs, []can.Key{can.NewKey(1, 0x180, false)}) || !strings.Contains(alerts[0].Reason, " on can0 would put it at") {
				t.Errorf("a drift gives %+v", alerts)
			}
			for name, frames := range map[string][]can.Frame{
				"ordinary driving":      car.Merge(chassis, bodyBus(car.End, truthful)),
				"one bus alone":         bodyBus(car.End, truthful),
				"a witness that stops":  car.Merge(car.Without(chassis, car.From, car.End), bodyBus(car.End, truthful)),
				"one bus after another": slices.Concat(chassis, bodyBus(car.End, truthful)),
			} {
				if alerts := alertsOf(t, m, frames); len(alerts) > 0 {
					t.Errorf("%s gives %+v", name, alerts)
				}
			}
		})
	}
}
