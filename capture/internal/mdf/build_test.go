package mdf

import (
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/format/formattest"
)

func pack(values ...any) []byte { return formattest.Pack(le, values...) }

// style is a way to write a file. Descriptions come first and data last, as a logger has it.
type style struct {
	unsorted     bool // one data group for all kinds of frame
	unfinalised  bool
	apart        bool // payloads are in variable records
	staleOffsets bool
	blockSize    int // of the blocks in a list; 0 for a single block
	packed       bool
	transposed   bool
}

type builder struct {
	style
	file []byte
}

func (b *builder) add(kind string, links []int64, fields ...any) int64 {
	b.file = append(b.file, make([]byte, -len(b.file)&7)...)
	at, body := len(b.file), pack(fields...)
	b.file = append(b.file, pack([]byte("##"+kind), uint32(0), int64(blockHeader+8*len(links)+len(body)), int64(len(links)), links, body)...)
	return int64(at)
}

func (b *builder) setLink(block int64, link int, to int64) {
	le.PutUint64(b.file[int(block)+blockHeader+8*link:], uint64(to))
}

func (b *builder) channel(name string, links [8]int64, kind, dataType uint8, firstBit, bits uint32) int64 {
	links[2] = b.add("TX", nil, []byte(name+"\x00"))
	return b.add("CN", links[:], kind, kind/masterChannel, dataType, uint8(firstBit%8), firstBit/8, bits, [60]byte{})
}

func (b *builder) conversion(kind uint8, parameters ...float64) int64 {
	return b.add("CC", make([]int64, 4), kind, [5]byte{}, uint16(len(parameters)), [16]byte{}, parameters)
}

// A record is 48 bits of microseconds, a big-endian ID, the channel, the flags and the DLC, then the payload or its offset.
func (b *builder) recordSize() int {
	if b.apart {
		return 12 + 8
	}
	return 12 + can.MaxLen
}

// channelGroup also returns the channel that holds the payloads.
func (b *builder) channelGroup(name string, id, count int, next int64) (group, dataBytes int64) {
	if b.apart {
		dataBytes = b.channel(name+".DataBytes", [8]int64{}, variableChannel, 10, 96, 64)
	} else {
		dataBytes = b.channel(name+".DataBytes", [8]int64{}, 0, 10, 96, 512)
	}
	var lengths []float64
	for dlc := range uint8(16) {
		lengths = append(lengths, float64(dlc), float64(format.LengthOf(dlc, true)))
	}
	last := b.channel("DataLength", [8]int64{0: dataBytes, 4: b.conversion(table, lengths...)}, 0, unsignedLittle, 92, 4)
	last = b.channel(name+".ID", [8]int64{last}, 0, unsignedBig, 48, 29)
	last = b.channel(name+".BusChannel", [8]int64{last}, 0, unsignedLittle, 80, 8)
	for i, flag := range []string{"IDE", "EDL", "BRS", "ESI"} {
		last = b.channel(name+"."+flag, [8]int64{last}, 0, unsignedLittle, 88+uint32(i), 1)
	}
	last = b.channel(name, [8]int64{1: last}, 0, 10, 48, 112)
	last = b.channel("t", [8]int64{0: last, 4: b.conversion(linear, 0, 1e-6)}, masterChannel, unsignedLittle, 0, 48)
	if b.unfinalised {
		count = 0
	}
	return b.add("CG", []int64{next, last, 0, 0, 0, 0}, int64(id), int64(count), uint64(0), int64(b.recordSize())), dataBytes
}

func (b *builder) record(f *can.Frame, payloadOffset int) []byte {
	flags := format.DLCOf(f.Len) << 4
	for i, flag := range []can.Flags{can.Extended, can.FD, can.BitRateSwitch, can.ErrorPassive} {
		flags |= formattest.Bit(f, flag, uint8(1)<<i)
	}
	record := pack((f.Time - formattest.Start) / 1000)[:6]
	record = append(record, byte(f.ID>>24), byte(f.ID>>16), byte(f.ID>>8), byte(f.ID), f.Bus+1, flags)
	if b.staleOffsets {
		payloadOffset = 0
	}
	if b.apart {
		return le.AppendUint64(record, uint64(payloadOffset))
	}
	return append(record, f.Data[:]...)
}

func (b *builder) dataBlock(kind string, data []byte) int64 {
	if !b.packed {
		return b.add(kind, nil, data)
	}
	method, rowSize, stored := uint8(0), b.recordSize(), slices.Clone(data)
	if b.transposed {
		method = 1
		for i, rows := 0, len(data)/rowSize; i < rows*rowSize; i++ {
			stored[i%rowSize*rows+i/rowSize] = data[i]
		}
	}
	stored = formattest.Deflate(stored)
	return b.add("DZ", nil, []byte(kind), method, uint8(0), uint32(rowSize), int64(len(data)), int64(len(stored)), stored)
}

