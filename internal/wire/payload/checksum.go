package payload

import (
	"fmt"
	"math/bits"
)

// Algorithm is a way to compute a checksum.
type Algorithm uint8

// The algorithms. Model files hold these numbers, so new ones go last.
const (
	Sum Algorithm = iota // of bytes or, for a nibble, of nibbles
	NegatedSum
	XOR
	CRC // of 8 bits
	ReflectedCRC
	CRC16       // CCITT's, as in AUTOSAR's E2E profile 5
	CRC32       // that of profile 4
	WeightedSum // of some bytes or fields of one word
	XBRSum      // J1939's sums of bytes, folded into four bits or three
	TSC1Sum
	algorithms
)

// Checksum is a field that follows from the rest of the payload.
type Checksum struct {
	Field
	Algorithm Algorithm
	// Constant stands for all that is the same in every frame: the seed, the ID and a final XOR.
	Constant uint32
	Length   uint8 // where the bytes that it covers end

	// Of a CRC:
	Polynomial uint8 // if it has 8 bits; without the top one
	Start      uint8 // the first byte that it covers
	Trailing   uint8 // bytes of a data ID that follow the payload, and are not sent
	// Salts, if there are any, are what the data ID that Counter chooses adds.
	Salts   []uint8
	Counter Field

	// Of a WeightedSum, by the bits of its word:
	Weights [8]uint64 // those whose weights have each power of two
	Unsure  uint64    // those whose weights training did not settle
}

// Expected returns the value that the checksum should have in a payload.
func (c *Checksum) Expected(data *Data) (value uint32) {
	switch c.Algorithm {
	case Sum:
		value = c.Constant + c.sum(data, c.Width == 4)
	case NegatedSum:
		value = c.Constant - c.sum(data, c.Width == 4)
	case XOR:
		value = c.Constant ^ c.xor(data)
	case WeightedSum:
		word := Word(data, c.Word)
		for power := len(c.Weights) - 1; power >= 0; power-- {
			value = 2*value + uint32(bits.OnesCount64(word&c.Weights[power]))
		}
		value += c.Constant
	case XBRSum:
		sum := c.Constant + c.sum(data, false)
		value = sum>>4 + sum
	case TSC1Sum:
		sum := c.Constant + c.sum(data, false)
		value = sum>>6&3 + sum>>3 + sum
	default:
		if value = c.Constant ^ c.crc(data); c.Salts != nil {
			value ^= uint32(c.Salts[c.Counter.Get(data)])
		}
	}
	return value & c.Max()
}

// Matches reports whether a payload's checksum is right.
func (c *Checksum) Matches(data *Data) bool { return c.Get(data) == c.Expected(data) }

// Fix makes a payload's checksum right.
func (c *Checksum) Fix(data *Data) { c.Set(data, c.Expected(data)) }

// covered returns one word of a payload without the checksum.
func (c *Checksum) covered(data *Data, index uint8) uint64 {
	if index == c.Word {
		return Word(data, index) &^ c.Mask()
	}
	return Word(data, index)
}

func (c *Checksum) sum(data *Data, nibbles bool) (sum uint32) {
	const lowNibbles, lowBytes = 0x0F0F0F0F0F0F0F0F, 0x00FF00FF00FF00FF
	for index := range (c.Length + 7) / 8 {
		word := c.covered(data, index)
		if nibbles {
			word = word&lowNibbles + word>>4&lowNibbles
		}
		sum += uint32((word&lowBytes + word>>8&lowBytes) * 0x0001000100010001 >> 48)
	}
	return sum
}

func (c *Checksum) xor(data *Data) uint32 {
	var word uint64
	for index := range (c.Length + 7) / 8 {
		word ^= c.covered(data, index)
	}
	for shift := uint8(32); shift >= c.Width; shift /= 2 {
		word ^= word >> shift
	}
	return uint32(word)
}

// A logger may garble one payload in this many.
const missEvery = 200

// Holds reports whether all but one payload in two hundred match.
func (c *Checksum) Holds(series Series) bool {
	misses := 0
	for _, data := range series {
		if data != nil && !c.Matches(data) {
			if misses++; misses*missEvery > len(series) {
				return false
			}
		}
	}
	return true
}

// Valid reports whether the checksum lies inside a payload, and its tables fit it.
func (c *Checksum) Valid() bool {
	salted := c.Salts == nil || c.Counter.Valid() && len(c.Salts) == 1<<c.Counter.Width
	return c.inside() && c.Width <= 32 && c.Algorithm < algorithms && c.Length <= 8*MaxWords && c.Start <= c.Length && c.Trailing <= mostTrailing && salted
}

// Method names the algorithm.
func (c *Checksum) Method() string {
	method := [...]string{"sum", "negated sum", "XOR", "CRC-8", "reflected CRC-8", "CRC-16", "CRC-32", "sum of fields", "J1939 sum", "J1939 sum"}[c.Algorithm]
	if c.Algorithm == CRC || c.Algorithm == ReflectedCRC {
		method += fmt.Sprintf(", polynomial %02X", c.Polynomial)
	}
	if c.Salts != nil {
		return method + ", with a data ID for each count"
	}
	return method
}
