package format

import (
	"slices"

	"github.com/canward/canward/can"
)

var fdLengths = [16]uint8{0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 16, 20, 24, 32, 48, 64}

// LengthOf returns the payload length that a 4-bit DLC code stands for.
func LengthOf(dlc uint8, fd bool) uint8 {
	if fd {
		return fdLengths[dlc&15]
	}
	return min(dlc, can.MaxClassicLen)
}

// DLCOf returns the smallest DLC code that holds length bytes.
func DLCOf(length uint8) uint8 {
	dlc, _ := slices.BinarySearch(fdLengths[:], length)
	return uint8(dlc)
}
