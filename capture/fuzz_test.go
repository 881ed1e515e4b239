package capture_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
)

// fuzzFormat starts from the dialects and field cases of one format. Whatever
// is read must be valid, and must survive being written and read again.
func fuzzFormat(f *testing.F, ours func(format string) bool) {
	for _, dialect := range dialects {
		if ours(readText(dialect.text, capture.Options{Columns: dialect.columns}).info.Format) {
			f.Add(dialect.text, dialect.columns)
		}
	}
	paths, _ := filepath.Glob("testdata/field-cases/*.expected")
	for _, path := range paths {
		text, err := os.ReadFile(strings.TrimSuffix(path, ".expected"))
		must(f, err)
		if ours(readText(string(text), capture.Options{}).info.Format) {
			f.Add(string(text), "")
		}
	}
	f.Fuzz(func(t *testing.T, text, columns string) {
		o := readText(text, capture.Options{Columns: columns, SkipBadLines: true})
		for _, frame := range o.frames {
			used := len(frame.Payload())
			if frame.ID > can.MaxExtendedID || int(frame.Bus) >= len(o.buses) || frame.Len > can.MaxClassicLen && !frame.Is(can.FD) ||
				slices.ContainsFunc(frame.Data[used:], func(b byte) bool { return b != 0 }) {
				t.Fatalf("invalid frame %+v", frame)
			}
		}
		if len(o.frames) > 0 {
			log := listed(t, o.frames, nil)
			if again := readText(log+"\n", capture.Options{}); listed(t, again.frames, again.buses) != log {
				t.Fatalf("%q does not read back: %v", log, again.err)
			}
		}
	})
}

func named(name string) func(string) bool { return func(format string) bool { return format == name } }

func FuzzCandump(f *testing.F)   { fuzzFormat(f, named("candump")) }
func FuzzASC(f *testing.F)       { fuzzFormat(f, named("Vector ASC")) }
func FuzzTRC(f *testing.F)       { fuzzFormat(f, named("PEAK TRC")) }
func FuzzCRTD(f *testing.F)      { fuzzFormat(f, named("CRTD")) }
func FuzzBUSMASTER(f *testing.F) { fuzzFormat(f, named("BUSMASTER")) }

func FuzzTable(f *testing.F) {
	others := []string{"candump", "Vector ASC", "PEAK TRC", "CRTD", "BUSMASTER"}
	fuzzFormat(f, func(format string) bool {
		return !slices.Contains(others, format) && !strings.Contains(format, "BLF") && !strings.Contains(format, "MDF")
	})
}
