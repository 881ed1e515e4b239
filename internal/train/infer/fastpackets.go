package infer

import (
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/j1939"
	"github.com/canward/canward/internal/wire/payload"
)

// firstFrames is the one page that is learned of fast packets.
func firstFrames() *payload.Multiplexer {
	return &payload.Multiplexer{Field: payload.Field{Width: j1939.FrameNumberBits}, Values: []uint8{0}}
}

// hasFastPackets reports whether an ID carries NMEA 2000's fast packets. A single frame that starts
// with a counter looks like one too, but then the gaps within packets are as long as those between them.
func (h *history) hasFastPackets() bool {
	if !h.key.Extended() || !j1939.ID(h.key.ID()).PGN().MayBeFastPacket() {
		return false
	}
	var (
		packet       j1939.FastPacket
		frames, gaps = map[j1939.Role]float64{}, map[j1939.Role]float64{}
	)
	for i, frame := range h.frames {
		if frame != nil {
			role := packet.Decode(frame, time.Duration(frame.Time))
			if frames[role]++; i > 0 && h.frames[i-1] != nil {
				gaps[role] += float64(frame.Time - h.frames[i-1].Time)
			}
		}
	}
	opens, carries := frames[j1939.Opens], frames[j1939.Carries]
	return 10*(opens+carries) > 9*float64(h.count) && 2*carries > opens && 2*gaps[j1939.Carries]/carries < gaps[j1939.Opens]/opens
}

func (h *history) keepFirstFrames() {
	h.frames = slices.DeleteFunc(h.frames, func(frame *can.Frame) bool {
		later := frame != nil && !j1939.Sequence(frame.Data[0]).Opens()
		if later {
			h.count--
		}
		return later
	})
}
