package reasons

import (
	"encoding/hex"
	"fmt"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/simulate"
)

// A log is read here as an engineer would, with none of the detector's decoders.
type log []can.Frame

func (l log) where(keep func(*can.Frame) bool) (kept log) {
	for i := range l {
		if keep(&l[i]) {
			kept = append(kept, l[i])
		}
	}
	return kept
}

func idOf(f *can.Frame) string {
	if f.Is(can.Extended) {
		return fmt.Sprintf("%08X", f.ID)
	}
	return fmt.Sprintf("%03X", f.ID)
}

func quote(f *can.Frame) string { return fmt.Sprintf("%s#%X", idOf(f), f.Data[:f.Len]) }

func (l log) of(id string) log {
	number := uint32(hexadecimal(id))
	return l.where(func(f *can.Frame) bool {
		return f.ID == number && f.Is(can.Extended) == (len(id) == 8) && !f.Is(can.Error)
	})
}

// between includes both ends.
func (l log) between(from, to int64) log {
	first := func(at int64) int {
		i, _ := slices.BinarySearchFunc(l, at, func(f can.Frame, at int64) int { return int(min(max(f.Time-at, -1), 1)) })
		return i
	}
	return slices.Clip(l[first(from):first(to+1)])
}

func (l log) byID() map[string]log {
	keys, ids := map[can.Key]log{}, map[string]log{}
	for i := range l {
		if f := &l[i]; !f.Is(can.Error) {
			keys[f.Key()] = append(keys[f.Key()], *f)
		}
	}
	for _, frames := range keys {
		ids[idOf(&frames[0])] = frames
	}
	return ids
}

func (l log) has(match func(*can.Frame) bool) bool {
	for i := range l {
		if match(&l[i]) {
			return true
		}
	}
	return false
}

func (l log) last() *can.Frame { return &l[len(l)-1] }

func (l log) length() time.Duration { return time.Duration(l.last().Time - l[0].Time) }

func (l log) meanGap() time.Duration { return l.length() / time.Duration(len(l)-1) }

// periods are what an engineer might call an ID's period: the gap that most of the time is spent in,
// the median gap, and the mean. They differ only if it has bursts or a second rate.
func (l log) periods() []time.Duration {
	var gaps []time.Duration
	for i := 1; i < len(l); i++ {
		gaps = append(gaps, l[i-1:i+1].length())
	}
	slices.Sort(gaps)
	at := 0
	for passed := gaps[0]; passed*2 < l.length(); passed += gaps[at] {
		at++
	}
	return []time.Duration{gaps[at], gaps[len(gaps)/2], l.meanGap()}
}

// takeBacks counts the frames that undo a change which the frame before made.
func (l log) takeBacks() (count int) {
	for i := 2; i < len(l); i++ {
		for b := range l[i].Len {
			if (l[i].Data[b]^l[i-1].Data[b])&(l[i-1].Data[b]^l[i-2].Data[b]) != 0 {
				count++
				break
			}
		}
	}
	return count
}

// novelBits counts the bits of a frame whose value none of some others has.
func novelBits(frame *can.Frame, others log) (count int) {
	for b, value := range frame.Payload() {
		unseen := uint8(0xFF)
		for i := range others {
			unseen &= others[i].Data[b] ^ value
		}
		count += bits.OnesCount8(unseen)
	}
	return count
}

func number(text string) float64 {
	digits, _, _ := strings.Cut(text, " ")
	return must(strconv.ParseFloat(digits, 64))
}

func integer(text string) int { return must(strconv.Atoi(text)) }

func hexadecimal(text string) int64 { return must(strconv.ParseInt(text, 16, 64)) }

func duration(text string) time.Duration {
	return must(time.ParseDuration(strings.ReplaceAll(text, " ", "")))
}

// says reports whether a time in words, such as "1.5 ms", is a true one as rounded, give or take a share of that.
func says(text string, truth time.Duration, share float64) bool {
	said, value := number(text), truth.Seconds()
	if strings.HasSuffix(text, " ms") {
		value *= 1000
	}
	lastDigit := min(max(math.Pow(10, math.Floor(math.Log10(said))-1), 0.01), 1)
	return math.Abs(said-value) <= 0.501*lastDigit+share*value
}

// A field gives its value in a frame.
type field func(*can.Frame) float64

var place = regexp.MustCompile(`^bytes? (\d+)(?:-\d+)?(?: mask (\w+))?(?:, (big|little)-endian)?$`)

// rawField reads such as "bytes 2-3 mask FF0F, little-endian".
func rawField(name string, signed bool) field {
	parts := place.FindStringSubmatch(name)
	first, mask := integer(parts[1]), []byte{0xFF}
	if parts[2] != "" {
		mask = must(hex.DecodeString(parts[2]))
	}
	return func(f *can.Frame) float64 {
		value, size := 0, 1
		for i := range 8 * len(mask) {
			at := i / 8
			if parts[3] == "big" {
				at = len(mask) - 1 - at
			}
			if mask[at]>>(i%8)&1 != 0 {
				value, size = value+size*int(f.Data[first+at]>>(i%8)&1), 2*size
			}
		}
		if signed && value >= size/2 {
			value -= size
		}
		return float64(value)
	}
}

// pageOf returns a frame's multiplexer value, or zero.
func pageOf(m *simulate.Message, f *can.Frame) int {
	for _, field := range m.Fields {
		if field.Kind == simulate.Multiplexer {
			return int(field.Raw(f))
		}
	}
	return 0
}

// namedField reads a signal as the simulator wrote it. It is nil if the message has none of that name.
func namedField(m *simulate.Message, name string) field {
	for _, field := range m.Fields {
		if field.Name == name {
			return field.Physical
		}
	}
	return nil
}

// fitLine returns the least-squares line through some points.
func fitLine(x, y []float64) func(float64) float64 {
	var sumX, sumY, sumXX, sumXY float64
	for i := range x {
		sumX, sumY, sumXX, sumXY = sumX+x[i], sumY+y[i], sumXX+x[i]*x[i], sumXY+x[i]*y[i]
	}
	n := float64(len(x))
	slope := (n*sumXY - sumX*sumY) / (n*sumXX - sumX*sumX)
	return func(at float64) float64 { return sumY/n + slope*(at-sumX/n) }
}

func same(a, b float64) bool { return math.Abs(a-b) <= 1e-6*max(1, math.Abs(a)) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
