//go:build !arm64

package f32

import "math"

// fma returns a·b + c, rounded once. The product is exact in a float64, so
// rounding the sum twice errs only if it lands halfway between two float32s.
func fma(a, b, c float32) float32 {
	const (
		droppedBits    = 1<<29 - 1
		halfway        = 1 << 28
		smallestNormal = 0x1p-126 // below it, more bits are dropped
	)
	product, addend := float64(a)*float64(b), float64(c)
	sum := product + addend
	bits := math.Float64bits(sum)
	if bits&droppedBits != halfway && math.Abs(sum) >= smallestNormal {
		return float32(sum)
	}
	// Round to odd: step towards what the sum lost, which Knuth's two-sum gives.
	kept := sum - product
	if lost := (product - (sum - kept)) + (addend - kept); lost != 0 && bits&1 == 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}
