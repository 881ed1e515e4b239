package silence

import (
	"fmt"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
)

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	if x.Code == rest {
		return evidence.Fact{Alone: true, Text: x.List() + " stayed silent, as ECUs that rest or are not fitted do, and went unchecked meanwhile; " +
			"to learn that, record the vehicle in this state"}
	}
	length, period := evidence.Span(x.Duration), time.Duration(x.Expected)
	if x.IDCount > 1 {
		length = "up to " + length
	}
	text := fmt.Sprintf("%s silent for %s while the bus went on; normally every %s", x.List(), length, periods(x, period))
	return evidence.Fact{
		Text: text, Alone: true,
		Quantity: evidence.Interval, Value: float64(evidence.Milliseconds(x.Duration)), Expected: float64(evidence.Milliseconds(period)), High: x.High,
	}
}

// periods returns such as "10 ms", or "10 ms to 100 ms" if the exhibit's IDs differ.
func periods(x *evidence.Exhibit, first time.Duration) string {
	shortest, longest := first, first
	for _, key := range x.IDs {
		if m := x.Names.Bus.Find(key); m != nil {
			shortest, longest = min(shortest, m.Period), max(longest, m.Period)
		}
	}
	if evidence.Span(shortest) == evidence.Span(longest) {
		return evidence.Span(first)
	}
	return evidence.Span(shortest) + " to " + evidence.Span(longest)
}
