//go:build !noasm

package byteops

import "github.com/canward/canward/internal/kernel"

// Each function here reports whether a kernel did the work.

func adler32Vector(data []byte) (uint32, bool) {
	if kernel.Active == kernel.Plain {
		return 0, false
	}
	const modulus, width, maxVectors = 65521, 32, 173 // more would overflow the kernel's 32 bits
	a, b := uint64(1), uint64(0)
	for len(data) >= width {
		vectors := min(len(data)/width, maxVectors)
		sum, weighted := sumsAVX2(&data[0], vectors)
		a, b = (a+uint64(sum))%modulus, (b+uint64(width*vectors)*a+uint64(weighted))%modulus
		data = data[width*vectors:]
	}
	for _, c := range data {
		a += uint64(c)
		b += a
	}
	return uint32(b%modulus<<16 | a%modulus), true
}

func transposeVector(dst []byte, dstStride int, src []byte, srcStride, rows int) bool {
	if kernel.Active == kernel.Plain {
		return false
	}
	_, _ = dst[(rows-1)*dstStride+7], src[7*srcStride+rows-1]
	transposeAVX2(&dst[0], dstStride, &src[0], srcStride, rows/tileRows)
	return true
}

// Hex reads 16 characters as 8 bytes, the first in the lowest, and counts the hex digits
// that they start with. The bytes past those mean nothing. It is only for kernel.AVX2 and above.
func Hex(text *[16]byte) (data uint64, digits uint) { return hexAVX2(text) }
