package capture_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
)

// outcome is all that reading a capture gave.
type outcome struct {
	frames   []can.Frame
	buses    []string
	info     capture.Info
	warnings []string
	err      error
}

func read(spec string, options capture.Options) (o outcome) {
	options.Warn = func(message string) { o.warnings = append(o.warnings, message) }
	reader, err := capture.Open(spec, options)
	if err != nil {
		return outcome{err: err}
	}
	defer reader.Close()
	for batch, err := range reader.Batches() {
		o.frames, o.err = append(o.frames, batch...), err
	}
	o.buses, o.info = reader.Buses(), reader.Info()
	return o
}

func readText(text string, options capture.Options) outcome {
	options.Stdin = strings.NewReader(text)
	return read("-", options)
}

func save(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// want checks the frames against candump lines, each with any attack's class after it.
func (o outcome) want(t *testing.T, lines ...string) {
	t.Helper()
	must(t, o.err)
	var got []string
	for i, frame := range o.frames {
		line := listed(t, o.frames[i:i+1], o.buses)
		if frame.Label != can.Normal {
			line += " " + frame.Label.String()
		}
		got = append(got, line)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(lines, "\n"); got != want {
		t.Errorf("read\n%s\nwant\n%s", got, want)
	}
}

func (o outcome) wantError(t *testing.T, part string) {
	t.Helper()
	if o.err == nil || !strings.Contains(o.err.Error(), part) {
		t.Errorf("error %v after %d frames, want one with %q", o.err, len(o.frames), part)
	}
}

func (o outcome) wantWarning(t *testing.T, part string) {
	t.Helper()
	if len(o.warnings) != 1 || !strings.Contains(o.warnings[0], part) {
		t.Errorf("warnings %q, want one with %q", o.warnings, part)
	}
}

// listed returns frames as candump lines, without the last line end.
func listed(tb testing.TB, frames []can.Frame, buses []string) string {
	tb.Helper()
	var text strings.Builder
	writer, err := capture.Create("-", capture.WriteOptions{Stdout: &text})
	must(tb, err)
	must(tb, writer.Write(frames, buses))
	return strings.TrimSuffix(text.String(), "\n")
}