func (b *builder) data(kind string, data []byte) int64 {
	if b.blockSize == 0 {
		return b.dataBlock(kind, data)
	}
	const perList = 3
	first := b.add("HL", []int64{0}, uint64(0))
	previous := first
	for listed := range slices.Chunk(data, perList*b.blockSize) {
		list := b.add("DL", make([]int64, 1+perList), uint64(0))
		b.setLink(previous, 0, list)
		for i, piece := range slices.Collect(slices.Chunk(listed, b.blockSize)) {
			b.setLink(list, 1+i, b.dataBlock(kind, piece))
		}
		previous = list
	}
	return first
}

func kindOf(f *can.Frame) int {
	return int(formattest.Bit(f, can.Remote, uint8(1)) + formattest.Bit(f, can.Error, uint8(2)))
}

var kindNames = []string{"CAN_DataFrame", "CAN_RemoteFrame", "CAN_ErrorFrame"}

const payloadRecordID, foreignRecordID = 300, 9

// build writes the frames in the order given.
func (s style) build(frames []can.Frame) []byte {
	b := &builder{style: s, file: pack([]byte("MDF     4.11    "), [48]byte{})}
	if s.unfinalised {
		copy(b.file, unfinalisedMagic)
		if b.file[60] = staleLastLength; s.staleOffsets {
			b.file[60] |= staleOffsets
		}
	}
	header := b.add("HD", make([]int64, 6), int64(formattest.Start), [24]byte{})
	var counts [3]int
	for i := range frames {
		counts[kindOf(&frames[i])]++
	}
	if s.unsorted {
		b.addUnsorted(header, frames, counts)
	} else {
		b.addSorted(header, frames, counts)
	}
	return b.file
}

func appendPayload(dst []byte, f *can.Frame) []byte {
	return append(le.AppendUint32(dst, uint32(f.Len)), f.Payload()...)
}

func (b *builder) addSorted(header int64, frames []can.Frame, counts [3]int) {
	var records [3][]byte
	var payloads []byte
	for i := range frames {
		kind := kindOf(&frames[i])
		if records[kind] = append(records[kind], b.record(&frames[i], len(payloads))...); kind == 0 {
			payloads = appendPayload(payloads, &frames[i])
		}
	}
	var groups, dataBytes [4]int64
	for kind := 2; kind >= 0; kind-- {
		var channels int64
		channels, dataBytes[kind] = b.channelGroup(kindNames[kind], 0, counts[kind], 0)
		groups[kind] = b.add("DG", []int64{groups[kind+1], channels, 0, 0}, uint64(0))
	}
	b.setLink(header, 0, groups[0])
	for kind := 2; kind >= 0; kind-- {
		b.setLink(groups[kind], 2, b.data("DT", records[kind]))
	}
	if b.apart {
		b.setLink(dataBytes[0], 5, b.data("SD", payloads))
	}
}

func (b *builder) addUnsorted(header int64, frames []can.Frame, counts [3]int) {
	payloadGroup := b.add("CG", make([]int64, 6), int64(payloadRecordID), uint64(0), uint64(1), uint64(0))
	first := b.add("CG", []int64{payloadGroup, 0, 0, 0, 0, 0}, int64(foreignRecordID), uint64(0), uint64(0), uint64(3000))
	for kind, name := range kindNames {
		var dataBytes int64
		first, dataBytes = b.channelGroup(name, kind+1, counts[kind], first)
		b.setLink(dataBytes, 5, payloadGroup)
	}
	group := b.add("DG", []int64{0, first, 0, 0}, uint64(2))
	b.setLink(header, 0, group)

	var records []byte
	offset := 0
	for i := range frames {
		f := &frames[i]
		if i%500 == 499 {
			records = append(records, pack(uint16(foreignRecordID), make([]byte, 3000))...)
		}
		if records = append(le.AppendUint16(records, uint16(kindOf(f)+1)), b.record(f, offset)...); b.apart && kindOf(f) == 0 {
			records, offset = appendPayload(le.AppendUint16(records, payloadRecordID), f), offset+lengthSize+int(f.Len)
		}
	}
	data := b.data("DT", records)
	if b.setLink(group, 2, data); b.unfinalised && b.blockSize == 0 {
		le.PutUint64(b.file[data+8:], blockHeader)
	}
}
