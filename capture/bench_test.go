package capture_test

import (
	"os"
	"testing"

	"github.com/canward/canward/capture"
)

// BenchmarkRead reads the capture that $CAPTURE names, for profiling.
func BenchmarkRead(b *testing.B) {
	path := os.Getenv("CAPTURE")
	if path == "" {
		b.Skip("set CAPTURE to a file")
	}
	frames := 0
	for b.Loop() {
		reader, err := capture.Open(path, capture.Options{})
		must(b, err)
		for batch, err := range reader.Batches() {
			must(b, err)
			frames += len(batch)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(frames), "ns/frame")
}
