//go:build !amd64 || noasm

package byteops

// Each of these reports that no vector kernel did the work.

func adler32Vector([]byte) (uint32, bool) { return 0, false }

func transposeVector([]byte, int, []byte, int, int) bool { return false }
