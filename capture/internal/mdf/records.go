package mdf

import (
	"errors"
	"fmt"
	"io"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
)

// records splits a stream into the records of a group's layouts.
type records struct {
	in     format.Window
	idSize int
	small  [256]*layout // by record ID
	large  map[uint64]*layout
	padded []byte
}

const (
	lengthSize  = 4 // before a variable record
	maxVariable = 16 << 20
)

func (f *file) openRecords(g *group, bufferSize int) *records {
	r := &records{in: f.openData(g.data, bufferSize), idSize: g.idSize, large: map[uint64]*layout{}}
	for _, l := range g.layouts {
		switch {
		case g.idSize == 0:
			r.small[0] = l
		case l.recordID < uint64(len(r.small)):
			r.small[l.recordID] = l
		default:
			r.large[l.recordID] = l
		}
	}
	return r
}

// next returns the next record and its layout. The record is valid until the
// next call, and has slack past its end. One too long to be a frame's is skipped and returned as nil.
func (r *records) next() (l *layout, record []byte, err error) {
	if err := r.in.Need(max(r.idSize, 1)); err != nil {
		return nil, nil, err
	}
	var id uint64
	for i := r.idSize - 1; i >= 0; i-- {
		id = id<<8 | uint64(r.in.Data[i])
	}
	if id < uint64(len(r.small)) {
		l = r.small[id]
	} else {
		l = r.large[id]
	}
	if l == nil {
		return nil, nil, r.unknown(id)
	}
	header, size := r.idSize, l.size
	if l.variable {
		if err := r.in.Need(header + lengthSize); err != nil {
			return nil, nil, err
		}
		claimed := le.Uint32(r.in.Data[header:])
		if claimed > maxVariable || l.framePayloads && claimed > maxFrameRecord {
			return nil, nil, fmt.Errorf("a record claims %d bytes", claimed)
		}
		header, size = header+lengthSize, int(claimed)
	}
	if end := header + size; end+slack <= len(r.in.Data) {
		record, r.in.Data = r.in.Data[header:end], r.in.Data[end:]
		return l, record, nil
	}
	record, err = r.takeSlowly(header, size)
	return l, record, err
}

// nextAlike is next, but where the group is sorted it returns up to limit records at once.
func (r *records) nextAlike(limit int) (l *layout, records []byte, err error) {
	if r.idSize == 0 {
		l = r.small[0]
		if size := min(limit, (len(r.in.Data)-slack)/l.size) * l.size; size > 0 {
			records, r.in.Data = r.in.Data[:size], r.in.Data[size:]
			return l, records, nil
		}
	}
	return r.next()
}

func (r *records) takeSlowly(header, size int) ([]byte, error) {
	if size > maxFrameRecord {
		return nil, r.in.Skip(header + size)
	}
	if err := r.in.Need(header + size); err != nil {
		return nil, err
	}
	r.padded = append(append(r.padded[:0], r.in.Data[header:header+size]...), make([]byte, slack)...)
	r.in.Data = r.in.Data[header+size:]
	return r.padded[:size], nil
}

func (r *records) unknown(id uint64) error {
	if r.in.OnlyZerosLeft() {
		return io.ErrUnexpectedEOF
	}
	return fmt.Errorf("no channel group has the record ID %d: a length is false or the file is damaged", id)
}

// payloads reads a layout's payloads where they are kept apart from its records.
type payloads struct {
	records *records
	layout  *layout // which of the records are payloads
	offset  uint64  // of the next one
	// inTurn says that the offsets in the frames' records are not to be relied on.
	inTurn bool
}

// read copies the payload at an offset into f, whose length is set.
func (p *payloads) read(f *can.Frame, offset uint64) error {
	if f.Len == 0 && !p.inTurn {
		return nil
	}
	if offset < p.offset && !p.inTurn {
		return errors.New("payloads are stored in another order than their frames")
	}
	for {
		l, payload, err := p.records.next()
		if err != nil {
			return format.Within(err)
		}
		if l != p.layout {
			continue
		}
		at := p.offset
		switch p.offset += lengthSize + uint64(len(payload)); {
		case p.inTurn:
		case at < offset:
			continue
		case at > offset:
			return fmt.Errorf("no payload starts at offset %d: a length is false or the file is damaged", offset)
		}
		return setPayload(f, payload)
	}
}
