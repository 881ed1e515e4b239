package fleet_test

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/deploy/fleet"
	"github.com/canward/canward/internal/deploy/fleet/store"
	"github.com/canward/canward/internal/engine/model"
)

func TestAStateOfAnySizeIsSaved(t *testing.T) {
	l := newLocal(t)
	random := rand.NewChaCha8([32]byte{})
	for _, size := range []int{3 << 20, 2 << 20, 100} {
		state, detector := must(l.store.State(t.Context(), "truck")), make([]byte, size)
		must(random.Read(detector))
		state.Run.Detector = detector
		check(l.store.PutState(t.Context(), "truck", state))
		if got := must(l.store.State(t.Context(), "truck")).Run.Detector; !bytes.Equal(got, detector) {
			t.Errorf("%d bytes come back as %d others", size, len(got))
		}
		parts := must(must(jetstream.New(l.store.Conn)).Stream(t.Context(), "CANWARD_DETECTORS")).CachedInfo()
		if parts.State.Bytes > uint64(size)*11/10 {
			t.Errorf("a state of %d bytes leaves %d in parts", size, parts.State.Bytes)
		}
	}
}

func (l *local) publish(subject string, data []byte) {
	must(must(jetstream.New(l.store.Conn)).Publish(l.Context(), subject, data))
}

func TestAVehicleThatCannotGoOnHoldsNobodyUp(t *testing.T) {
	l := newLocal(t)
	for _, name := range []string{"newer", "damaged"} {
		l.enroll(name)
	}
	l.publish("canward.state.0.newer", []byte{200})
	l.publish("canward.state.0.damaged", []byte{1, 0xFF})
	check(l.store.Assign(t.Context(), "junk", store.Assigned{Assignment: store.Assignment{Model: must(l.store.PutFile(t.Context(), []byte(model.Magic)))}}))
	for _, name := range []string{"newer", "damaged", "junk"} {
		l.enqueue(name, 0, len(l.frames), true)
	}
	l.work()
	check(l.send(l.enroll("car"), l.frames))
	want := detected(l.model, 0, l.frames)
	l.expectAlerts("car", want)
	l.expectAlerts("damaged", want)
	var held fleet.Status
	eventually(t, "the cause", func() bool {
		held = must(fleet.Statuses(t.Context(), l.store, "newer"))[0]
		return held.Held != ""
	})
	if !strings.Contains(held.Held, "newer canward") || held.Backlog == 0 || held.Health(time.Now()) != fleet.Unchecked {
		t.Errorf("%+v", held)
	}
	if junk := must(l.store.State(t.Context(), "junk")); junk.Unchecked != int64(len(l.frames)) || !strings.Contains(junk.Problem, "damaged") {
		t.Errorf("under a damaged model: %+v", junk.Summary)
	}

	check(must(must(jetstream.New(l.store.Conn)).Stream(t.Context(), "CANWARD_STATE_0")).Purge(t.Context(), jetstream.WithPurgeSubject("canward.state.0.newer")))
	l.expectAlerts("newer", want)
}

func TestAVehicleOverItsRateWaitsAlone(t *testing.T) {
	l := newLocal(t)
	l.enrollAs("greedy", fleet.Change{Assignment: store.Assignment{Model: l.put(l.model)}, Rate: store.MinRate})
	const sent = 450 // messages, of which the rate allows 200 at once and then 2 a second
	for i := range sent {
		l.enqueue("greedy", i, i+1, i == sent-1)
	}
	check(l.send(l.enroll("modest"), l.frames))
	l.work()
	l.expectAlerts("modest", detected(l.model, 0, l.frames))
	if greedy := must(fleet.Statuses(t.Context(), l.store, "greedy"))[0]; greedy.Backlog == 0 || greedy.Frames+int64(greedy.Backlog) < sent || greedy.Gaps > 0 {
		t.Errorf("%d messages wait: %+v", greedy.Backlog, greedy.Summary)
	}
}

func TestALogThatHasGrownIsCheckedOnce(t *testing.T) {
	l := newLocal(t)
	l.work()
	car, third := l.enroll("car"), len(l.frames)/3
	for _, end := range []int{third, 2 * third, 2 * third, len(l.frames)} {
		check(l.send(car, l.frames[:end]))
	}
	l.expectAlerts("car", detected(l.model, 0, l.frames[:third]), detected(l.model, 0, l.frames[third:2*third]), detected(l.model, 0, l.frames[2*third:]))
	if s := l.status("car"); s.Frames != int64(len(l.frames)) || s.Gaps != 0 || !slices.Equal(l.fetch("car", store.AllTime), l.frames) {
		t.Errorf("after %d frames: %+v", len(l.frames), s)
	}

	// A longer log that differs in its old part is another log.
	other := append(slices.Clone(l.frames), l.frames[len(l.frames)-1])
	other[third].Data[0]++
	if check(l.send(car, other)); l.status("car").Frames != int64(len(l.frames)+len(other)) {
		t.Errorf("%+v", l.status("car"))
	}
}

func TestAClockThatCountsFromBootIsDatedByArrival(t *testing.T) {
	l := newLocal(t)
	l.work()
	frames := slices.Clone(l.frames)
	for i := range frames {
		frames[i].Time -= l.frames[0].Time
	}
	check(l.send(l.enroll("car"), frames))
	recent, old := store.AllTime, store.AllTime
	check(errors.Join(recent.Since.Parse("3d", time.UTC), old.Until.Parse("3d", time.UTC)))
	if got, want := len(l.alerts("car", recent)), len(detected(l.model, 0, frames)); got != want || len(l.alerts("car", old)) > 0 {
		t.Errorf("%d of %d alerts are of the last three days", got, want)
	}
	if len(l.fetch("car", recent)) != len(frames) || len(l.fetch("car", old)) > 0 {
		t.Error("the traffic is not of the last three days")
	}
}

func TestAFloodThatStarvesTheBusRaisesAnAlert(t *testing.T) {
	l := newLocal(t)
	l.work()
	for when, before := range map[string]int{"first": 0, "after-a-pause": 1200} {
		frames := slices.Clone(l.frames[:before])
		for i := range int64(20_000) {
			frames = append(frames, can.Frame{Time: l.frames[before].Time + 1e9 + i*250_000, ID: uint32(i % 8), Len: 8})
		}
		check(l.send(l.enroll("streaming-"+when), frames))
		check(l.checkOnBoard(context.Background(), l.enroll("aboard-"+when), frames))
		for _, name := range []string{"streaming-" + when, "aboard-" + when} {
			if alerts := l.alerts(name, store.AllTime); len(alerts) == 0 || alerts[0].Class != can.Flooding {
				t.Errorf("%s has the alerts %v", name, alerts)
			}
		}
	}
}
