// Package can holds the two values that every part of canward shares: a frame
// on a CAN bus, and the class of traffic that it belongs to.
package can

import "fmt"

// Limits set by ISO 11898-1.
const (
	MaxStandardID = 1<<11 - 1
	MaxExtendedID = 1<<29 - 1
	MaxClassicLen = 8
	MaxLen        = 64
)

// Flags say what kind of frame a Frame is.
type Flags uint8

// The kinds of frame.
const (
	Extended      Flags = 1 << iota // the ID has 29 bits
	Remote                          // a request for data; Len is the length asked for
	FD                              // CAN FD
	BitRateSwitch                   // CAN FD's BRS bit
	ErrorPassive                    // CAN FD's ESI bit
	Error                           // an error frame; ID and Data are as in linux/can/error.h
)

// Frame is one classic CAN or CAN FD frame. It holds no pointers, so a copy is
// independent and == compares contents. Data past Len is always zero.
type Frame struct {
	Time  int64  // nanoseconds on the capture's clock
	ID    uint32 // without flag bits
	Flags Flags
	Len   uint8 // payload length in bytes, not the DLC code
	Bus   uint8 // index into the capture's bus names
	Label Class // what a labelled capture says of the frame; detectors never read it
	Data  [MaxLen]byte
}

// Is reports whether the frame has any of the flags.
func (f *Frame) Is(flags Flags) bool { return f.Flags&flags != 0 }

// Payload returns the bytes that the frame carries. They alias f.Data.
func (f *Frame) Payload() []byte {
	if f.Is(Remote) {
		return nil
	}
	return f.Data[:f.Len]
}

// OverheadBits returns what a classic frame with this ID takes on the wire beside
// its payload: the gap after it included, stuff bits not.
func (f *Frame) OverheadBits() int {
	if f.Is(Extended) {
		return 67
	}
	return 47
}

// WireBits returns about how many bit times the frame holds the bus, without
// stuff bits. After a bit rate switch, the payload is taken to go four times as fast.
func (f *Frame) WireBits() int {
	if f.Is(BitRateSwitch) {
		return f.OverheadBits() + 2*len(f.Payload())
	}
	return f.OverheadBits() + 8*len(f.Payload())
}

// Key returns the frame's bus and ID as one value.
func (f *Frame) Key() Key { return NewKey(f.Bus, f.ID, f.Is(Extended)) }

// Key names one message: an ID of either width on one bus. Keys sort by bus,
// then width, then ID.
type Key uint64

const (
	keyExtended = 1 << 31
	keyBusShift = 32
)

// NewKey returns the key of an ID on a bus.
func NewKey(bus uint8, id uint32, extended bool) Key {
	key := Key(bus)<<keyBusShift | Key(id&MaxExtendedID)
	if extended {
		key |= keyExtended
	}
	return key
}

// Bus returns the index of the key's bus.
func (k Key) Bus() uint8 { return uint8(k >> keyBusShift) }

// ID returns the identifier, without flag bits.
func (k Key) ID() uint32 { return uint32(k) & MaxExtendedID }

// Extended reports whether the ID has 29 bits.
func (k Key) Extended() bool { return k&keyExtended != 0 }

// Priority orders IDs of both widths as arbitration does: the lower wins the bus.
func (k Key) Priority() uint32 {
	if k.Extended() {
		return k.ID()<<1 | 1
	}
	return k.ID() << 19
}

// String returns the ID as candump writes it: three hex digits, or eight if extended.
func (k Key) String() string {
	if k.Extended() {
		return fmt.Sprintf("%08X", k.ID())
	}
	return fmt.Sprintf("%03X", k.ID())
}
