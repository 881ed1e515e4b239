package formattest

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"sync"

	"github.com/canward/canward/can"
)

// Pack lays fixed-size values and byte slices end to end.
func Pack(order binary.ByteOrder, values ...any) (data []byte) {
	for _, value := range values {
		var err error
		if data, err = binary.Append(data, order, value); err != nil {
			panic(err)
		}
	}
	return data
}

var compressors = sync.Pool{New: func() any { return zlib.NewWriter(nil) }}

// Deflate returns data as a zlib stream.
func Deflate(data []byte) []byte {
	var packed bytes.Buffer
	w := compressors.Get().(*zlib.Writer)
	defer compressors.Put(w)
	w.Reset(&packed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

// Bit returns bit if the frame has the flag, and zero if not.
func Bit[T uint8 | uint32](f *can.Frame, flag can.Flags, bit T) T {
	if f.Is(flag) {
		return bit
	}
	return 0
}
