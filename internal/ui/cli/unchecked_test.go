package cli

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/attack/circumstance"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/modelfile"
	"github.com/canward/canward/internal/train/traintest"
)

// edited returns the frames that a function keeps, which sees their times from the start and may change them.
func edited(frames []can.Frame, keep func(f *can.Frame, at time.Duration) bool) (kept []can.Frame) {
	for _, f := range frames {
		if keep(&f, time.Duration(f.Time-simulate.Start)) {
			kept = append(kept, f)
		}
	}
	return kept
}

func merged(parts ...[]can.Frame) []can.Frame {
	return slices.SortedStableFunc(slices.Values(slices.Concat(parts...)), func(a, b can.Frame) int { return cmp.Compare(a.Time, b.Time) })
}

// starved has nothing on the bus from one time to another but a flood on 8 IDs, which begins at a third.
func starved(frames []can.Frame, from, begins, to time.Duration) []can.Frame {
	var flood []can.Frame
	for at := begins; at < to; at += 250 * time.Microsecond {
		flood = append(flood, can.Frame{Time: simulate.Start + int64(at), ID: uint32(len(flood) % 8), Len: 8})
	}
	return merged(flood, edited(frames, func(_ *can.Frame, at time.Duration) bool { return at < from || at >= to }))
}

func TestDetectAndWatchSayWhatWasChecked(t *testing.T) {
	const s = time.Second
	drive := traintest.Drive(1, 30*s)
	twin := func(until time.Duration) []can.Frame {
		return edited(drive, func(f *can.Frame, at time.Duration) bool { f.Bus = 1; return at < until })
	}
	scaled := func(by float64) []can.Frame {
		return edited(starved(drive, 10*s, 10*s, 15*s), func(f *can.Frame, at time.Duration) bool { f.Time = int64(float64(at) * by); return true })
	}
	for name, tc := range map[string]struct {
		frames   []can.Frame
		twoBuses bool
		status   int
		want     string
	}{
		"a starving flood from the start": {starved(drive, 0, 0, 5*s), false, 0, `1 alert in .*checked 100% of the frames, and 19 of`},
		"a starving flood after a pause":  {starved(drive, 9*s, 10*s, 15*s), false, 0, `1 alert in .*checked 100% of the frames, and 19 of`},
		"nothing but a starving flood":    {starved(nil, 0, 0, 5*s), false, 1, `1 alert in (?s:.*)did the attack crowd them out`},
		"a half-asleep vehicle":           {edited(drive, func(f *can.Frame, _ time.Duration) bool { return f.ID%3 == 0 }), false, 0, `0 alerts in .*checked 100% of the frames, and \d of`},
		"a few frames of other IDs": {
			edited(drive, func(f *can.Frame, _ time.Duration) bool { f.ID++; return f.ID == 0x4B7 }), false, 1, `none of the model's IDs`,
		},
		"three IDs of a moving vehicle": {
			edited(drive, func(f *can.Frame, _ time.Duration) bool { return f.ID == 0x137 || f.ID == 0x210 || f.ID == 0x296 }), false, 1, `has 3 of the model's 19 regular IDs`,
		},
		"three IDs of one that may be parked": {
			edited(drive, func(f *can.Frame, _ time.Duration) bool { return f.ID == 0x300 || f.ID == 0x443 || f.ID == 0x46F }), false, 0, `0 alerts in .*and 3 of`,
		},
		"one of the IDs": {edited(drive, func(f *can.Frame, _ time.Duration) bool { return f.ID == 0x296 }), false, 1, `has 1 of the model's \d+ regular IDs`},
		"only error frames": {edited(drive[:20], func(f *can.Frame, _ time.Duration) bool {
			*f = can.Frame{Time: f.Time, ID: 0x88, Flags: can.Error, Len: 8}
			return true
		}), false, 1, `checked 0% of the frames(?s:.*)only error frames`},
		"times in whole seconds": {
			edited(drive, func(f *can.Frame, _ time.Duration) bool { f.Time -= f.Time % int64(s); return true }), false, 1, `0 alerts in .*checked 0% of the frames(?s:.*)finer timestamps`,
		},
		"milliseconds read as seconds": {scaled(1000), false, 1, `checked 0% (?s:.*) at 1000 times their periods; give the times' unit`},
		"seconds read as milliseconds": {scaled(0.001), false, 1, `give the times' unit`},
		"both of two buses":            {merged(drive, twin(30*s)), true, 0, `0 alerts in .*checked 100% of the frames`},
		"a bus that dies":              {merged(drive, twin(20*s)), true, 1, `canward: .*twin was not checked from 17500000(18|19|20)\.\d+ to 17500000(29|30)\.\d+: it has no frames[^;]*\n`},
		"an absent second bus":         {drive, true, 1, `no frames on twin(?s:.*)twin was not checked from 1750000000\.\d+ to 17500000(29|30)\.\d+: it has no frames[^;]*\n\z`},
		"an absent first bus":          {twin(30 * s), true, 1, `no frames on can0(?s:.*)can0 was not checked from 1750000000\.\d+ to 17500000(29|30)\.\d+: it has no frames[^;]*\n\z`},
	} {
		t.Run(name, func(t *testing.T) {
			folder, m := t.TempDir(), traintest.Model(t)
			if tc.twoBuses {
				m = circumstance.WithTwinBus(m)
			}
			log, modelPath := filepath.Join(folder, "drive.log"), filepath.Join(folder, "car.model")
			writer, err := capture.Create(log, capture.WriteOptions{})
			if err != nil {
				t.Fatal(err)
			}
			written := errors.Join(writer.Write(tc.frames, []string{"can0", "twin"}), writer.Close(), modelfile.Save(m, modelPath))
			text, err := os.ReadFile(log)
			if err := errors.Join(written, err); err != nil {
				t.Fatal(err)
			}
			for _, name := range []string{"detect", "watch"} {
				command := exec.CommandContext(t.Context(), "canward", name, "-m", modelPath, "-")
				command.Stdin = bytes.NewReader(text)
				output, err := command.CombinedOutput()
				if command.ProcessState.ExitCode() != tc.status || !regexp.MustCompile(tc.want).Match(output) {
					t.Errorf("%s ended with %v; want status %d and %#q in\n%s", name, err, tc.status, tc.want, output)
				}
			}
		})
	}
}
