// Package kerneltest runs a test once for each set of vector instructions.
package kerneltest

import (
	"testing"

	"github.com/canward/canward/internal/kernel"
)

// EachLevel runs test at every level that this processor has, plain Go first.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	t.Helper()
	best := kernel.Active
	defer func() { kernel.Active = best }()
	for level := kernel.Plain; level <= best; level++ {
		kernel.Active = level
		t.Run(level.String(), test)
	}
}
