package neural

import (
	"math"

	"github.com/canward/canward/internal/kernel/f32"
	"github.com/canward/canward/internal/learn"
)

// Loss measures how badly a net does on a row whose label has probability p.
type Loss int

const (
	// CrossEntropy is −log p. Its slope is lost to rounding once p is near one.
	CrossEntropy Loss = iota
	// LogOdds is log((1 − p) / p). It ranks rows as CrossEntropy does and its slope
	// points the same way, but no confidence makes that slope vanish.
	LogOdds
)

// Outcome is how a net did on one row.
type Outcome struct {
	Loss      float32
	Predicted uint8
}

// negligible is the least slope at a logit that is carried back. Smaller ones
// would soon be subnormal numbers, on which many processors are slow.
const negligible = 1e-30

// softmax turns a chunk of logits into probabilities and losses.
type softmax struct {
	classes     int
	peaks, sums []float32 // per row, from the last call of of
	labelLogits []float32
	logitSlopes []float32
}

func newSoftmax(rows, classes int) softmax {
	return softmax{classes, f32.Make(rows), f32.Make(rows), f32.Make(rows), f32.Make(rows * classes)}
}

// of writes the probabilities to dst.
func (s *softmax) of(dst, logits []float32) {
	classes := s.classes
	for i, at := 0, 0; at < len(logits); i, at = i+1, at+classes {
		row, shifted := logits[at:at+classes], dst[at:at+classes]
		peak := row[0]
		for _, logit := range row[1:] {
			peak = max(peak, logit)
		}
		for class, logit := range row {
			shifted[class] = logit - peak
		}
		s.peaks[i] = peak
	}
	f32.Exp(dst, dst)
	for i, at := 0, 0; at < len(dst); i, at = i+1, at+classes {
		row, sum := dst[at:at+classes], float32(0)
		for _, share := range row {
			sum += share
		}
		for class := range row {
			row[class] /= sum
		}
		s.sums[i] = sum
	}
}

// slope returns the slope of each row's loss at its logits, which it may overwrite.
func (s *softmax) slope(outcomes []Outcome, logits []float32, labels []uint8, loss Loss) []float32 {
	for i := range outcomes {
		outcomes[i].Predicted = uint8(learn.Likeliest(logits[i*s.classes:][:s.classes]))
	}
	for i, label := range labels {
		logit := &logits[i*s.classes+int(label)]
		s.labelLogits[i] = *logit
		if loss == LogOdds {
			*logit = -math.MaxFloat32
		}
	}
	slopes := s.logitSlopes[:len(logits)]
	s.of(slopes, logits)
	for i, share := range slopes {
		if share < negligible {
			slopes[i] = 0
		}
	}
	for i, label := range labels {
		slopes[i*s.classes+int(label)]--
	}
	for i := range outcomes {
		outcomes[i].Loss = s.peaks[i] - s.labelLogits[i] + float32(math.Log(float64(s.sums[i])))
	}
	return slopes
}
