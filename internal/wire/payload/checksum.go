package payload

import (
	"fmt"
	"math/bits"
	"sync"
)

// Algorithm is a way to compute a checksum.
type Algorithm uint8

// The algorithms. Model files hold these numbers, so new ones go last.
const (
	Sum Algorithm = iota
	NegatedSum
	XOR
	CRC
	ReflectedCRC
	algorithms
)

// With fewer different payloads, one of the many candidates may fit by chance.
const minChecksumPayloads = 40

// Checksum is a byte or a nibble that follows from the rest of the payload. A
// nibble is computed over nibbles.
type Checksum struct {
	Field
	Algorithm  Algorithm
	Polynomial uint8 // of a CRC, without its top bit
	// Constant stands for all that is the same in every frame: the seed, the ID and a final XOR.
	Constant uint8
	Length   uint8
}

var crcTables = sync.OnceValue(func() *[256][256]uint8 {
	var tables [256][256]uint8
	for polynomial := range tables {
		// Each entry is that of its top bit plus that of the rest.
		table, ofTop := &tables[polynomial], uint8(polynomial)
		for top := 1; top < len(table); top *= 2 {
			for rest := range top {
				table[top+rest] = ofTop ^ table[rest]
			}
			ofTop = ofTop<<1 ^ uint8(polynomial)*(ofTop>>7)
		}
	}
	return &tables
})

// Expected returns the value that the checksum should have in a payload.
func (c *Checksum) Expected(data *Data) uint32 {
	switch folded := c.fold(data); c.Algorithm {
	case Sum:
		return uint32(c.Constant+folded) & c.Max()
	case NegatedSum:
		return uint32(c.Constant-folded) & c.Max()
	default:
		return uint32(c.Constant^folded) & c.Max()
	}
}

// Matches reports whether a payload's checksum is right.
func (c *Checksum) Matches(data *Data) bool { return c.Get(data) == c.Expected(data) }

// Fix makes a payload's checksum right.
func (c *Checksum) Fix(data *Data) { c.Set(data, c.Expected(data)) }

// fold reduces everything but the checksum itself to one byte.
func (c *Checksum) fold(data *Data) (folded uint8) {
	if c.Algorithm >= CRC {
		return c.crc(data)
	}
	const lowNibbles, lowBytes = 0x0F0F0F0F0F0F0F0F, 0x00FF00FF00FF00FF
	for index := range (c.Length + 7) / 8 {
		word := Word(data, index)
		if index == c.Word {
			word &^= c.Mask()
		}
		if c.Algorithm == XOR {
			for shift := uint8(32); shift >= c.Width; shift /= 2 {
				word ^= word >> shift
			}
			folded ^= uint8(word)
			continue
		}
		if c.Width == 4 {
			word = word&lowNibbles + word>>4&lowNibbles
		}
		folded += uint8((word&lowBytes + word>>8&lowBytes) * 0x0001000100010001 >> 48)
	}
	return folded
}

func (c *Checksum) ownByte() int { return int(c.Word*8 + c.Shift/8) }

func (c *Checksum) crc(data *Data) (crc uint8) {
	table, own := &crcTables()[c.Polynomial], c.ownByte()
	for i, value := range data[:c.Length] {
		if c.Algorithm == ReflectedCRC {
			value = bits.Reverse8(value)
		}
		if i != own {
			crc = table[crc^value]
		}
	}
	if c.Algorithm == ReflectedCRC {
		return bits.Reverse8(crc)
	}
	return crc
}

// Holds reports whether all but one payload in two hundred match.
func (c *Checksum) Holds(series Series) bool {
	misses := 0
	for _, data := range series {
		if data != nil && !c.Matches(data) {
			if misses++; misses*200 > len(series) {
				return false
			}
		}
	}
	return true
}

// Valid reports whether the checksum lies inside a payload.
func (c *Checksum) Valid() bool {
	return c.Field.Valid() && (c.Width == 4 || c.Width == 8) && c.Algorithm < algorithms && c.Length <= 8*MaxWords
}

