package coverage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/forge"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/dbc"
	"github.com/canward/canward/internal/wire/payload"
)

// subject is what the attacks need to know of a target.
type subject struct {
	key     can.Key // its bus is the model's
	message *profile.Message
	sample  can.Frame      // a frame of the message, and of the signal's page
	signals []forge.Signal // all of the message's
	signal  *forge.Signal  // nil for a message, and for a signal that only the DBC knows
	step    float64        // what one raw step of the signal is in its unit
	moved   bool           // a signal that only the DBC knows changed in training
}

// targetsOf lists each message, followed by its signals.
func targetsOf(m *model.Model) (targets []*Target) {
	for number, bus := range m.Profile.Buses {
		for i := range bus.Messages {
			message := &bus.Messages[i]
			l := lister{bus: bus, described: m.Database.Lookup(message.Key.ID(), message.Key.Extended()), qualify: len(m.Profile.Buses) > 1}
			l.subject = subject{key: onBus(message.Key, uint8(number)), message: message, signals: forge.SignalsOf(bus, message)}
			targets = append(targets, l.targets()...)
		}
	}
	return targets
}

// lister names one message's targets.
type lister struct {
	subject
	bus       *profile.Bus
	described *dbc.Message // may be nil
	qualify   bool         // titles need the bus
	named     []*dbc.Signal
}

func (l *lister) targets() []*Target {
	message := l.newTarget(messageKinds, 0)
	message.Name, message.Message = message.Message, ""
	targets := []*Target{message}
	for i := range l.signals {
		if s := &l.signals[i]; s.Range() > 0 {
			targets = append(targets, l.learned(s))
		}
	}
	if l.described != nil {
		for i := range l.described.Signals {
			if t := l.unlearned(&l.described.Signals[i]); t != nil {
				targets = append(targets, t)
			}
		}
	}
	return targets
}

func (l *lister) newTarget(kinds []Kind, page int) *Target {
	t := &Target{Bus: l.bus.Name, ID: l.key.String(), Attacks: map[Kind]*Score{}, subject: l.subject, qualify: l.qualify}
	t.sample, _ = l.page(page)
	if l.described != nil {
		t.Message = l.described.Name
	}
	for _, kind := range kinds {
		t.Attacks[kind] = &Score{}
	}
	return t
}

// page returns a frame that training saw on a page, and the bits that ever changed there.
func (l *lister) page(page int) (sample can.Frame, changed payload.Data) {
	m := l.message
	sample = can.Frame{ID: m.Key.ID(), Len: m.Len}
	if m.Key.Extended() {
		sample.Flags |= can.Extended
	}
	if m.Len > can.MaxClassicLen {
		sample.Flags |= can.FD
	}
	for word, part := range l.bus.PartsOn(m, page) {
		payload.SetWord(&sample.Data, uint8(word), part.Sample)
		payload.SetWord(&changed, uint8(word), part.Changed)
	}
	return sample, changed
}

func (l *lister) learned(s *forge.Signal) *Target {
	t := l.newTarget(signalKinds, s.Page)
	var mask payload.Data
	payload.SetWord(&mask, s.Field.Word, s.Field.Mask())
	t.signal, t.step, t.Field, t.Mask = s, 1, s.Field.String(), l.hex(mask)
	if mux := l.message.Multiplexer; mux != nil {
		t.Field += fmt.Sprintf(" on page %d", mux.Values[s.Page])
	}
	if named := l.described.SignalOver(s.Field.Word, s.Field.Mask(), t.sample.Payload()); named != nil {
		t.Name, l.named = named.Name, append(l.named, named)
		if step := stepOf(named, s.Field); step != 0 {
			t.step, t.Unit = step, cmp.Or(named.Unit, "units")
		}
	}
	t.Range = t.amount(s.Range())
	return t
}

// stepOf returns what a field's lowest bit is worth in a DBC's signal, or 0 if the two read the bits differently.
func stepOf(named *dbc.Signal, field payload.Field) float64 {
	worth := func(bit uint32) float64 {
		var data payload.Data
		field.Set(&data, bit)
		raw, _ := named.Raw(data[:])
		return float64(raw)
	}
	for bit := range max(field.Width, 2) - 1 {
		// The field may start below the signal.
		if lowest := worth(1 << bit); !named.Float && lowest > 0 && worth(2<<bit) == 2*lowest {
			return math.Ldexp(lowest*math.Abs(named.Scale), -int(bit))
		}
	}
	return 0
}

// unlearned returns a target that cannot be attacked, since training gave it no
// range. It returns nil for what is no signal to protect, such as a counter.
func (l *lister) unlearned(named *dbc.Signal) *Target {
	mask := named.Mask()
	if slices.Contains(l.named, named) || named.Multiplexer || !named.Fits(int(l.message.Len)) || l.ruled(&mask) {
		return nil
	}
	t := l.newTarget(signalKinds, 0)
	t.Name, t.Mask = named.Name, l.hex(mask)
	for page := range l.message.Multiplexer.Pages() {
		sample, changed := l.page(page)
		if raw, _ := named.Raw(changed[:]); raw != 0 && l.described.Present(named, sample.Payload()) {
			t.moved = true
		}
	}
	return t
}

func (l *lister) ruled(mask *payload.Data) bool {
	for word, part := range l.bus.PartsOn(l.message, 0) {
		if payload.Word(mask, uint8(word))&part.Ruled != 0 {
			return true
		}
	}
	return false
}

func (l *lister) hex(mask payload.Data) string { return fmt.Sprintf("%X", mask[:l.message.Len]) }
