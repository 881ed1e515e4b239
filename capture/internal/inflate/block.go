package inflate

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/internal/kernel/byteops"
)

// Block is one piece of a Reader's stream.
type Block struct {
	budget  *Budget
	in, out []byte
	packed  bool
	done    sync.WaitGroup
	err     error
}

// Packing says how a block was compressed.
type Packing struct {
	Size uint64 // unpacked
	// RowSize, if above 1, says that the data is rows of that many bytes, stored column by column.
	RowSize int
	Offset  int64 // in the file, for errors
}

// Load makes the block the next size bytes of r. If the file ends first, it
// keeps what there was and returns io.ErrUnexpectedEOF.
func (b *Block) Load(r io.Reader, size uint64) error {
	if err := b.budget.resize(&b.in, size); err != nil {
		return err
	}
	n, err := io.ReadFull(r, b.in)
	b.in = b.in[:n]
	return format.Within(err)
}

// LoadPacked is Load for a zlib stream, which it starts to unpack.
func (b *Block) LoadPacked(r io.Reader, size uint64, p Packing) error {
	err := b.budget.resize(&b.out, p.Size)
	if err == nil {
		err = b.Load(r, size)
	}
	cut := errors.Is(err, io.ErrUnexpectedEOF)
	if err != nil && !cut {
		b.in = b.in[:0]
		return fmt.Errorf("byte %d: %w", p.Offset, err)
	}
	b.packed = true
	b.done.Go(func() { b.unpack(p, int(size), cut) })
	return err
}

func (b *Block) wait() []byte {
	if !b.packed {
		return b.in
	}
	b.done.Wait()
	return b.out
}

// Writers may count a stream's padding in its size.
const maxPadding = 8

func (b *Block) unpack(p Packing, packedSize int, cut bool) {
	w := workers.Get().(*worker)
	defer workers.Put(w)
	dst, transposed := b.out, p.RowSize > 1
	if transposed {
		dst = w.scratch(len(dst))
	}
	n, used, err := w.inflate(dst, b.in)
	switch {
	case cut && errors.Is(err, io.ErrUnexpectedEOF):
		if transposed {
			n = 0 // no row is whole
		}
		b.out = b.out[:n]
		return
	case err != nil:
	case n < len(dst):
		err = fmt.Errorf("it claims to unpack to %d bytes but gives %d", len(dst), n)
	case packedSize-used > maxPadding:
		err = fmt.Errorf("it claims %d bytes but has %d", packedSize, used)
	case transposed:
		byteops.Untranspose(b.out, dst, p.RowSize)
	}
	if err != nil {
		// Not wrapped: damage must not pass for a file that was cut off.
		b.out, b.err = b.out[:0], fmt.Errorf("byte %d: damaged compressed block: %s", p.Offset, err.Error())
	}
}

type worker struct {
	flate  io.ReadCloser
	buffer []byte
}

var workers = sync.Pool{New: func() any { return &worker{flate: flate.NewReader(bytes.NewReader(nil))} }}

func (w *worker) scratch(size int) []byte {
	if size > cap(w.buffer) {
		w.buffer = make([]byte, size)
	}
	return w.buffer[:size]
}

// inflate returns how much of dst it has written and how much of src it has used.
// It does zlib's framing itself, for the sake of a faster checksum.
func (w *worker) inflate(dst, src []byte) (written, used int, err error) {
	const headerSize, checksumSize = 2, 4
	if len(src) < headerSize {
		return 0, 0, io.ErrUnexpectedEOF
	}
	in := bytes.NewReader(src[headerSize:])
	err = w.flate.(flate.Resetter).Reset(in, nil)
	for err == nil && written < len(dst) {
		var n int
		n, err = w.flate.Read(dst[written:])
		written += n
	}
	if err == nil {
		if _, err = io.ReadFull(w.flate, make([]byte, 1)); err == nil {
			err = fmt.Errorf("it unpacks to more than the %d bytes that it claims", len(dst))
		}
	}
	used = len(src) - in.Len()
	switch {
	case !errors.Is(err, io.EOF):
		return written, used, err
	case in.Len() < checksumSize:
		return written, used, io.ErrUnexpectedEOF
	case binary.BigEndian.Uint32(src[used:]) != byteops.Adler32(dst[:written]):
		return written, used, errors.New("its checksum is wrong")
	}
	return written, used + checksumSize, nil
}
