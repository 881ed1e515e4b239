package pcap

import "github.com/canward/canward/capture/internal/format"

const (
	fileHeader, recordHeader = 24, 16
	microMagic, nanoMagic    = 0xA1B2C3D4, 0xA1B23C4D
)

func readMagic(head []byte) (bigEndian bool, ticksPerSecond uint64, ok bool) {
	if len(head) < 4 {
		return false, 0, false
	}
	f := file{bigEndian: head[0] == microMagic>>24}
	switch f.uint32(head) {
	case microMagic:
		return f.bigEndian, 1e6, true
	case nanoMagic:
		return f.bigEndian, 1e9, true
	}
	return false, 0, false
}

func (f *file) readFileHeader() error {
	header, err := f.peek(fileHeader)
	if err != nil {
		return format.Within(err)
	}
	s := source{name: format.ChannelName(0)}
	f.bigEndian, s.ticksPerSecond, _ = readMagic(header)
	s.link = uint16(f.uint32(header[20:]))
	f.sources = []source{s}
	f.take(fileHeader)
	return nil
}

// nextRecord reads one record of a pcap file: seconds, their fraction, the bytes kept, the bytes sent.
func (f *file) nextRecord(p *packet) error {
	if f.sources == nil {
		return f.readFileHeader()
	}
	header, err := f.peek(recordHeader)
	if err != nil {
		return err
	}
	kept, sent := f.uint32(header[8:]), f.uint32(header[12:])
	if kept == 0 || kept > maxPacket || kept > max(sent, cooked2Header+fdSize) {
		return f.damage("a record claims %d bytes of a packet of %d", kept, sent)
	}
	record, err := f.peek(recordHeader + int(kept))
	if err != nil {
		return err
	}
	p.source, p.data = &f.sources[0], record[recordHeader:]
	p.time = int64(f.uint32(record))*1e9 + p.source.nanoseconds(uint64(f.uint32(record[4:])))
	f.take(len(record))
	return nil
}
