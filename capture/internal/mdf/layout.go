package mdf

import (
	"math"
	"strings"

	"github.com/canward/canward/can"
)

type frameKind uint8

const (
	noFrame frameKind = iota
	dataFrame
	remoteFrame
	errorFrame
)

var frameKinds = map[string]frameKind{"CAN_DataFrame": dataFrame, "CAN_RemoteFrame": remoteFrame, "CAN_ErrorFrame": errorFrame}

const (
	maxFrameRecord = 2048
	maxNesting     = 4
)

// layout describes the records of one channel group.
type layout struct {
	at            int64
	recordID      uint64
	count         uint64 // of records, once the file is finalised
	size          int    // of a record, less its ID
	variable      bool   // each record is a length and that many bytes: another group's payloads
	framePayloads bool   // and that other group holds frames

	kind  frameKind
	start int64 // the time that records count from
	time  clock

	bus, id, extended, dlc, length, fd, brs, esi, cause field

	plain                  bool // data frames with a length, and room for a classic payload in the record
	hasPayload             bool
	payloadAt, payloadSize int       // in the record
	payloadOffset          field     // present if the payloads are kept elsewhere:
	payloadLink            int64     // in data blocks, or in a variable channel group
	payloads               *payloads // opened by the first frame that needs it
}

func (l *layout) holdsFrames() bool { return l.kind != noFrame }

func (f *file) readLayout(b block, start int64) *layout {
	const variableFlag = 1
	fields := f.fields(b, 32)
	size := uint64(le.Uint32(fields[24:])) + uint64(le.Uint32(fields[28:]))
	l := &layout{
		at: b.at, recordID: le.Uint64(fields), count: le.Uint64(fields[8:]), size: int(min(size, math.MaxInt32)),
		variable: le.Uint16(fields[16:])&variableFlag != 0, start: start,
	}
	if l.variable {
		return l
	}
	master := f.readChannels(l, f.link(b, 1), noFrame, 0)
	switch {
	case !l.holdsFrames():
	case l.size > maxFrameRecord:
		f.fail(b.at, "a CAN frame's record claims %d bytes", size)
	case master.at == 0:
		f.fail(b.at, "CAN frames have no time channel of their own")
	case l.kind != errorFrame && !l.id.present:
		f.fail(b.at, "CAN frames have no ID channel")
	case l.kind == dataFrame && (!l.hasPayload || !l.length.present && !l.dlc.present):
		f.fail(b.at, "CAN frames have no DataBytes channel, or neither DataLength nor DLC")
	default:
		l.time = f.readClock(master, l.size)
		l.plain = l.kind == dataFrame && l.length.present && !l.payloadOffset.present && l.payloadSize >= can.MaxClassicLen
	}
	return l
}

// readChannels finds a frame's members, and returns the time channel. A member
// is named as in "CAN_DataFrame.ID", or is just "ID" inside a frame's structure.
func (f *file) readChannels(l *layout, first int64, inside frameKind, depth int) (master block) {
	for b := range f.chain(first, "CN") {
		if fields := f.fields(b, 2); fields[0] == masterChannel && fields[1] == timeSync {
			master = b
			continue
		}
		parts := strings.Split(f.name(f.link(b, 2)), ".")
		kind, member := inside, parts[len(parts)-1]
		if len(parts) > 1 {
			kind = frameKinds[parts[len(parts)-2]]
		}
		if kind != noFrame && (l.kind == noFrame || l.kind == kind) {
			l.kind = kind
			f.readMember(l, b, member)
		}
		if inner := f.block(f.link(b, 1), "CN", "CA", "DS", "CL", "CV", "CU"); inner.kind == "CN" && depth < maxNesting {
			f.readChannels(l, inner.at, frameKinds[member], depth+1)
		}
	}
	return master
}

func (f *file) readMember(l *layout, b block, name string) {
	members := map[string]*field{
		"BusChannel": &l.bus, "ID": &l.id, "IDE": &l.extended, "DLC": &l.dlc, "DataLength": &l.length,
		"EDL": &l.fd, "FDF": &l.fd, "BRS": &l.brs, "ESI": &l.esi, "ErrorType": &l.cause,
	}
	if member := members[name]; member != nil {
		*member = f.readField(b, l.size)
	} else if name == "DataBytes" && l.kind == dataFrame {
		f.readPayloadChannel(l, b)
	}
}

func (f *file) readPayloadChannel(l *layout, b block) {
	c := f.readChannel(b)
	l.hasPayload = true
	if c.kind == variableChannel {
		c.dataType = unsignedLittle // whatever it says, that is about the payload
		l.payloadOffset = f.bitsOf(c, l.size)
		f.starts = append(f.starts, f.link(b, 5))
		l.payloadLink = f.link(b, 5)
		return
	}
	size := uint64(c.bits / 8)
	if array := f.block(f.link(b, 1), "CN", "CA"); array.kind == "CA" {
		size *= min(le.Uint64(f.fields(array, 24)[16:]), can.MaxLen)
	}
	if uint64(c.byteOffset)+size > uint64(l.size) {
		f.fail(b.at, "DataBytes lies outside its record")
		return
	}
	l.payloadAt, l.payloadSize = int(c.byteOffset), int(size)
}
