// Package byteops has the passes over a capture's bytes that would otherwise take
// much of the time to read it: a checksum, undoing a transposition, and reading hex digits.
package byteops

import "hash/adler32"

//go:generate go run -C ../_gen ./byteops -out ../byteops/byteops_amd64.s -stubs ../byteops/byteops_amd64.go -pkg byteops

// Adler32 returns the checksum that ends a zlib stream (RFC 1950).
func Adler32(data []byte) uint32 {
	if sum, ok := adler32Vector(data); ok {
		return sum
	}
	return adler32.Checksum(data)
}
