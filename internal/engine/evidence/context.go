package evidence

import (
	"math/bits"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/payload"
)

// contextColumns lead every row, whichever analyzer suspected the frame.
var contextColumns = []Column{
	{Name: "blank"},              // the payload is all zeros or all ones
	{Name: "priority"},           // the ID wins arbitration against all known ones
	{Name: "new-ids", Half: 8},   // unknown IDs first seen lately
	{Name: "conflicts", Half: 2}, // other IDs with surprising extras lately
}

func (p *Panel) suspect() {
	if p.Suspected {
		return
	}
	p.Suspected = true
	clear(p.Measures)
	frame := p.Step.Frame
	p.Measures[0], p.Measures[1] = track.Truth(blank(frame)), track.Truth(p.Outranks(frame.Key()))
	p.Measures[2], p.Measures[3] = p.NewIDs(), p.Conflicts()
}

func blank(frame *can.Frame) bool {
	for _, value := range frame.Payload() {
		if value != frame.Data[0] || value != 0 && value != 0xFF {
			return false
		}
	}
	return true
}

// Random reports whether a payload looks like noise, and differs in every byte from the first words of two others. No message's do for long.
func Random(frame *can.Frame, one, other uint64) bool {
	length, value := min(int(frame.Len), 8), payload.Word(&frame.Data, 0)
	differs := payload.WholeBytes(value^one) & payload.WholeBytes(value^other)
	return length >= 4 && bits.OnesCount64(differs) == 8*length && bits.OnesCount64(value^one) > 3*length && Noise(frame)*16 >= float32(length)
}

// Noise is the share of the sixteen nibble values that a payload uses.
func Noise(frame *can.Frame) float32 {
	var seen uint16
	for _, value := range frame.Payload() {
		seen |= 1<<(value&15) | 1<<(value>>4)
	}
	return float32(bits.OnesCount16(seen)) / 16
}
