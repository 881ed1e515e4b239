// Package f32 is the float32 arithmetic of the neural nets and of the attacks
// on them. Every routine does the same operations in the same order at each
// [kernel.Level] and on each architecture, so its results are the same to the
// last bit. Slices of unequal length panic; dst may be one of the inputs.
package f32

import "github.com/canward/canward/internal/kernel"

//go:generate go run -C ../_gen ./f32 -out ../f32/f32_amd64.s -stubs ../f32/f32_amd64.go -pkg f32

// routines are the inner loops of one level.
type routines struct {
	lanes, wideColumns int
	multiplyWide       strip
	multiplyHalf       strip
	multiplyNarrow     strip
	dots               strip

	blend        func(dst, a, b []float32, p, q float32)
	mul          func(dst, a, b []float32)
	mulAdd       func(dst, a, b, c []float32)
	clamp        func(dst, x, low, high []float32)
	signStep     func(x, slope, step, low, high []float32)
	rectify      func(x []float32)
	rectifySlope func(slope, y []float32)
	pool         func(dst, even, odd []float32)
	poolSlope    func(even, odd, slope []float32)
	exp          func(dst, x []float32)
	sigmoid      func(dst, x []float32)
	tanh         func(dst, x []float32)
	cellSlope    func(input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope []float32)
	adam         func(weights, mean, square, slope []float32, rate, unbias float32)
}

var levels = [kernel.AVX512 + 1]routines{kernel.Plain: {
	blend: blendPlain, mul: mulPlain, mulAdd: mulAddPlain, clamp: clampPlain, signStep: signStepPlain,
	rectify: rectifyPlain, rectifySlope: rectifySlopePlain, pool: poolPlain, poolSlope: poolSlopePlain,
	exp: expPlain, sigmoid: sigmoidPlain, tanh: tanhPlain, cellSlope: cellSlopePlain, adam: adamPlain,
}}

// over returns the active routines, once it has checked that the slices are of one length.
func over(first []float32, others ...[]float32) *routines {
	for _, other := range others {
		if len(other) != len(first) {
			panic("f32: slices of unequal length")
		}
	}
	return &levels[kernel.Active]
}

// Blend sets dst = p·a + q·b.
func Blend(dst []float32, p float32, a []float32, q float32, b []float32) {
	over(dst, a, b).blend(dst, a, b, p, q)
}

// Mul sets dst = a·b.
func Mul(dst, a, b []float32) { over(dst, a, b).mul(dst, a, b) }

// MulAdd sets dst = a·b + c.
func MulAdd(dst, a, b, c []float32) { over(dst, a, b, c).mulAdd(dst, a, b, c) }

// Clamp sets dst = min(high, max(low, x)).
func Clamp(dst, x, low, high []float32) { over(dst, x, low, high).clamp(dst, x, low, high) }

// SignStep sets x = min(high, max(low, x + step·sign(slope))). The sign of zero is zero.
func SignStep(x, slope, step, low, high []float32) {
	over(x, slope, step, low, high).signStep(x, slope, step, low, high)
}

// Rectify sets x = max(0, x).
func Rectify(x []float32) { over(x).rectify(x) }

// RectifySlope carries slope back through the Rectify that gave y.
func RectifySlope(slope, y []float32) { over(slope, y).rectifySlope(slope, y) }

// Pool sets dst = max(0, even, odd).
func Pool(dst, even, odd []float32) { over(dst, even, odd).pool(dst, even, odd) }

// PoolSlope replaces the inputs of Pool with their shares of slope. A tie goes to even.
func PoolSlope(even, odd, slope []float32) { over(even, odd, slope).poolSlope(even, odd, slope) }

// Exp sets dst = eˣ, which is zero below x = −88 and stops growing at x = 87.
func Exp(dst, x []float32) { over(dst, x).exp(dst, x) }

// Sigmoid sets dst = 1 / (1 + e⁻ˣ).
func Sigmoid(dst, x []float32) { over(dst, x).sigmoid(dst, x) }

// Tanh sets dst = tanh x, to an absolute error of 3e-7.
func Tanh(dst, x []float32) { over(dst, x).tanh(dst, x) }

// CellSlope carries slopes back through one step of an LSTM, whose state went
// from before to a value with the tanh squashed. It replaces each activated gate
// with the slope at that gate's input, and stateSlope with the slope at before.
func CellSlope(input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope []float32) {
	over(input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope).
		cellSlope(input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope)
}

// The decay of Adam's two running means.
const (
	AdamMeanDecay   = 0.9
	AdamSquareDecay = 0.999
)

// Adam updates the running mean and mean square of slope, and then sets
// weights −= rate·mean / (unbias·√square + 1e-8).
func Adam(weights, mean, square, slope []float32, rate, unbias float32) {
	over(weights, mean, square, slope).adam(weights, mean, square, slope, rate, unbias)
}
