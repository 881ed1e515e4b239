package treeops

import "math"

const (
	// ScoreBits is the number of binary places in a score: one class is twice as
	// likely as another if it scores 1<<ScoreBits more.
	ScoreBits = 16
	// maxLag keeps the odds of a class far behind from becoming denormal.
	maxLag = 60 << ScoreBits
)

// halving is the polynomial of 2^-x on [0, 1), highest power first. It is within
// 2e-7 of the truth, and unlike math.Exp the same on every architecture.
var halving = [...]float32{-0.00095258583, 0.00922475, -0.055313516, 0.24018559, -0.6931443, 1}

// Softmax turns one row's scores into probabilities.
func Softmax(dst []float32, scores []int32) {
	top := scores[0]
	for _, score := range scores {
		top = max(top, score)
	}
	var sum float32
	for class, score := range scores {
		dst[class] = odds(uint32(top - score))
		sum += dst[class]
	}
	for class := range scores {
		dst[class] /= sum
	}
}

func odds(lag uint32) float32 {
	const mantissaBits = 23
	lag = min(lag, maxLag)
	x := float32(int32(lag%(1<<ScoreBits))) / (1 << ScoreBits)
	y := halving[0]
	for _, coefficient := range halving[1:] {
		y = float32(y*x) + coefficient // the conversion forbids a fused multiply-add
	}
	return math.Float32frombits(math.Float32bits(y) - lag>>ScoreBits<<mantissaBits)
}

// SoftmaxBlock is Softmax for a block of rows, stored class by class.
func SoftmaxBlock(dst [][Block]float32, scores [][Block]int32) {
	dst = dst[:len(scores)]
	if len(scores) == 0 || softmaxVector(dst, scores) {
		return
	}
	var (
		in  [256]int32
		out [256]float32
	)
	for i := range Block {
		for class := range scores {
			in[class] = scores[class][i]
		}
		Softmax(out[:], in[:len(scores)])
		for class := range dst {
			dst[class][i] = out[class]
		}
	}
}

// Mask has one bit for each row of a block.
type Mask [Block / 64]uint64

// Errors marks the rows whose weighted error, as to whether they are in class,
// is above their bar: |probability - truth| * weight > bar.
func Errors(dst *Mask, probabilities, weights, bars *[Block]float32, labels *[Block]uint8, class uint8) {
	if errorsVector(dst, probabilities, weights, bars, labels, class) {
		return
	}
	*dst = Mask{}
	for i, p := range probabilities {
		miss := p - float32(oneIf(labels[i] == class))
		dst[i/64] |= uint64(oneIf(float32(max(miss, -miss)*weights[i]) > bars[i])) << (i % 64)
	}
}
