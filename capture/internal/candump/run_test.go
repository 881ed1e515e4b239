package candump

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/lines"
)

const commonLines = "(1700000000.999999) can0 123#0011223344556677\n(1700000001.000001) can0 1FFFFFFF#aB\r\n" +
	"(1700000001.000002) vcan12 7FF# R\n(0.000003) can0 000#00112233 \n"

// checkRun returns how many lines the fast way took, each of which the general way must read the same.
func checkRun(t *testing.T, text []byte) int {
	text = slices.Grow(append(slices.Clone(text), '\n'), lines.Slack)
	frames := slices.Repeat([]can.Frame{{Label: can.Attack, Data: [can.MaxLen]byte{20: 1}}}, 10)
	p := &parser{buses: new(lines.Buses)}
	n, size := p.ParseRun(frames, text)
	taken := slices.Collect(bytes.Lines(text[:size]))
	if len(taken) != n {
		t.Fatalf("%d frames from %q", n, text[:size])
	}
	for i, line := range taken {
		var want can.Frame
		if err := p.Parse(&want, bytes.TrimSpace(line)); err != nil || frames[i] != want {
			t.Fatalf("%q: the fast way gives %v, the general way %v, %v", line, frames[i], want, err)
		}
	}
	return n
}

func TestFastWayAgreesWithGeneralWay(t *testing.T) {
	if n := checkRun(t, []byte(commonLines)); n != strings.Count(commonLines, "\n") {
		t.Errorf("the fast way took only %d of the common lines", n)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		text := []byte(commonLines)
		at := random.IntN(len(text))
		checkRun(t, slices.Replace(text, at, at+random.IntN(2), []byte{byte(random.Uint32())}[:random.IntN(2)]...))
	}
}

func FuzzFastWay(f *testing.F) {
	f.Add([]byte(commonLines))
	f.Fuzz(func(t *testing.T, text []byte) { checkRun(t, text) })
}
