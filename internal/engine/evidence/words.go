package evidence

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/dbc"
	"github.com/canward/canward/internal/wire/j1939"
	"github.com/canward/canward/internal/wire/payload"
)

// Names calls a bus's IDs and fields what the user does.
type Names struct {
	Bus      *profile.Bus
	Database *dbc.Database // may be nil
}

// ID returns such as "ID 140 (Throttle)".
func (n Names) ID(key can.Key) string {
	var notes []string
	if message := n.Database.Lookup(key.ID(), key.Extended()); message != nil {
		notes = append(notes, message.Name)
	}
	if key.Extended() && n.Bus.SpeaksJ1939() {
		notes = append(notes, j1939.ID(key.ID()).String())
	}
	if len(notes) == 0 {
		return "ID " + key.String()
	}
	return fmt.Sprintf("ID %v (%s)", key, strings.Join(notes, ", "))
}

// Signal returns the database's signal that covers most of a field in a frame, or nil.
func (n Names) Signal(frame *can.Frame, field payload.Field) *dbc.Signal {
	return n.Database.Lookup(frame.ID, frame.Is(can.Extended)).SignalOver(field.Word, field.Mask(), frame.Data[:])
}

// SignalName returns the database's name for one of the bus's signals, or nothing.
func (n Names) SignalName(signal *profile.Signal) string {
	m := &n.Bus.Messages[signal.Message]
	frame := can.Frame{ID: m.Key.ID(), Len: m.Len}
	if m.Key.Extended() {
		frame.Flags = can.Extended
	}
	for part := m.Parts.From; part < m.Parts.To && m.Multiplexer != nil; part++ {
		signals := n.Bus.Parts[part].Signals
		for i := signals.From; i < signals.To; i++ {
			if page, _ := m.PageOf(part); &n.Bus.Signals[i] == signal {
				m.Multiplexer.Set(&frame.Data, uint32(m.Multiplexer.Values[page]))
			}
		}
	}
	if named := n.Signal(&frame, signal.Field); named != nil {
		return named.Name
	}
	return ""
}

// Field returns a field's name, and a function that words the value which the
// frame would show if the field held a number: in the database's units, if it has the signal.
func (n Names) Field(frame *can.Frame, field payload.Field) (name string, value func(number float64) string) {
	named := n.Signal(frame, field)
	if named == nil || !n.decides(field, named, frame) {
		return field.String(), func(number float64) string { return strconv.FormatFloat(number, 'f', 0, 64) }
	}
	return named.Name, func(number float64) string {
		data := frame.Data
		field.Set(&data, uint32(int64(number)))
		return Physical(named, &data)
	}
}

// decides reports whether a field's value settles a signal's: any other bits of the signal are as they always were.
func (n Names) decides(field payload.Field, signal *dbc.Signal, frame *can.Frame) bool {
	mask, m := signal.Mask(), n.Bus.Find(frame.Key())
	others := payload.Word(&mask, field.Word) &^ field.Mask()
	if others == 0 || m == nil {
		return others == 0
	}
	parts := n.Bus.PartsOn(m, m.Multiplexer.Page(&frame.Data))
	if int(field.Word) >= len(parts) {
		return false
	}
	part := &parts[field.Word]
	return others&(part.Changed|(payload.Word(&frame.Data, field.Word)^part.Sample)) == 0
}

// Physical words a signal's value in a payload.
func Physical(signal *dbc.Signal, data *payload.Data) string {
	raw, _ := signal.Raw(data[:])
	if signal.HasRange() && !signal.InRange(raw) {
		return signal.Format(raw) + " (out of range)"
	}
	return signal.Format(raw)
}

// List names the first few of the exhibit's IDs.
func (x *Exhibit) List() string {
	const most = 4
	var names []string
	for _, key := range x.IDs[:min(len(x.IDs), most)] {
		names = append(names, x.Names.ID(key))
	}
	if x.IDCount > len(names) {
		names = append(names, fmt.Sprintf("%d more", x.IDCount-len(names)))
	}
	return strings.Join(names, ", ")
}

// Quote returns the exhibit's frame as candump writes it.
func (x *Exhibit) Quote() string {
	return fmt.Sprintf("%v#%X", x.Frame.Key(), x.Frame.Data[:min(x.Frame.Len, can.MaxLen)])
}

// Message returns the profile's message for the exhibit's frame, or nil.
func (x *Exhibit) Message() *profile.Message {
	if messages := x.Names.Bus.Messages; uint(x.index) < uint(len(messages)) {
		return &messages[x.index]
	}
	return x.Names.Bus.Find(x.Frame.Key())
}

// Uncounted reports whether a protocol may have vouched for frames of the exhibit's ID, which then count in no gap or rate.
func (x *Exhibit) Uncounted() bool {
	m := x.Message()
	return m != nil && m.Usual.Pauses && !m.Steady()
}

// Pace says how often the exhibit's ID came while it was being flagged, against the band of its period.
func (x *Exhibit) Pace() Fact {
	m := x.Message()
	if m == nil || !m.Periodic {
		return Fact{Quantity: Interval}
	}
	low, high := track.OnTime(m)
	fact := Fact{Quantity: Interval, Expected: float64(Milliseconds(m.Period)), Low: float64(Milliseconds(low)), High: float64(Milliseconds(high))}
	if x.Heard == 0 || x.Uncounted() {
		fact.Text, fact.Value = "has more frames than its period of "+Span(m.Period)+" gives, such as "+x.Quote(), fact.Expected
		return fact
	}
	mean := x.Span / time.Duration(x.Heard)
	fact.Text, fact.Value = fmt.Sprintf("sent every %s; normally every %s", Span(mean), Span(m.Period)), float64(Milliseconds(mean))
	return fact
}

// Span gives a time to about two digits.
func Span(d time.Duration) string {
	value, unit := float64(d)/float64(time.Millisecond), " ms"
	if d.Round(time.Millisecond) >= time.Second {
		value, unit = d.Seconds(), " s"
	}
	if value >= 10 {
		return strconv.FormatFloat(value, 'f', 0, 64) + unit
	}
	if value < 0.1 {
		value = math.Round(value*100) / 100
	}
	return strconv.FormatFloat(value, 'g', 2, 64) + unit
}
