// Package payload works out what the bits of one message mean, from its
// payloads alone: counters, a checksum, a multiplexer, signals and flags.
package payload

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strings"

	"github.com/canward/canward/can"
)

// Data is a frame's payload, padded with zeros.
type Data = [can.MaxLen]byte

// MaxWords is how many 8-byte words the longest payload has.
const MaxWords = can.MaxLen / 8

// Word returns eight bytes of a payload, the first in the lowest bits.
func Word(data *Data, index uint8) uint64 {
	return binary.LittleEndian.Uint64(data[index%MaxWords*8:])
}

// SetWord is the inverse of Word.
func SetWord(data *Data, index uint8, word uint64) {
	binary.LittleEndian.PutUint64(data[index%MaxWords*8:], word)
}

// Series is one message's payloads in order. A nil entry marks a break, such
// as lost frames, across which nothing can be concluded.
type Series []*Data

// Steps yields each pair of neighbouring payloads.
func (s Series) Steps(yield func(before, after *Data) bool) {
	for i := 1; i < len(s); i++ {
		if s[i-1] != nil && s[i] != nil && !yield(s[i-1], s[i]) {
			return
		}
	}
}

// Field is a run of bits within one word that holds a number.
type Field struct {
	Word      uint8
	Shift     uint8 // of the lowest bit, once the word is in the field's byte order
	Width     uint8
	BigEndian bool
}

// Max returns the largest value that the field holds.
func (f Field) Max() uint32 { return uint32(uint64(1)<<(f.Width&63) - 1) }

// In returns the field's value in its word.
func (f Field) In(word uint64) uint32 {
	if f.BigEndian {
		word = bits.ReverseBytes64(word)
	}
	return uint32(word>>(f.Shift&63)) & f.Max()
}

// Get returns the field's value in a payload.
func (f Field) Get(data *Data) uint32 { return f.In(Word(data, f.Word)) }

// Set stores the low bits of value in a payload.
func (f Field) Set(data *Data, value uint32) {
	SetWord(data, f.Word, Word(data, f.Word)&^f.Mask()|f.place(value&f.Max()))
}

// Mask returns the bits that the field takes in its word.
func (f Field) Mask() uint64 { return f.place(f.Max()) }

func (f Field) place(value uint32) uint64 {
	word := uint64(value) << f.Shift
	if f.BigEndian {
		return bits.ReverseBytes64(word)
	}
	return word
}

// Signed reads the low bits of value as two's complement.
func (f Field) Signed(value uint32) int32 {
	spare := (32 - f.Width) & 31
	return int32(value<<spare) >> spare
}

// Distance returns how far apart two values are, the short way round. A field
// may be only the low end of a signal whose high bits have not been seen to move.
func (f Field) Distance(a, b uint32) int32 {
	d := f.Signed(a - b)
	return max(d, -d)
}

// Valid reports whether the field lies inside a payload, and is no wider than a signal.
func (f Field) Valid() bool { return f.inside() && f.Width <= maxSignalWidth }

func (f Field) inside() bool {
	return f.Word < MaxWords && f.Width >= 1 && int(f.Shift)+int(f.Width) <= 64
}

// Bytes is a short String, without mask or byte order.
func (f Field) Bytes() string {
	text, _, _ := strings.Cut(f.String(), " mask")
	return text
}

// String names the field by bytes, counted from 0, as they stand in a log.
func (f Field) String() string {
	mask, base := f.Mask(), int(f.Word)*8
	first, last := bits.TrailingZeros64(mask)/8, (bits.Len64(mask)-1)/8
	switch {
	case mask == 0:
		return "no bits"
	case first == last && f.Width == 8:
		return fmt.Sprintf("byte %d", base+first)
	case first == last:
		return fmt.Sprintf("byte %d mask %02X", base+first, mask>>(first*8))
	}
	order := "little-endian"
	if f.BigEndian {
		order = "big-endian"
	}
	inLogOrder := binary.LittleEndian.AppendUint64(nil, mask)[first : last+1]
	return fmt.Sprintf("bytes %d-%d mask %X, %s", base+first, base+last, inLogOrder, order)
}
