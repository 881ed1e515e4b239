package detect_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/train/traintest"
)

// start is when a simulated recording begins.
const start = time.Duration(simulate.Start)

// told is all that a detector said of some frames, having gone on past each refusal.
type told struct {
	outcome
	notices  []detect.Notice
	refusals int
	account  detect.Account
	err      error
}

func listen(t *testing.T, frames []can.Frame) (o told) {
	t.Helper()
	d, err := detect.New(traintest.Model(t), detect.Options{
		OnAlert:  func(a detect.Alert) { o.alerts = append(o.alerts, a) },
		OnNotice: func(n detect.Notice) { o.notices = append(o.notices, n) },
	})
	if err != nil {
		t.Fatal(err)
	}
	for part := range slices.Chunk(frames, 500) {
		if err := o.check(d, part); errors.Is(err, detect.ErrUnchecked) {
			o.refusals++
		} else if err != nil {
			t.Fatal(err)
		}
	}
	o.err, o.account = d.Finish(), d.Account()
	return o
}

func device(id uint32, from, to time.Duration) []can.Frame {
	return evidencetest.Every(id, 100*time.Millisecond, start+from, start+to, evidencetest.Constant(0x51, 2))
}

func about(at int64, want time.Duration) bool {
	return (time.Duration(at) - start - want).Abs() < 2*time.Second
}

func TestANewDeviceIsOneNoticeAndNoAlert(t *testing.T) {
	const s = time.Second
	o := listen(t, evidencetest.Merge(traintest.Drive(1, 60*s),
		device(0x6A0, 5*s, 15*s), device(0x6A1, 6*s, 15*s), device(0x6A0, 40*s, 50*s)))
	if len(o.alerts) > 0 || o.err != nil || len(o.notices) != 1 || o.account.Notices != 1 {
		t.Fatalf("alerts %+v, notices %+v, error %v", o.alerts, o.notices, o.err)
	}
	n := o.notices[0].Record()
	if n.Notice != "new-device" || !slices.Equal(n.IDs, []string{"6A0", "6A1"}) || n.Start != detect.Seconds(int64(start+5*s)) ||
		!strings.Contains(n.Text, "training lacked ID 6A0, ID 6A1") || !strings.Contains(n.Text, "record a drive") {
		t.Errorf("got %+v", n)
	}
}

func TestLaterNewsIsGatheredAndNotLost(t *testing.T) {
	const s = time.Second
	o := listen(t, evidencetest.Merge(traintest.Drive(1, 60*s),
		device(0x6A0, 5*s, 60*s), device(0x6B0, 25*s, 60*s), device(0x6C0, 45*s, 60*s)))
	if len(o.notices) != 2 || !slices.Equal(o.notices[1].Record().IDs, []string{"6B0", "6C0"}) {
		t.Errorf("got %+v", o.notices)
	}
}

func TestANewRateIsANoticeAndNoAlert(t *testing.T) {
	messages := simulate.Messages(simulate.Options{})
	m := messages[slices.IndexFunc(messages, func(m simulate.Message) bool { return m.Name == "EngineIdentity" })]
	drive, from, to := traintest.Drive(1, 30*time.Second), start+10*time.Second, start+20*time.Second
	own := drive[slices.IndexFunc(drive, func(f can.Frame) bool { return f.ID == m.ID })]
	o := listen(t, evidencetest.Merge(evidencetest.Without(drive, from, to, m.ID), evidencetest.Every(m.ID, 100*time.Millisecond, from, to, evidencetest.Constant(own.Payload()...))))
	if len(o.alerts) > 0 || len(o.notices) != 1 || o.notices[0].Kind != "new-rate" || o.notices[0].IDs[0] != m.Key() {
		t.Fatalf("alerts %+v, notices %+v", o.alerts, o.notices)
	}
	if text := o.notices[0].Text; !strings.Contains(text, "where it was every 1 s") {
		t.Error(text)
	}
}

func TestOrdinaryDrivingIsNoNews(t *testing.T) {
	if o := listen(t, traintest.Drive(1, time.Minute)); len(o.notices) > 0 || o.account.Checked != o.account.Frames || !strings.HasPrefix(o.account.String(), "checked 100% ") {
		t.Errorf("notices %+v; %v", o.notices, o.account)
	}
}

func TestCheckingResumesWhenTheVehicleIsBack(t *testing.T) {
	const s, from, to = time.Second, 10 * time.Second, 30 * time.Second
	other := evidencetest.Without(simulate.Frames(simulate.Options{Duration: to - s/2, Vehicle: 7}), 0, start+from+s/2)
	flood := evidencetest.Every(0, time.Millisecond, start+to+5*s, start+to+7*s, evidencetest.Constant(make([]byte, 8)...))
	frames := evidencetest.Merge(evidencetest.Without(traintest.Drive(1, 45*s), start+from, start+to), other, flood)
	o := listen(t, frames)
	if alerts := o.closed(); len(alerts) != 1 || alerts[0].Class != can.Flooding || !about(alerts[0].Start, to+5*s) {
		t.Errorf("want the flood alone, got %+v", alerts)
	}
	if !errors.Is(o.err, detect.ErrUnchecked) || !errors.Is(o.err, detect.ErrOtherVehicle) || o.refusals != 1 {
		t.Errorf("%d refusals, and at the end %v", o.refusals, o.err)
	}
	if len(o.notices) != 1 || o.notices[0].Kind != detect.UncheckedKind || !about(o.notices[0].Start, from) || !about(o.notices[0].End, to) {
		t.Errorf("notices %+v", o.notices)
	}
	if missed, want := o.account.Frames-o.account.Checked, int64(len(other)); missed < want || missed > want*11/10 {
		t.Errorf("%d frames are counted as unchecked, of %d that were", missed, want)
	}
	for i, verdict := range o.verdicts {
		// It takes a moment to tell whose traffic it is.
		if at := time.Duration(frames[i].Time) - start; verdict.Unchecked != (at > from && at < to) && !about(frames[i].Time, from+2*s) && !about(frames[i].Time, to+2*s) {
			t.Fatalf("at %v, unchecked is %v", at, verdict.Unchecked)
		}
	}
}
