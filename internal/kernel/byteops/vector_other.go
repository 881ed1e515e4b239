//go:build !amd64 || noasm

package byteops

// Each of these reports that no vector kernel did the work.

func adler32Vector([]byte) (uint32, bool) { return 0, false }

func transposeVector([]byte, int, []byte, int, int) bool { return false }

// Hex is only for kernel.AVX2 and above, which this build never has.
func Hex(*[16]byte) (data uint64, digits uint) { panic("byteops: no vector kernel") }
