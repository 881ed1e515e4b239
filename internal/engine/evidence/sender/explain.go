package sender

import (
	"fmt"
	"math/bits"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/dbc"
	"github.com/canward/canward/internal/wire/payload"
)

// What a finding is of.
const (
	outOfTurn = iota
	amongExtras
	amidAttack
	wrongLength
	jumped
	flipped
)

// cite offers what can be checked of a suspected frame: its timing, and the oddest thing in its payload.
func (a *analyzer) cite(step *track.Step) {
	f := &step.Fit
	switch {
	case step.Role == track.Extra || step.Senders.Two:
		a.Cite(evidence.Finding{Code: outOfTurn, Value: float64(step.Interval)})
	case step.Stream.Extras.Count > 0 && a.Now-step.Stream.Extras.Last < track.Aftermath:
		a.Cite(evidence.Finding{Code: amongExtras, Value: float64(step.Interval)})
	case f.Flips == 0 && f.Jump == 0:
		a.Cite(evidence.Finding{Code: amidAttack, Value: float64(step.NovelBits)})
	}
	switch {
	case !step.Message.HasLength(step.Len):
		a.Cite(evidence.Finding{Code: wrongLength})
	case f.Jump > 0:
		reach := float64(f.To-f.From) / float64(f.Jump)
		reach = max(reach, -reach)
		a.Cite(evidence.Finding{Code: jumped, Item: f.Signal, Value: float64(f.To), Expected: float64(f.From), Low: float64(f.From) - reach, High: float64(f.From) + reach})
	case f.Flips > 0:
		a.Cite(evidence.Finding{Code: flipped, Item: int32(f.Byte), Expected: float64(f.Before)})
	}
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	switch m := x.Message(); {
	case m == nil:
		return evidence.Fact{}
	case x.Code == outOfTurn || x.Code == amongExtras:
		return explainTiming(x)
	case x.Code == wrongLength:
		return evidence.Fact{Text: fmt.Sprintf("has %d bytes, normally %d", x.Frame.Len, m.Len)}
	case x.Code == jumped && uint(x.Item) < uint(len(a.Profile.Signals)):
		field := a.Profile.Signals[x.Item].Field
		name, value := x.Names.Field(&x.Frame, field)
		return evidence.Fact{
			Text:     fmt.Sprintf("has %s jumping from %s to %s", name, value(x.Expected), value(x.Value)),
			Quantity: evidence.FieldValue, Field: field, Signal: x.Item, IsSignal: true, Value: x.Value, Expected: x.Expected, Low: x.Low, High: x.High,
		}
	case x.Code == flipped:
		return explainFlip(x)
	case x.Value == 0:
		return evidence.Fact{Text: "has the frame " + x.Quote()}
	}
	return evidence.Fact{Text: fmt.Sprintf("has %s, with %.0f bits at values never seen before", x.Quote(), x.Value)}
}

func explainTiming(x *evidence.Exhibit) evidence.Fact {
	fact := x.Pace()
	if fact.Value < fact.Expected*0.8 && x.Flagged > 2 {
		return fact
	}
	gap := time.Duration(x.Value)
	fact.Text, fact.Value = fmt.Sprintf("has an extra frame %s after the one before", evidence.Span(gap)), float64(evidence.Milliseconds(gap))
	if x.Code == amongExtras || x.Uncounted() {
		fact.Text = "has extra frames around " + x.Quote()
	}
	if m := x.Message(); m.Periodic {
		fact.Text += "; normally every " + evidence.Span(m.Period)
	}
	return fact
}

func explainFlip(x *evidence.Exhibit) evidence.Fact {
	index, earlier := uint8(x.Item)%can.MaxLen, x.Frame.Data
	earlier[index] = uint8(x.Expected)
	now := x.Frame.Data[index]
	fact := evidence.Fact{
		Text:     fmt.Sprintf("has byte %d at %02X, after %02X", index, now, earlier[index]),
		Quantity: evidence.FieldValue, Field: payload.Field{Word: index / 8, Shift: index % 8 * 8, Width: 8},
		Value: float64(now), Expected: x.Expected, Low: x.Expected, High: x.Expected,
	}
	lowest := uint8(bits.TrailingZeros8(earlier[index]^now)) % 8
	if named := x.Names.Signal(&x.Frame, payload.Field{Word: index / 8, Shift: index%8*8 + lowest, Width: 1}); named != nil && withinByte(named, index) {
		fact.Text = fmt.Sprintf("has %s at %s, after %s", named.Name, evidence.Physical(named, &x.Frame.Data), evidence.Physical(named, &earlier))
	}
	return fact
}

// withinByte reports whether one byte holds all of a signal. Of the earlier frame, no more is known.
func withinByte(signal *dbc.Signal, index uint8) bool {
	return bits.OnesCount8(signal.Mask()[index]) == signal.Bits
}
