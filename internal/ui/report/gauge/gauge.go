// Package gauge says which numbers can be read off a message's frames, and what the model expects of each.
package gauge

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/ui/report/trace"
	"github.com/canward/canward/internal/wire/dbc"
	"github.com/canward/canward/internal/wire/payload"
)

// Kind is what a gauge measures.
type Kind uint8

// The kinds.
const (
	Interval Kind = iota // milliseconds since the message's last frame
	Signal               // one that the model follows
	Counter              // how far it moved on
	Checksum             // how far it is from the right one
	Bits                 // any other part of the payload
)

// Gauge is a number in a message, with its names for a person.
type Gauge struct {
	trace.Gauge
	Kind        Kind
	Title, Unit string
	Field       payload.Field
	Message     *Message
	Signal      int32 // its index in the bus, if it is one

	offset, scale float64 // from the field's raw value to the gauge's unit
}

// Message is one ID as a model knows it.
type Message struct {
	Key     can.Key
	Bus     *profile.Bus
	Profile *profile.Message // nil if training never saw it
	Gauges  []*Gauge

	database *dbc.Database
	named    *dbc.Message // or nil
}

// Of returns a message with its gauges, the most telling first. The database may be nil.
func Of(key can.Key, bus *profile.Bus, database *dbc.Database) *Message {
	m := &Message{Key: key, Bus: bus, Profile: bus.Find(key), database: database, named: database.Lookup(key.ID(), key.Extended())}
	m.Gauges = []*Gauge{m.interval()}
	length := uint8(can.MaxClassicLen)
	if m.Profile != nil {
		length = m.Profile.Len
		m.addLearned()
	}
	if m.named != nil {
		for i := range m.named.Signals {
			if signal := &m.named.Signals[i]; !slices.ContainsFunc(m.Gauges, func(g *Gauge) bool { return g.Title == signal.Name }) {
				m.Gauges = append(m.Gauges, m.physical(signal))
			}
		}
	}
	for index := range length {
		m.Gauges = append(m.Gauges, m.Bits(payload.Field{Word: index / 8, Shift: index % 8 * 8, Width: 8}))
	}
	return m
}

func (m *Message) addLearned() {
	for page := range m.Profile.Multiplexer.Pages() {
		for _, part := range m.Bus.PartsOn(m.Profile, page) {
			for index := part.Signals.From; index < part.Signals.To; index++ {
				m.Gauges = append(m.Gauges, m.signal(index, page, part.Sample))
			}
		}
	}
	for i := range m.Profile.Counters {
		m.Gauges = append(m.Gauges, m.counter(&m.Profile.Counters[i]))
	}
	if sum := m.Profile.Checksum; sum != nil {
		m.Gauges = append(m.Gauges, m.checksum(sum))
	}
}

// Principal returns the gauge to show first: a signal if there is one.
func (m *Message) Principal() *Gauge {
	return m.Gauges[max(slices.IndexFunc(m.Gauges, func(g *Gauge) bool { return g.Kind == Signal }), 0)]
}

// Named returns the gauge with a name, or nil.
func (m *Message) Named(name string) *Gauge {
	if at := slices.IndexFunc(m.Gauges, func(g *Gauge) bool { return g.Name == name }); at >= 0 {
		return m.Gauges[at]
	}
	var field payload.Field
	if _, err := fmt.Sscanf(name, "bits-"+fieldFormat, &field.Word, &field.Shift, &field.Width, &field.BigEndian); err != nil || !field.Valid() {
		return nil
	}
	return m.Bits(field)
}

const fieldFormat = "%d.%d.%d.%t"

func (m *Message) newGauge(kind Kind, name string, field payload.Field) *Gauge {
	g := &Gauge{Kind: kind, Title: field.String(), Unit: "raw value", Field: field, Message: m, scale: 1}
	g.Key, g.Name = m.Key, name+"-"+fmt.Sprintf(fieldFormat, field.Word, field.Shift, field.Width, field.BigEndian)
	return g
}

// shortestInterval stands for none, on a logarithmic scale. A logger may stamp several frames alike.
const shortestInterval = 10 * time.Microsecond

func milliseconds(d time.Duration) float64 { return float64(max(d, shortestInterval)) / 1e6 }

func (m *Message) interval() *Gauge {
	g := &Gauge{Kind: Interval, Title: "intervals", Unit: "ms", Message: m, scale: 1}
	g.Gauge = trace.Gauge{Key: m.Key, Name: "interval", Read: func(before, f *trace.Frame) float64 {
		if before == nil {
			return math.NaN()
		}
		return milliseconds(f.At - before.At)
	}}
	return g
}

// lengthFor returns how many bytes a frame needs to hold a field.
func lengthFor(field payload.Field) uint8 {
	return field.Word*8 + uint8(bits.Len64(field.Mask())+7)/8
}

func holds(f *trace.Frame, length uint8) bool { return f.Len >= length && !f.Is(can.Remote) }

// Bits returns the gauge of any field.
func (m *Message) Bits(field payload.Field) *Gauge {
	g, length := m.newGauge(Bits, "bits", field), lengthFor(field)
	g.Word, g.Mask = field.Word, field.Mask()
	g.Read = func(_, f *trace.Frame) float64 {
		if !holds(f, length) {
			return math.NaN()
		}
		return float64(field.Get(&f.Data))
	}
	return g
}

func (m *Message) counter(counter *payload.Counter) *Gauge {
	g, length := m.newGauge(Counter, "counter", counter.Field), lengthFor(counter.Field)
	g.Title, g.Unit = "counter ("+g.Title+")", "steps on"
	g.Read = func(before, f *trace.Frame) float64 {
		if before == nil || !holds(before, length) || !holds(f, length) {
			return math.NaN()
		}
		return float64(counter.Advance(uint8(counter.Get(&before.Data)), uint8(counter.Get(&f.Data))))
	}
	return g
}

func (m *Message) checksum(sum *payload.Checksum) *Gauge {
	g, length := m.newGauge(Checksum, "checksum", sum.Field), lengthFor(sum.Field)
	g.Title, g.Unit = "checksum ("+g.Title+")", "sent − right"
	g.Read = func(_, f *trace.Frame) float64 {
		if !holds(f, length) {
			return math.NaN()
		}
		return float64(sum.Get(&f.Data)) - float64(sum.Expected(&f.Data))
	}
	return g
}
