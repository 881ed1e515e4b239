package lex

import (
	"encoding/binary"
	"math/bits"

	"github.com/canward/canward/internal/kernel"
	"github.com/canward/canward/internal/kernel/byteops"
)

// Window is a line and whatever follows it. Its fixed size spares the bounds
// checks: places wrap at Reach, so a parser must give up on a line before that.
type Window [Reach + 16]byte

// Reach is how far into a Window a word may start.
const Reach = 256

// WindowAt returns the window at the start of text, which must have the capacity.
func WindowAt(text []byte) *Window { return (*Window)(text[:len(Window{})]) }

// Word returns the eight characters at a place.
func (w *Window) Word(at uint) uint64 { return binary.LittleEndian.Uint64(w[at%Reach:][:8]) }

// Byte returns the character at a place.
func (w *Window) Byte(at uint) byte { return w[at%Reach] }

// Digits reads up to 16 decimal digits, and returns how many there were.
func (w *Window) Digits(at uint) (value uint64, n uint) {
	word := w.Word(at)
	count := CountDigits(word)
	if value = DigitsValue(word, count); count < 8 {
		return value, uint(count)
	}
	word = w.Word(at + 8)
	count = CountDigits(word)
	return value*powersOfTen[count] + DigitsValue(word, count), 8 + uint(count)
}

// Time reads the plainest numbers that the function Time does, and returns their size, or 0.
func (w *Window) Time(at uint, unit Unit) (nanoseconds int64, size uint) {
	whole, n := w.Digits(at)
	if !fitsInNanoseconds(whole, int(n), unit) {
		return 0, 0
	}
	whole *= powersOfTen[unit]
	if w.Byte(at+n) != '.' {
		return int64(whole), n
	}
	word := w.Word(at + n + 1)
	places := CountDigits(word)
	if places > int(unit) {
		return 0, 0
	}
	return int64(whole + DigitsValue(word, places)*powersOfTen[int(unit)-places]), n + 1 + uint(places)
}

// HexPayload reads up to 16 hex digits as bytes, the first in the lowest, and returns how many digits there were.
func (w *Window) HexPayload(at uint) (data uint64, digits uint) {
	if kernel.Active != kernel.Plain {
		data, digits = byteops.Hex((*[16]byte)(w[at%Reach:]))
		return data & Mask(int(digits>>1)), digits
	}
	first, second := w.Word(at), w.Word(at+8)
	n := CountHex(first)
	n += CountHex(second) & -(n >> 3)
	return (uint64(HexPairs(first)) | uint64(HexPairs(second))<<32) & Mask(n>>1), uint(n)
}

// SeparatedPayload reads up to limit pairs of hex digits, each after a separator, and returns how many.
func (w *Window) SeparatedPayload(at, limit uint, separator byte) (data uint64, count uint) {
	for ; count < limit && w.Byte(at) == separator; count, at = count+1, at+3 {
		high, low := hexDigits[w.Byte(at+1)], hexDigits[w.Byte(at+2)]
		if high|low > 0x0F {
			break
		}
		data |= uint64(high<<4|low) << (8 * count % 64)
	}
	return data, count
}

// Until returns the size of the text before a separator, a quote, a space or a control character.
func (w *Window) Until(at uint, separator byte) (size uint) {
	for ; size < Reach; size += 8 {
		word := w.Word(at + size)
		low := (word - ('\''+1)*ones) &^ word & highs
		if stops := low | Mark(word, separator); stops != 0 {
			return size + uint(bits.TrailingZeros64(stops))/8
		}
	}
	return size
}

// SkipSpaces returns the place after up to 16 spaces.
func (w *Window) SkipSpaces(at uint) uint {
	n := uint(bits.TrailingZeros64(w.Word(at)^' '*ones)) / 8
	if n == 8 {
		n += uint(bits.TrailingZeros64(w.Word(at+8)^' '*ones)) / 8
	}
	return at + n
}
