package forge

import (
	"math"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/payload"
)

// Signal is a number to forge. It need not be one that a model has found.
type Signal struct {
	Key       can.Key // with the bus as the frames number it
	Field     payload.Field
	Signed    bool
	Low, High int64 // the raw values that training showed
	// Message gives the checksum to keep right and the multiplexer. It may be nil.
	Message *profile.Message
	Page    int // of the message's multiplexer
}

// SignalsOf returns the signals that training found in a message. Their keys are on bus 0.
func SignalsOf(bus *profile.Bus, m *profile.Message) (signals []Signal) {
	for i, part := range bus.PartsOf(m) {
		page, _ := m.PageOf(m.Parts.From + int32(i))
		for _, s := range bus.Signals[part.Signals.From:part.Signals.To] {
			signals = append(signals, Signal{
				Key: m.Key, Field: s.Field, Signed: s.Signed, Low: int64(s.Low), High: int64(s.High), Message: m, Page: page,
			})
		}
	}
	return signals
}

// Range returns how far apart the lowest and highest values of training are.
func (s *Signal) Range() float64 { return float64(s.High - s.Low) }

// Extreme returns the value at which an Extreme forgery stands.
func (s *Signal) Extreme() float64 { return float64(s.High) + extremeShare*s.Range() }

// In reports whether a frame carries the signal.
func (s *Signal) In(frame *can.Frame) bool {
	if frame.Key() != s.Key || frame.Is(can.Remote|can.Error) {
		return false
	}
	sent := int(frame.Len) - 8*int(s.Field.Word) // bytes of the field's word
	return sent > 0 && s.Field.Mask()>>(8*sent) == 0 && (s.Message == nil || s.Message.Multiplexer == nil || s.Message.Multiplexer.Page(&frame.Data) == s.Page)
}

// Value returns the signal's raw value in a frame.
func (s *Signal) Value(frame *can.Frame) float64 {
	raw := s.Field.Get(&frame.Data)
	if s.Signed {
		return float64(s.Field.Signed(raw))
	}
	return float64(raw)
}

// Set stores the nearest value that the field holds, and makes the checksum right.
func (s *Signal) Set(frame *can.Frame, value float64) {
	lowest, highest := 0.0, float64(s.Field.Max())
	if s.Signed {
		lowest, highest = -(highest+1)/2, (highest-1)/2
	}
	s.Field.Set(&frame.Data, uint32(int64(math.Round(min(max(value, lowest), highest)))))
	if s.Message != nil {
		inject.Seal(s.Message, frame)
	}
}
