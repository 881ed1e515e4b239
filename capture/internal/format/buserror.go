package format

import "github.com/canward/canward/can"

// Cause is what a controller saw go wrong on the bus.
type Cause uint8

// The causes of an error frame, numbered as MDF bus logging does.
const (
	UnknownError Cause = iota
	BitError
	FormError
	StuffError
	CRCError
	AckError
)

// BusError makes f the error frame that Linux reports for a cause
// (linux/can/error.h). It keeps f's time and bus.
func BusError(f *can.Frame, cause Cause) {
	const (
		protocolClass, ackClass, busErrorClass = 0x08, 0x20, 0x80
		typeByte, placeByte                    = 2, 3
		inCRCSequence, inAckSlot               = 0x08, 0x19
	)
	*f = can.Frame{Time: f.Time, Bus: f.Bus, ID: busErrorClass | protocolClass, Flags: can.Error, Len: can.MaxClassicLen}
	switch cause {
	case BitError, FormError, StuffError:
		f.Data[typeByte] = 1 << (cause - BitError)
	case CRCError:
		f.Data[placeByte] = inCRCSequence
	case AckError:
		f.ID, f.Data[placeByte] = busErrorClass|ackClass, inAckSlot
	}
}
