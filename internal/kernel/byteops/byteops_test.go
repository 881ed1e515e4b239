package byteops

import (
	"bytes"
	"hash/adler32"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/canward/canward/internal/kernel/kerneltest"
)

func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func TestAdler32(t *testing.T) {
	kerneltest.EachLevel(t, func(t *testing.T) {
		for _, size := range []int{0, 1, 31, 32, 33, 5535, 5536, 5537, 100_001} {
			for _, data := range [][]byte{noise(size), bytes.Repeat([]byte{0xFF}, size)} {
				if got, want := Adler32(data), adler32.Checksum(data); got != want {
					t.Errorf("%d bytes: got %08X, want %08X", size, got, want)
				}
			}
		}
	})
}

func TestUntranspose(t *testing.T) {
	kerneltest.EachLevel(t, func(t *testing.T) {
		for _, rowSize := range []int{2, 7, 8, 9, 22, 81} {
			for _, rows := range []int{0, 1, 31, 32, 33, 256, 700} {
				want := noise(rows*rowSize + rowSize/2)
				stored := slices.Clone(want)
				for i := range rows * rowSize {
					stored[i%rowSize*rows+i/rowSize] = want[i]
				}
				const sentinel = "past the end"
				got := append(make([]byte, len(want)), sentinel...)
				if Untranspose(got[:len(want)], stored, rowSize); string(got) != string(want)+sentinel {
					t.Errorf("%d rows of %d bytes came out wrong", rows, rowSize)
				}
			}
		}
	})
}
