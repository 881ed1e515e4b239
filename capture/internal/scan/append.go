package scan

import (
	"strconv"

	"github.com/canward/canward/can"
)

const upperHex = "0123456789ABCDEF"

// AppendSeconds appends nanoseconds as seconds, rounded to 6 or 9 places.
func AppendSeconds(dst []byte, nanoseconds int64, places int) []byte {
	size := uint64(nanoseconds)
	if nanoseconds < 0 {
		dst, size = append(dst, '-'), -size
	}
	size += powersOfTen[9-places] / 2
	dst = strconv.AppendUint(dst, size/1e9, 10)
	point := len(dst)
	dst = strconv.AppendUint(dst, 1e9+size%1e9, 10) // the leading 1 keeps the zeros
	dst[point] = '.'
	return dst[:point+1+places]
}

// AppendHex appends the low digits of value.
func AppendHex(dst []byte, value uint32, digits int) []byte {
	for shift := 4 * (digits - 1); shift >= 0; shift -= 4 {
		dst = append(dst, upperHex[value>>shift&15])
	}
	return dst
}

// AppendID appends a frame's ID as three hex digits, or eight if it needs them.
func AppendID(dst []byte, frame *can.Frame) []byte {
	if frame.Is(can.Extended) || frame.ID > 0xFFF {
		return AppendHex(dst, frame.ID, 8)
	}
	return AppendHex(dst, frame.ID, 3)
}

// AppendBytes appends data as unbroken hex digits.
func AppendBytes(dst, data []byte) []byte {
	for _, b := range data {
		dst = append(dst, upperHex[b>>4], upperHex[b&15])
	}
	return dst
}
