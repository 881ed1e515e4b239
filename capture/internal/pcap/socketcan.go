package pcap

import (
	"fmt"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
)

// The link types that carry SocketCAN frames. Linux's "cooked" ones put a header first.
const (
	linkCooked, cookedHeader   = 113, 16
	linkCooked2, cooked2Header = 276, 20
	linkSocketCAN              = 227
)

// A frame is its ID and flags, its length, FD flags, two spare bytes and the payload (linux/can.h).
const (
	frameHeader = 8
	classicSize = frameHeader + can.MaxClassicLen
	fdSize      = frameHeader + can.MaxLen

	extendedFlag, remoteFlag, errorFlag = 1 << 31, 1 << 30, 1 << 29
	brsFlag, esiFlag, fdFlag            = 1, 2, 4
	xlFlag                              = 0x80 // where the others have their length
	errorClasses                        = 0x3FF
)

// frameKind is a protocol number from linux/if_ether.h.
type frameKind uint16

const (
	notCAN  frameKind = 0
	classic frameKind = 0x0C
	fd      frameKind = 0x0D
	xl      frameKind = 0x0E
)

type rawFrame struct {
	data      []byte
	kind      frameKind
	bigEndian bool
	index     uint32 // the kernel's number for the interface, where the packet has it
}

func (f *file) unwrap(p *packet) rawFrame {
	raw := rawFrame{bigEndian: f.bigEndian}
	switch link := p.source.link; {
	case link == linkSocketCAN:
		return rawFrame{data: p.data, kind: kindOf(p.data), bigEndian: true}
	case link == linkCooked && len(p.data) >= cookedHeader:
		raw.data, raw.kind = p.data[cookedHeader:], frameKind(be.Uint16(p.data[14:]))
	case link == linkCooked2 && len(p.data) >= cooked2Header:
		raw.data, raw.kind, raw.index = p.data[cooked2Header:], frameKind(be.Uint16(p.data)), be.Uint32(p.data[4:])
	}
	if raw.kind < classic || raw.kind > xl {
		raw.kind = notCAN
	}
	return raw
}

// kindOf tells a bare frame's kind. Older writers set no FD flag, and leave junk around its place.
func kindOf(data []byte) frameKind {
	switch {
	case len(data) < frameHeader:
		return classic
	case data[4]&xlFlag != 0:
		return xl
	case len(data) > classicSize && (len(data) == fdSize || data[4] > can.MaxClassicLen),
		le.Uint32(data[4:])>>8&^(brsFlag|esiFlag) == fdFlag:
		return fd
	}
	return classic
}

func (r *rawFrame) id(swapped bool) uint32 {
	if r.bigEndian != swapped {
		return be.Uint32(r.data)
	}
	return le.Uint32(r.data)
}

func validID(word uint32) bool {
	if word&errorFlag != 0 {
		return word&^errorFlag <= errorClasses
	}
	return word&extendedFlag != 0 || word&^remoteFlag <= can.MaxStandardID
}

func (r *rawFrame) decode(f *can.Frame, swapped bool) error {
	if len(r.data) < frameHeader {
		return fmt.Errorf("%d bytes are too few for a CAN frame", len(r.data))
	}
	word, length, payload := r.id(swapped), r.data[4], r.data[frameHeader:]
	*f = can.Frame{}
	format.SetID(f, word)
	const maxDLC = 15 // some writers put a classic frame's DLC for its length
	if length > can.MaxLen || r.kind == classic && length > maxDLC {
		return fmt.Errorf("a frame claims a payload of %d bytes", length)
	}
	f.Len = min(length, can.MaxClassicLen)
	switch {
	case word&errorFlag != 0:
		f.Flags = can.Error
	case r.kind == fd:
		format.SetFD(f, length, r.data[5]&brsFlag != 0, r.data[5]&esiFlag != 0)
	case word&remoteFlag != 0:
		f.Flags |= can.Remote
		return nil
	}
	if copy(f.Data[:f.Len], payload) < int(f.Len) {
		return fmt.Errorf("a frame claims a payload of %d bytes, but %d were captured", f.Len, len(payload))
	}
	return nil
}

func appendFrame(dst []byte, f *can.Frame) []byte {
	flag := func(when can.Flags, bit uint32) uint32 {
		if f.Is(when) {
			return bit
		}
		return 0
	}
	dst = be.AppendUint32(dst, f.ID|flag(can.Extended, extendedFlag)|flag(can.Remote, remoteFlag)|flag(can.Error, errorFlag))
	dst = append(dst, f.Len, byte(flag(can.FD, fdFlag)|flag(can.BitRateSwitch, brsFlag)|flag(can.ErrorPassive, esiFlag)), 0, 0)
	return append(dst, f.Data[:frameSize(f)-frameHeader]...)
}

func frameSize(f *can.Frame) uint32 {
	if f.Is(can.FD) {
		return fdSize
	}
	return classicSize
}
