package f32

import "math"

// The twins of the vector routines. A conversion around a product stops the
// compiler from fusing it with a sum where the assembly does not.

func blendPlain(dst, a, b []float32, p, q float32) {
	for i := range dst {
		dst[i] = fma(q, b[i], float32(p*a[i]))
	}
}

func mulPlain(dst, a, b []float32) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func mulAddPlain(dst, a, b, c []float32) {
	for i := range dst {
		dst[i] = fma(a[i], b[i], c[i])
	}
}

func clampPlain(dst, x, low, high []float32) {
	for i := range dst {
		dst[i] = clamp(x[i], low[i], high[i])
	}
}

func signStepPlain(x, slope, step, low, high []float32) {
	for i := range x {
		move := ifGreater(slope[i], 0, step[i]) - ifGreater(0, slope[i], step[i])
		x[i] = clamp(x[i]+move, low[i], high[i])
	}
}

func rectifyPlain(x []float32) {
	for i := range x {
		x[i] = larger(0, x[i])
	}
}

func rectifySlopePlain(slope, y []float32) {
	for i := range slope {
		slope[i] = ifGreater(y[i], 0, slope[i])
	}
}

func poolPlain(dst, even, odd []float32) {
	for i := range dst {
		dst[i] = larger(0, larger(even[i], odd[i]))
	}
}

func poolSlopePlain(even, odd, slope []float32) {
	for i := range even {
		live := ifGreater(larger(even[i], odd[i]), 0, slope[i])
		toOdd := ifGreater(odd[i], even[i], live)
		even[i], odd[i] = live-toOdd, toOdd
	}
}

func expPlain(dst, x []float32) {
	for i := range dst {
		dst[i] = exp(x[i])
	}
}

func sigmoidPlain(dst, x []float32) {
	for i := range dst {
		dst[i] = 1 / (1 + exp(-x[i]))
	}
}

func tanhPlain(dst, x []float32) {
	for i := range dst {
		dst[i] = 1 - 2/(1+exp(x[i]+x[i]))
	}
}

// exp splits x into whole·ln 2 + rest, and returns 2^whole times a series in rest.
func exp(x float32) float32 {
	const (
		// Adding this leaves a whole number, with the exponent's bias, in the low bits.
		rounder = 3<<22 + 127
		// So few bits of ln 2 that a multiple of them is exact.
		roughLn2 = 0.693359375
	)
	x = clamp(x, -88, 87)
	biased := fma(x, math.Log2E, rounder)
	whole := biased - rounder
	rest := fma(whole, roughLn2-math.Ln2, fma(whole, -roughLn2, x))
	series := float32(1.0 / 720)
	for _, coefficient := range [...]float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
		series = fma(series, rest, coefficient)
	}
	return float32(series * math.Float32frombits(math.Float32bits(biased)<<23))
}

func cellSlopePlain(input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope []float32) {
	sigmoidSlope := func(y float32) float32 { return y * (1 - y) }
	tanhSlope := func(y float32) float32 { return 1 - float32(y*y) }
	for i, hidden := range hiddenSlope {
		state := fma(hidden*output[i], tanhSlope(squashed[i]), stateSlope[i])
		stateSlope[i] = state * forget[i]
		output[i] = hidden * squashed[i] * sigmoidSlope(output[i])
		forget[i] = state * before[i] * sigmoidSlope(forget[i])
		input[i], candidate[i] = state*candidate[i]*sigmoidSlope(input[i]), state*input[i]*tanhSlope(candidate[i])
	}
}

func adamPlain(weights, mean, square, slope []float32, rate, unbias float32) {
	// Without this a dead unit's means would decay into subnormal numbers, which are slow.
	const tiny = 1e-30
	for i, s := range slope {
		mean[i] = fma(AdamMeanDecay, mean[i], fma(1-AdamMeanDecay, s, tiny))
		square[i] = fma(AdamSquareDecay, square[i], fma((1-AdamSquareDecay)*s, s, tiny))
		weights[i] -= rate * mean[i] / fma(float32(math.Sqrt(float64(square[i]))), unbias, 1e-8)
	}
}

// larger returns b if either is NaN, as the instruction does.
func larger(a, b float32) float32 {
	if a > b {
		return a
	}
	return b
}

func clamp(x, low, high float32) float32 {
	if x = larger(low, x); high < x {
		return high
	}
	return x
}

func ifGreater(a, b, value float32) float32 {
	if a > b {
		return value
	}
	return 0
}
