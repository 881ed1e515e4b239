package pcap

import (
	"math"
	"math/bits"
	"strings"
	"unicode"

	"github.com/canward/canward/capture/internal/format"
)

// A pcapng block is its type, its size, a body and its size again.
const (
	sectionBlock   = 0x0A0D0D0A
	interfaceBlock = 1
	oldPacketBlock = 2
	simpleBlock    = 3
	packetBlock    = 6

	byteOrderMagic = 0x1A2B3C4D
	minBlock       = 12
	maxBlock       = 16 << 20
	packetFields   = 20 // interface, time in two halves, the bytes kept, the bytes sent
	maxInterfaces  = 4096

	nameOption, resolutionOption, epochOption = 2, 9, 14
)

// nextBlock reads one block of a pcapng file.
func (f *file) nextBlock(p *packet) error {
	header, err := f.peek(minBlock)
	if err != nil {
		return err
	}
	kind := f.uint32(header)
	if kind == sectionBlock {
		if f.bigEndian = be.Uint32(header[8:]) == byteOrderMagic; f.uint32(header[8:]) != byteOrderMagic {
			return f.damage("a section has no byte-order mark")
		}
		f.sources = nil
	}
	size := f.uint32(header[4:])
	needed := kind == interfaceBlock || kind == packetBlock || kind == oldPacketBlock
	switch {
	case size < minBlock || size%4 != 0 || size > maxBlock || needed && size > bufferSize:
		return f.damage("a block claims %d bytes", size)
	case kind == simpleBlock:
		return f.damage("a packet was stored without its time")
	case size > bufferSize:
		return f.skip(int(size))
	}
	block, err := f.peek(int(size))
	if err != nil {
		return err
	}
	if again := f.uint32(block[size-4:]); again != size {
		return f.damage("a block claims %d bytes at its start and %d at its end", size, again)
	}
	switch body := block[8 : size-4]; {
	case kind == interfaceBlock:
		err = f.readInterface(body)
	case needed:
		err = f.readPacket(p, kind, body)
	}
	if err == nil {
		f.take(len(block))
	}
	return err
}

func (f *file) skip(n int) error {
	if f.noWaiting {
		return errWouldWait
	}
	f.offset += int64(n)
	return f.in.Skip(n)
}

func (f *file) readPacket(p *packet, kind uint32, body []byte) error {
	if len(body) < packetFields || uint64(f.uint32(body[12:])) > uint64(len(body)-packetFields) {
		return f.damage("a packet claims more bytes than its block has")
	}
	index := f.uint32(body)
	if kind == oldPacketBlock {
		index = uint32(f.uint16(body))
	}
	if index >= uint32(len(f.sources)) {
		return f.damage("a packet is from interface %d, which is not described", index)
	}
	p.source, p.data = &f.sources[index], body[packetFields:][:f.uint32(body[12:])]
	p.time = p.source.epoch + p.source.nanoseconds(uint64(f.uint32(body[4:]))<<32|uint64(f.uint32(body[8:])))
	return nil
}

func (f *file) readInterface(body []byte) error {
	if len(body) < 8 || len(f.sources) == maxInterfaces {
		return f.damage("an interface's block is too short, or there are over %d", maxInterfaces)
	}
	s := source{link: f.uint16(body), name: format.ChannelName(len(f.sources)), ticksPerSecond: 1e6}
	for options := body[8:]; len(options) >= 4; {
		code, size := f.uint16(options), int(f.uint16(options[2:]))
		if options = options[4:]; size > len(options) {
			return f.damage("an interface's option claims %d bytes", size)
		}
		f.applyOption(&s, code, options[:size])
		options = options[padded(size):]
	}
	if s.ticksPerSecond == 0 {
		return f.damage("an interface's clock is too fine to be true")
	}
	f.sources = append(f.sources, s)
	return nil
}

func padded(size int) int { return (size + 3) &^ 3 }

func (f *file) applyOption(s *source, code uint16, value []byte) {
	switch {
	case code == nameOption:
		if name := busName(value); name != "" && name != "any" {
			s.name, s.named = name, true
		}
	case code == resolutionOption && len(value) == 1:
		const powerOfTwo = 0x80
		if s.ticksPerSecond = 1 << (value[0] - powerOfTwo); value[0] < 20 {
			s.ticksPerSecond = uint64(math.Pow10(int(value[0])))
		}
	case code == epochOption && len(value) == 8:
		if s.epoch = int64(le.Uint64(value)) * 1e9; f.bigEndian {
			s.epoch = int64(be.Uint64(value)) * 1e9
		}
	}
}

// busName makes an interface's name one word, as the text formats need it.
func busName(value []byte) string {
	const maxName = 64
	words := strings.FieldsFunc(strings.ToValidUTF8(string(value[:min(len(value), maxName)]), " "), func(r rune) bool {
		return r == ' ' || r == ',' || !unicode.IsPrint(r)
	})
	return strings.Join(words, "_")
}

func (s *source) nanoseconds(ticks uint64) int64 {
	switch s.ticksPerSecond {
	case 1e9:
		return int64(ticks)
	case 1e6:
		return int64(ticks) * 1000
	}
	high, low := bits.Mul64(ticks, 1e9)
	nanoseconds, _ := bits.Div64(high%s.ticksPerSecond, low, s.ticksPerSecond)
	return int64(nanoseconds)
}
