package capture_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
)

const listWithPythonCAN = `
import can, sys
options = {"relative_timestamp": False} if sys.argv[1].endswith(".asc") else {}
for m in can.LogReader(sys.argv[1], **options):
    if m.is_error_frame:
        print("%.6f error" % m.timestamp)
    else:
        bus = m.channel if isinstance(m.channel, str) else "can%d" % m.channel
        kinds = m.is_extended_id, m.is_remote_frame, m.is_fd, m.bitrate_switch, m.error_state_indicator
        print("%.6f" % m.timestamp, bus, m.arbitration_id, *map(int, kinds), m.dlc, bytes(m.data or b"").hex())
`

func TestPythonCANReadsWhatIsWritten(t *testing.T) {
	python := cmp.Or(os.Getenv("CANWARD_PYTHON"), "python3")
	if exec.Command(python, "-c", "import can").Run() != nil {
		t.Skip("skipped: python-can is absent; set CANWARD_PYTHON to an interpreter that has it")
	}
	var frames []can.Frame
	var want []string
	for _, f := range everyKind(1700000000) {
		if f.Is(can.FD) && f.Len == 0 {
			continue // python-can takes an empty FD frame in ASC for a remote one
		}
		line := fmt.Sprintf("%d.%06d ", f.Time/1e9, f.Time%1e9/1e3)
		if f.Is(can.Error) {
			line += "error"
		} else {
			line += fmt.Sprintf("can%d %d ", f.Bus, f.ID)
			for _, flag := range []can.Flags{can.Extended, can.Remote, can.FD, can.BitRateSwitch, can.ErrorPassive} {
				line += fmt.Sprintf("%d ", min(f.Flags&flag, 1))
			}
			line += fmt.Sprintf("%d %x", f.Len, f.Payload())
		}
		frames, want = append(frames, f), append(want, line)
	}
	for _, name := range []string{"a.log", "a.asc"} {
		compareOutput(t, want, python, "-c", listWithPythonCAN, write(t, name, frames, nil, capture.WriteOptions{}))
	}
}

func compareOutput(t *testing.T, want []string, program string, args ...string) {
	t.Helper()
	command := exec.Command(program, args...)
	command.Env = append(os.Environ(), "TZ=UTC")
	output, err := command.Output()
	must(t, err)
	got := strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
	if len(got) != len(want) {
		t.Fatalf("%s read %d frames, want %d", program, len(got), len(want))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s read frame %d as %q, want %q", program, i, got[i], want[i])
		}
	}
}
