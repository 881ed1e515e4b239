package payload

import (
	"hash/crc32"
	"math/bits"
	"sync"
)

// mostTrailing is the longest data ID, in bytes.
const mostTrailing = 2

// crcTable returns the table of a polynomial whose top bit is its type's.
func crcTable[T uint8 | uint16](polynomial T) (table [256]T) {
	// Each entry is that of its top bit plus that of the rest.
	for top, ofTop := 1, polynomial; top < len(table); top *= 2 {
		for rest := range top {
			table[top+rest] = ofTop ^ table[rest]
		}
		if overflows := ofTop > ^T(0)/2; overflows {
			ofTop = ofTop<<1 ^ polynomial
		} else {
			ofTop <<= 1
		}
	}
	return table
}

var (
	crc8Tables = sync.OnceValue(func() *[256][256]uint8 {
		var tables [256][256]uint8
		for polynomial := range tables {
			tables[polynomial] = crcTable(uint8(polynomial))
		}
		return &tables
	})
	crc16Table = crcTable[uint16](0x1021)
	crc32Table = crc32.MakeTable(bits.Reverse32(0xF4ACFB13))
)

// crc returns the remainder of the covered bytes, from a seed of zero and with a data ID of zero.
func (c *Checksum) crc(data *Data) uint32 {
	own := c.ownByte()
	after := min(own+c.Width/8, c.Length)
	crc := c.update(c.update(0, data[c.Start:max(own, c.Start)]), data[after:c.Length])
	return c.update(crc, make([]byte, mostTrailing)[:c.Trailing])
}

func (c *Checksum) update(crc uint32, data []byte) uint32 {
	if len(data) == 0 {
		return crc
	}
	switch table := &crc8Tables()[c.Polynomial]; c.Algorithm {
	case CRC:
		for _, value := range data {
			crc = uint32(table[uint8(crc)^value])
		}
	case ReflectedCRC:
		for _, value := range data {
			crc = uint32(bits.Reverse8(table[bits.Reverse8(uint8(crc)^value)]))
		}
	case CRC16:
		for _, value := range data {
			crc = crc<<8 ^ uint32(crc16Table[uint8(crc>>8)^value])
		}
	default:
		for _, value := range data {
			crc = crc>>8 ^ crc32Table[uint8(crc)^value]
		}
	}
	return crc
}

func (c *Checksum) ownByte() uint8 { return c.Word*8 + uint8(bits.TrailingZeros64(c.Mask())/8) }

// crcs yields the CRCs in a field that two payloads allow, those over the whole payload first. A CRC is linear, so
// that of their difference is the difference of theirs, whatever the seed and the data ID.
func crcs(field Field, length uint8, a, b *Data) func(func(Checksum) bool) {
	var diff Data
	for i := range length {
		diff[i] = a[i] ^ b[i]
	}
	return func(yield func(Checksum) bool) {
		c := Checksum{Field: field}
		for _, span := range spansAround(c.ownByte(), length) {
			for c.Trailing = range mostTrailing + 1 {
				c.Start, c.Length = span[0], span[1]
				for c.Algorithm, c.Polynomial = range generators(field.Width) {
					if c.Matches(&diff) && !yield(c) {
						return
					}
				}
			}
		}
	}
}

// spansAround lists the bytes that a CRC may cover: all, or in a classic frame a group of signals that it leads or ends.
func spansAround(own, length uint8) [][2]uint8 {
	spans := [][2]uint8{{0, length}}
	if length > 8 {
		return spans
	}
	if own >= 2 && own+1 < length {
		spans = append(spans, [2]uint8{0, own})
	}
	for end := length; end > own+2; end-- {
		if own > 0 || end < length {
			spans = append(spans, [2]uint8{own, end})
		}
	}
	return spans
}

func generators(width uint8) func(func(Algorithm, uint8) bool) {
	return func(yield func(Algorithm, uint8) bool) {
		switch width {
		case 8: // the polynomial 1 is an XOR, which any copy of a byte fits
			for polynomial := 3; polynomial < 256 && yield(CRC, uint8(polynomial)) && yield(ReflectedCRC, uint8(polynomial)); {
				polynomial += 2
			}
		case 16:
			yield(CRC16, 0)
		case 32:
			yield(CRC32, 0)
		}
	}
}
