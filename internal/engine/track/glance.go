package track

import (
	"math/bits"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// gauge tests all of a word's signals of one byte order at once, with no branch.
type gauge struct {
	Fields, Tops uint64 // their bits, and the highest of each
	Bias         uint64 // in each field, the power of two above its usual step
	Beyond       uint64 // the bits that a step plus the bias reaches only if it is larger
}

func (g *gauge) add(known *profile.Signal) {
	field := uint64(known.Max()) << known.Shift
	bias := uint64(1) << min(bits.Len32(uint32(known.Step)), max(int(known.Width)-2, 0)) << known.Shift
	g.Fields, g.Tops = g.Fields|field, g.Tops|field&^(field>>1)
	g.Bias, g.Beyond = g.Bias|bias, g.Beyond|field&^(2*bias-1)
}

// excess is zero if every step between two words is small. Holding the top bits apart keeps carries within their fields.
func (g *gauge) excess(a, b uint64) uint64 {
	a, b = a&g.Fields, b&g.Fields
	steps := ((a | g.Tops) - (b &^ g.Tops)) ^ (^(a ^ b) & g.Tops)
	return ((steps&^g.Tops + g.Bias) ^ steps&g.Tops) & g.Beyond
}

// glance reports whether a payload is plainly the next of its stream, as nearly
// all are. That spares compare, which weighs how far a payload is from being so.
func (t *Tracker) glance(m *profile.Message, s *Stream, c *candidate) bool {
	if c.parts.To != c.parts.From+1 || c.Len != m.Len {
		return false
	}
	w := &t.Words[c.parts.From]
	return w.Epoch == t.Epoch && w.plain(&c.fit, m, s, &c.Data, c.counts[0])
}

// plain is glance for a payload of one word, with its first counter's value.
func (w *Word) plain(f *Fit, m *profile.Message, s *Stream, data *payload.Data, count uint8) bool {
	value, earlier := payload.Word(data, 0), w.Values[last]
	if (value^earlier)&w.Quiet|w.Gauges[0].excess(value, earlier)|w.Gauges[1].excess(bits.ReverseBytes64(value), bits.ReverseBytes64(earlier)) != 0 {
		return false
	}
	if len(m.Counters) > 0 {
		if counter := &m.Counters[0]; counter.Advance(s.Counts[last][0]&uint8(len(counter.Place)-1), count) != 1 {
			return false
		}
		f.Count = CountRight
	}
	if m.Checksum != nil {
		if !m.Checksum.Matches(data) {
			return false
		}
		f.Sum = SumRight
	}
	return true
}
