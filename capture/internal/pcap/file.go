package pcap

import (
	"errors"
	"fmt"
	"io"

	"github.com/canward/canward/capture/internal/format"
)

const (
	maxPacket  = 256 << 10 // libpcap's largest snapshot length
	bufferSize = maxPacket + 4096
)

// file is the state of the walk through a capture's packets.
type file struct {
	in        format.Window
	offset    int64
	noWaiting bool // fail with errWouldWait rather than read more

	bigEndian bool
	sources   []source // the current section's interfaces
}

// source is an interface that packets were captured on.
type source struct {
	link           uint16
	name           string
	named          bool // by the file, and not just "any"
	ticksPerSecond uint64
	epoch          int64 // in nanoseconds
}

type packet struct {
	source *source // nil where the record was no packet
	time   int64
	data   []byte // valid until the next packet
}

var errWouldWait = errors.New("the next packet has not arrived")

// peek returns the next n bytes, or io.EOF if there are none at all.
func (f *file) peek(n int) ([]byte, error) {
	if n > len(f.in.Data) {
		if f.noWaiting {
			return nil, errWouldWait
		}
		if err := f.in.Need(n); err != nil {
			return nil, err
		}
	}
	return f.in.Data[:n], nil
}

// take moves past n bytes that have been peeked.
func (f *file) take(n int) { f.in.Data, f.offset = f.in.Data[n:], f.offset+int64(n) }

func (f *file) uint16(data []byte) uint16 {
	if f.bigEndian {
		return be.Uint16(data)
	}
	return le.Uint16(data)
}

func (f *file) uint32(data []byte) uint32 {
	if f.bigEndian {
		return be.Uint32(data)
	}
	return le.Uint32(data)
}

// damage reports a fault in the record that comes next, unless the file was cut off and padded with zeros.
func (f *file) damage(text string, args ...any) error {
	if f.noWaiting {
		return errWouldWait
	}
	if f.in.OnlyZerosLeft() {
		return io.ErrUnexpectedEOF
	}
	return fmt.Errorf("byte %d: %s", f.offset, fmt.Sprintf(text, args...))
}
