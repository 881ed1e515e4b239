package mdf

import (
	"errors"
	"fmt"
	"math"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
)

var errRange = errors.New("a frame's time or bus channel is out of range")

// decode turns records that lie end to end into frames, and returns how many.
// It is one loop because a call for each step would double its time.
func (s *source) decode(dst []can.Frame, l *layout, records []byte) (n int, err error) {
	for ; len(records) >= l.size; n, records = n+1, records[l.size:] {
		time, ok := l.time.nanoseconds(l.time.value(l.time.get(records)))
		channel := l.bus.get(records)
		if !ok || channel > math.MaxUint8 {
			return n, errRange
		}
		f := &dst[n]
		*f = can.Frame{}
		f.Time, f.Bus = l.start+time, uint8(channel)
		if format.SetID(f, uint32(l.id.get(records))); l.extended.get(records) != 0 {
			f.Flags |= can.Extended
		}
		length := l.length.get(records)
		if l.plain && length <= can.MaxClassicLen && l.fd.get(records) == 0 {
			f.Len = uint8(length)
			le.PutUint64(f.Data[:], le.Uint64(records[l.payloadAt:])&(1<<(8*length)-1))
		} else if err := s.decodeRest(f, l, records, length); err != nil {
			return n, err
		}
	}
	return n, nil
}

// decodeRest finishes any frame but a classic one with its payload in its record.
func (s *source) decodeRest(f *can.Frame, l *layout, record []byte, length uint64) error {
	switch l.kind {
	case errorFrame:
		format.BusError(f, format.Cause(l.cause.get(record)))
		return nil
	case remoteFrame:
		f.Flags, f.Len = f.Flags|can.Remote, uint8(min(max(length, l.dlc.get(record)), can.MaxClassicLen))
		return nil
	}
	if !l.length.present {
		length = uint64(format.LengthOf(uint8(l.dlc.get(record)), l.fd.present))
	}
	if length > can.MaxLen {
		return fmt.Errorf("a frame claims a payload of %d bytes", length)
	}
	if f.Len = uint8(min(length, can.MaxClassicLen)); l.isFD(record, length) {
		format.SetFD(f, uint8(length), l.brs.get(record) != 0, l.esi.get(record) != 0)
	}
	if !l.payloadOffset.present {
		return setPayload(f, record[l.payloadAt:][:l.payloadSize])
	}
	if l.payloads == nil {
		l.payloads = s.openPayloads(l)
	}
	return l.payloads.read(f, l.payloadOffset.get(record))
}

func (l *layout) isFD(record []byte, length uint64) bool {
	if l.fd.present {
		return l.fd.get(record) != 0
	}
	return length > can.MaxClassicLen && (l.payloadOffset.present || length <= uint64(l.payloadSize))
}

func setPayload(f *can.Frame, payload []byte) error {
	if copy(f.Data[:f.Len], payload) < int(f.Len) {
		return fmt.Errorf("a frame claims a payload of %d bytes, but %d are stored", f.Len, len(payload))
	}
	return nil
}
