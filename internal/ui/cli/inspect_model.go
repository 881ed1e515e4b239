package cli

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/canward/canward/internal/base/console"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/modelfile"
	"github.com/canward/canward/internal/wire/dbc"
)

type modelMessageRecord struct {
	idRecord
	Frames   int64         `json:"frames"`
	Length   uint8         `json:"length"`
	Period   float64       `json:"period"`
	Periodic bool          `json:"periodic"`
	Sending  string        `json:"sending"`
	ECU      uint16        `json:"ecu,omitempty"`
	Fields   []fieldRecord `json:"fields"`
}

// fieldRecord is something found in a payload.
type fieldRecord struct {
	Kind   string `json:"kind"`
	Place  string `json:"place"`
	Detail string `json:"detail,omitempty"`
}

func (a *app) inspectModel(path string) error {
	m, err := modelfile.LoadWhole(path)
	if err != nil {
		return err
	}
	var messages []modelMessageRecord
	for _, bus := range m.Profile.Buses {
		for i := range bus.Messages {
			messages = append(messages, newModelMessageRecord(m.Profile, bus, &bus.Messages[i], m.Database))
		}
	}
	card := newCardRecord(path, m)
	if a.json {
		a.JSON(struct {
			cardRecord
			Messages []modelMessageRecord `json:"messages"`
		}{card, messages})
		return nil
	}
	a.printCard(card)
	for _, warning := range card.Warnings {
		a.Printf("warning: %s\n", warning)
	}
	for _, message := range messages {
		a.printModelMessage(message)
	}
	return nil
}

func (a *app) printModelMessage(m modelMessageRecord) {
	pace := m.Sending
	if m.Periodic {
		pace = "every " + periodText(m.Period, true) + ", " + pace
	}
	if m.ECU != 0 {
		pace += fmt.Sprint(", from ECU ", m.ECU)
	}
	a.Printf("\n%s: %s %s\n", a.Bold(strings.TrimSpace(m.Bus+" "+m.ID+" "+m.description)), console.Plural(int(m.Length), "byte"), pace)
	fields := console.NewTable("", "", "")
	for _, field := range m.Fields {
		fields.Add("  "+field.Kind, field.Place, field.Detail)
	}
	a.Table(fields)
}

func newModelMessageRecord(vehicle *profile.Profile, bus *profile.Bus, m *profile.Message, database *dbc.Database) modelMessageRecord {
	id := newIDRecord(bus.Name, m.Key, database.Lookup(m.Key.ID(), m.Key.Extended()), m.Key.Extended() && bus.SpeaksJ1939())
	fields := []fieldRecord{}
	for _, counter := range m.Counters {
		fields = append(fields, fieldRecord{"counter", counter.String(), fmt.Sprintf("%d values", len(counter.Cycle))})
	}
	if m.Checksum != nil {
		fields = append(fields, fieldRecord{"checksum", m.Checksum.String(), m.Checksum.Method()})
	}
	if m.Usual.Wander > 0 {
		fields = append(fields, fieldRecord{Kind: "phase", Detail: "stayed within " + evidence.Span(m.Usual.Wander) + " of its place among its ECU's messages"})
	}
	if m.FastPackets {
		fields = append(fields, fieldRecord{"multiplexer", m.Multiplexer.String(), "fast packets, known by their first frames"})
	} else if m.Multiplexer != nil {
		fields = append(fields, fieldRecord{"multiplexer", m.Multiplexer.String(), fmt.Sprintf("%d pages", m.Multiplexer.Pages())})
	}
	for i, part := range bus.PartsOf(m) {
		number, word := m.PageOf(m.Parts.From + int32(i))
		page := ""
		if m.Multiplexer != nil {
			page = fmt.Sprintf("page %02X: ", m.Multiplexer.Values[number])
		}
		for index := part.Signals.From; index < part.Signals.To; index++ {
			signal := &bus.Signals[index]
			fields = append(fields, fieldRecord{"signal", page + signal.String(), describeSignal(vehicle, evidence.Names{Bus: bus, Database: database}, signal)})
		}
		if flags := bus.Flags(&part); flags != 0 {
			first := 8 * int(word)
			mask := binary.LittleEndian.AppendUint64(nil, flags)[:min(8, max(int(m.Len)-first, 1))]
			fields = append(fields, fieldRecord{Kind: "flags", Place: fmt.Sprintf("%sbytes %d-%d mask %X", page, first, first+len(mask)-1, mask)})
		}
	}
	for _, twins := range bus.Twins {
		fields = append(fields, twinRecords(twins, m)...)
	}
	return modelMessageRecord{id, m.Frames, m.Len, m.Period.Seconds(), m.Periodic, m.Sending().String(), m.ECU, fields}
}

func twinRecords(twins profile.Twins, m *profile.Message) (fields []fieldRecord) {
	var others []string
	for _, flag := range twins {
		if flag.Key != m.Key {
			others = append(others, flag.Key.String())
		}
	}
	detail := "agrees with flags of " + strings.Join(slices.Compact(others), ", ")
	for _, flag := range twins {
		if flag.Key == m.Key {
			fields = append(fields, fieldRecord{"twin", flag.String(), detail})
		}
	}
	return fields
}

func describeSignal(vehicle *profile.Profile, names evidence.Names, signal *profile.Signal) string {
	text := fmt.Sprintf("%d to %d, in steps up to %d", signal.Low, signal.High, signal.MaxStep)
	if name := names.SignalName(signal); name != "" {
		text = name + ": " + text
	}
	for i := range signal.Sensors {
		sensor := &signal.Sensors[i]
		var terms []string
		source := evidence.Names{Bus: vehicle.Source(names.Bus, sensor), Database: names.Database}
		for _, term := range sensor.Terms {
			terms = append(terms, describeTerm(source, term))
		}
		text += fmt.Sprintf("; predicted to %.0f%% by %s", math.Ceil(float64(100*sensor.Error/signal.Range())), strings.Join(terms, " + "))
		if sensor.Bus != 0 {
			text += " on " + source.Bus.Name
		}
		if !sensor.Proven {
			text += " (sudden breaks only)"
		}
	}
	return text
}

func describeTerm(names evidence.Names, term profile.Term) string {
	name := func(index int32) string {
		input := &names.Bus.Signals[index]
		return names.Bus.Messages[input.Message].Key.String() + " " + cmp.Or(names.SignalName(input), input.Bytes())
	}
	switch term.Form {
	case profile.Lagged:
		return "the lag of " + name(term.Signal)
	case profile.Rate:
		return "the rate of " + name(term.Signal)
	case profile.Magnitude:
		return "the size of " + name(term.Signal)
	case profile.Product:
		return name(term.Signal) + " × " + name(term.Factor)
	}
	return name(term.Signal)
}
