package sendable

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestAVanishingRateGivesOneTickAtMost(t *testing.T) {
	f := forger{Goal: &Goal{to: int64(time.Second)}, until: int64(time.Second), random: rand.New(rand.NewPCG(1, 1))}
	for _, rate := range []float64{1e-3, 1e-12, 1e-300} {
		if times := f.ticks(0, rate); len(times) > 1 {
			t.Errorf("%g frames a second give %d in a second", rate, len(times))
		}
	}
}