// Method names the algorithm.
func (c *Checksum) Method() string {
	switch c.Algorithm {
	case CRC:
		return fmt.Sprintf("CRC-8, polynomial %02X", c.Polynomial)
	case ReflectedCRC:
		return fmt.Sprintf("reflected CRC-8, polynomial %02X", c.Polynomial)
	default:
		return [...]string{"sum", "negated sum", "XOR"}[c.Algorithm]
	}
}

// FindChecksum returns the checksum of payloads of one length, or nil.
func FindChecksum(series Series, length int) *Checksum {
	distinct := series.distinct(150)
	if len(distinct) < minChecksumPayloads || length < 2 {
		return nil
	}
	changed := distinct.Changed()
	for _, field := range checksumPlaces(distinct, length) {
		if field.Mask()&^changed[field.Word] != 0 {
			continue
		}
		for candidate := range checksumCandidates(field, length, distinct[0], distinct[len(distinct)/2]) {
			if candidate.fits(distinct) && candidate.Holds(series) {
				found := candidate
				return &found
			}
		}
	}
	return nil
}

// checksumPlaces lists bytes, then nibbles, likeliest first. In a sum or an XOR
// any byte follows from the others; the checksum is the one that moves whenever they do.
func checksumPlaces(distinct Series, length int) (places []Field) {
	for _, width := range []int{8, 4} {
		for bit := length*8 - width; bit >= 0; bit -= width {
			field := Field{Word: uint8(bit / 64), Shift: uint8(bit % 64), Width: uint8(width)}
			var steps [256]int
			commonest := 0
			for before, after := range distinct.Steps {
				step := (field.Get(after) - field.Get(before)) & field.Max()
				steps[step]++
				commonest = max(commonest, steps[step])
			}
			if moves, counts := steps[0]*4 < len(distinct), commonest*10 > len(distinct)*9; moves && !counts {
				places = append(places, field)
			}
		}
	}
	return places
}

// checksumCandidates leaves out the CRCs that two payloads rule out.
func checksumCandidates(field Field, length int, a, b *Data) func(func(Checksum) bool) {
	return func(yield func(Checksum) bool) {
		for algorithm := range algorithms {
			c := Checksum{Field: field, Algorithm: algorithm, Length: uint8(length)}
			polynomials := []uint8{1}
			if algorithm >= CRC {
				if field.Width != 8 {
					return
				}
				polynomials = c.polynomialsFitting(a, b)
			}
			for _, c.Polynomial = range polynomials {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// polynomialsFitting uses that a CRC is linear: that of two payloads' difference is the difference of theirs.
// One CRC must wait for each byte's lookup, so all are taken side by side.
func (c *Checksum) polynomialsFitting(a, b *Data) (polynomials []uint8) {
	var crcs [128]uint8 // of the odd polynomials
	tables, want := crcTables(), uint8(0)
	for i := range int(c.Length) {
		diff := a[i] ^ b[i]
		if c.Algorithm == ReflectedCRC {
			diff = bits.Reverse8(diff)
		}
		if i == c.ownByte() {
			want = diff
			continue
		}
		for half := range crcs {
			crcs[half] = tables[2*half+1][crcs[half]^diff]
		}
	}
	for half, crc := range crcs {
		if crc == want {
			polynomials = append(polynomials, uint8(2*half+1))
		}
	}
	return polynomials
}

// fits takes the constant from one payload and tries it on the others.
func (c *Checksum) fits(distinct Series) bool {
	sample := distinct[len(distinct)/2]
	switch have, folded := uint8(c.Get(sample)), c.fold(sample); c.Algorithm {
	case Sum:
		c.Constant = have - folded
	case NegatedSum:
		c.Constant = have + folded
	default:
		c.Constant = have ^ folded
	}
	return c.Holds(distinct)
}

func (s Series) distinct(most int) (distinct Series) {
	seen := map[Data]bool{}
	for _, data := range s {
		if data != nil && !seen[*data] {
			seen[*data] = true
			if distinct = append(distinct, data); len(distinct) == most {
				break
			}
		}
	}
	return distinct
}
