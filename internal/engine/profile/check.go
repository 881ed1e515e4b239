package profile

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

// Check makes sure that a profile from a file can be indexed without a panic.
func (p *Profile) Check() error {
	if p == nil || len(p.Buses) == 0 || len(p.Buses) > 256 {
		return errors.New("the profile has no bus, or too many")
	}
	for _, bus := range p.Buses {
		if bus == nil || len(bus.Messages) > MaxMessages {
			return errors.New("a bus of the profile is missing or too large")
		}
	}
	for _, bus := range p.Buses {
		if err := p.check(bus); err != nil {
			return fmt.Errorf("bus %q: %w", bus.Name, err)
		}
	}
	return nil
}

func (p *Profile) check(b *Bus) error {
	var nextPart, nextSignal int32
	for i := range b.Messages {
		m := &b.Messages[i]
		if !m.valid() || m.Parts.From != nextPart || int(m.Parts.To) > len(b.Parts) {
			return fmt.Errorf("ID %v is malformed", m.Key)
		}
		nextPart = m.Parts.To
	}
	for _, part := range b.Parts {
		if part.Signals.From != nextSignal || part.Signals.To < nextSignal || int(part.Signals.To) > len(b.Signals) {
			return errors.New("a payload's signals are out of range")
		}
		nextSignal = part.Signals.To
	}
	malformed := func(s Sensor) bool { return int(s.Bus) > len(p.Buses) || p.Source(b, &s).malformed(s) }
	for _, signal := range b.Signals {
		if !signal.Valid() || uint(signal.Message) >= uint(len(b.Messages)) || len(signal.Sensors) > MaxSensors || slices.ContainsFunc(signal.Sensors, malformed) {
			return errors.New("a signal is malformed")
		}
	}
	if slices.ContainsFunc(b.Twins, b.malformedTwins) {
		return errors.New("a flag is malformed")
	}
	return nil
}

func (m *Message) valid() bool {
	for i := range m.Counters {
		if !m.Counters[i].Valid() {
			return false
		}
	}
	return m.Len <= can.MaxLen && m.Period >= MinPeriod && m.Period <= time.Hour && len(m.Counters) <= payload.MaxCounters &&
		m.Key.Bus() == 0 && (m.Checksum == nil || m.Checksum.Valid() && int(m.Checksum.Word) < m.Words()) &&
		(m.Multiplexer == nil || m.Multiplexer.Valid() && m.Multiplexer.Pages() > 0) &&
		int(m.Parts.To-m.Parts.From) == m.Multiplexer.Pages()*m.Words()
}

func (b *Bus) malformed(sensor Sensor) bool {
	for input := range sensor.Inputs {
		if uint(input) >= uint(len(b.Signals)) {
			return true
		}
	}
	return len(sensor.Terms) == 0 || len(sensor.Terms) > MaxTerms || slices.ContainsFunc(sensor.Terms, func(t Term) bool { return t.Form >= forms })
}
