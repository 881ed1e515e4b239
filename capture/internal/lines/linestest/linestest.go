// Package linestest checks a parser's fast way against its general way.
package linestest

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/lines"
)

// FuzzFastWay takes files whose frames the fast way must all read. Then it
// damages their frames' lines: whatever the fast way takes, Parse must read the same.
func FuzzFastWay(f *testing.F, recognise lines.Recogniser, files ...string) {
	const (
		alphabet = ",,,  0019AFx.-#;\"'=RT\r\n\xC2"
		damages  = 5000
	)
	random := rand.New(rand.NewPCG(1, 2))
	var syntaxes []*lines.Syntax
	for i, file := range files {
		sample := &lines.Sample{Lines: bytes.Split([]byte(strings.ReplaceAll(file, "\r", "")), []byte("\n")), Final: true, Attack: can.Spoofing}
		syntax, err := recognise(sample)
		if syntax == nil {
			f.Fatalf("%q is not recognised: %v", file, err)
		}
		body := slices.DeleteFunc(slices.Collect(bytes.Lines([]byte(file)))[syntax.Skip:], func(line []byte) bool { return line[0] == ';' })
		text := bytes.Join(body, nil)
		if taken := compare(f, syntax, text); taken != len(body) {
			f.Errorf("the fast way takes only %d lines of %q", taken, text)
		}
		for range damages {
			damaged := slices.Clone(text)
			for range 1 + random.IntN(3) {
				at := random.IntN(len(damaged))
				damaged = slices.Replace(damaged, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
			}
			compare(f, syntax, damaged)
		}
		syntaxes = append(syntaxes, syntax)
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, file uint8, text []byte) { compare(t, syntaxes[int(file)%len(syntaxes)], text) })
}

// compare returns how many lines the fast way took.
func compare(tb testing.TB, syntax *lines.Syntax, text []byte) int {
	text = slices.Grow(append(slices.Clone(text), '\n'), lines.Slack)
	frames := slices.Repeat([]can.Frame{{Label: can.Attack, Data: [can.MaxLen]byte{20: 1}}}, 8)
	parser := syntax.NewParser(new(lines.Buses))
	n, size := parser.(lines.RunParser).ParseRun(frames, text)
	taken := slices.Collect(bytes.Lines(text[:size]))
	if len(taken) != n {
		tb.Fatalf("%d frames from %q", n, text[:size])
	}
	for i, line := range taken {
		var want can.Frame
		if err := parser.Parse(&want, bytes.TrimRight(line, " \r\n")); err != nil || frames[i] != want {
			tb.Fatalf("%q: the fast way gives %v, the general way %v, %v", line, frames[i], want, err)
		}
	}
	return n
}
