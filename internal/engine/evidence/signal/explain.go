package signal

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
)

// finding keeps the value before a leap in the high half of Detail, and the witness in the low.
func (a *analyzer) finding(index int32) evidence.Finding {
	known, s := &a.Profile.Signals[index], &a.signals[index]
	f := evidence.Finding{Code: uint8(s.Fault), Item: index, Value: float64(a.samples[index].Level), Detail: uint64(uint32(int32(s.From))) << 32}
	if s.Fault == leapt {
		f.Since = a.Now - s.Left // either frame of a leap may be the forged one
	} else if s.Fault == frozen && s.Witness == 0 {
		f.Expected, f.Low, f.High = f.Value, f.Value, f.Value
		return f
	}
	expected, allowed := s.From, leapLimit(known, 1)
	if s.Fault != noisy && s.Witness > 0 && int(s.Witness) <= len(known.Sensors) {
		sensor := &known.Sensors[s.Witness-1]
		if now, ok := a.predictNow(index, sensor); ok {
			f.Detail |= uint64(s.Witness)
			if expected, allowed = now.expected, now.allowed; s.Fault == frozen {
				expected, allowed = s.StoodAt+now.expected-s.Promised[s.Witness-1], stallSpare(known, sensor)
			}
		}
	}
	f.Expected, f.Low, f.High = math.Round(float64(expected)), float64(expected-allowed), float64(expected+allowed)
	return f
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	if uint(x.Item) >= uint(len(a.Profile.Signals)) {
		return evidence.Fact{}
	}
	known := &a.Profile.Signals[x.Item]
	name, words := x.Names.Field(&x.Frame, known.Field)
	value, from := words(x.Value), words(float64(int32(x.Detail>>32)))
	var text string
	switch fault(x.Code) {
	case leapt:
		text = fmt.Sprintf("has %s at %s after a leap from %s", name, value, from)
	case returned:
		text = fmt.Sprintf("%s has %s back at %s after a leap from %s", x.List(), name, value, from)
	case noisy:
		text = fmt.Sprintf("has %s leaping about, as to %s", name, value)
	case frozen:
		text = fmt.Sprintf("has %s frozen at %s", name, value)
	default:
		text = fmt.Sprintf("has %s at %s", name, value)
	}
	if witness := int(uint8(x.Detail)); witness > 0 && witness <= len(known.Sensors) {
		verb := "put it at"
		if fault(x.Code) == frozen {
			verb = "have moved it to" // from where it stands, which may have been wrong already
		}
		text += fmt.Sprintf(", while %s would %s %s", a.witnesses(x.Names, &known.Sensors[witness-1]), verb, words(representable(known, x.Expected)))
	} else if fault(x.Code) == frozen {
		text += ", which in training never stood for " + evidence.Span(time.Duration(known.Stillness+2)*profile.SampleEvery) + " while the vehicle moved"
	} else {
		text += fmt.Sprintf(", where training, spikes and starts aside, had no step over %d raw", known.MaxStep)
	}
	return evidence.Fact{
		Text: text, Alone: fault(x.Code) == returned, Quantity: evidence.FieldValue, Field: known.Field, Signal: x.Item, IsSignal: true,
		Value: x.Value, Expected: x.Expected, Low: x.Low, High: x.High,
	}
}

// representable keeps a prediction within the field, so that it does not wrap when it is put into words.
func representable(known *profile.Signal, value float64) float64 {
	if known.Signed {
		return min(max(value, -float64(known.Max()/2)-1), float64(known.Max()/2))
	}
	return min(max(value, 0), float64(known.Max()))
}

// witnesses returns such as "ID 0D4 (byte 2) and ID 140 (byte 0)", and "on can1" if that is another bus.
func (a *analyzer) witnesses(names evidence.Names, sensor *profile.Sensor) string {
	var inputs []string
	for source, input := range a.inputs(sensor) {
		names.Bus = source.Profile
		signal := &names.Bus.Signals[input]
		if text := fmt.Sprintf("%s (%v)", names.ID(names.Bus.Messages[signal.Message].Key), signal.Field); !slices.Contains(inputs, text) {
			inputs = append(inputs, text)
		}
	}
	if sensor.Bus != 0 {
		return strings.Join(inputs, " and ") + " on " + names.Bus.Name
	}
	return strings.Join(inputs, " and ")
}
