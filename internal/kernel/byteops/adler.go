// Package byteops has the two passes over unpacked data that would otherwise
// take as long as unpacking it: the checksum, and undoing a transposition.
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
