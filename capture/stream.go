package capture

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/canward/canward/capture/internal/format"
)

// maxZstdWindow is what zstd itself accepts unless it is told otherwise.
const maxZstdWindow = 128 << 20

var (
	gzipMagic  = []byte{0x1F, 0x8B}
	zstdMagic  = []byte{0x28, 0xB5, 0x2F, 0xFD}
	pzstdMagic = []byte{0x50, 0x2A, 0x4D, 0x18} // a skippable frame, with which pzstd starts
)

// stream is a capture's bytes, decompressed.
type stream struct {
	*bufio.Reader
	head   []byte            // the first bytes, which are still to be read
	live   bool              // reading may have to wait for a writer
	stored *io.SectionReader // the same bytes, if they lie in a file as they are
}

func newStream(source io.Reader, count *atomic.Int64) (*stream, error) {
	s := &stream{live: true}
	if file, ok := source.(*os.File); ok {
		info, statErr := file.Stat()
		at, seekErr := file.Seek(0, io.SeekCurrent)
		if statErr == nil && seekErr == nil && info.Mode().IsRegular() {
			s.live, s.stored = false, io.NewSectionReader(countedFile{file, count, count.Load() + info.Size() - at}, at, info.Size()-at)
		}
	}
	source = counted{source, count}
	const maxLayers = 2
	for layer := 0; ; layer++ {
		s.Reader = bufio.NewReader(&sticky{reader: source})
		head, err := s.Peek(format.HeadSize)
		if s.head = bytes.Clone(head); err != nil && !errors.Is(err, io.EOF) && (len(head) == 0 || !errors.Is(err, io.ErrUnexpectedEOF)) {
			return nil, err
		}
		if layer == maxLayers {
			return s, nil
		}
		if source, err = decompress(s.Reader, s.head); err != nil || source == nil {
			return s, err
		}
		s.stored = nil
	}
}

// decompress returns nil for bytes that are not compressed.
func decompress(source io.Reader, head []byte) (io.Reader, error) {
	const bufferSize = 64 << 10
	switch {
	case bytes.HasPrefix(head, gzipMagic):
		return gzip.NewReader(bufio.NewReaderSize(source, bufferSize))
	case bytes.HasPrefix(head, zstdMagic), bytes.HasPrefix(head, pzstdMagic):
		// With a concurrency of one, a decoder has no goroutines and needs no closing.
		return zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	}
	return nil, nil
}

// randomAccess copies the stream to a temporary file, unless it lies in a file already.
func (s *stream) randomAccess(ctx context.Context) (whole *io.SectionReader, cut bool, err error) {
	if s.stored != nil {
		return s.stored, false, nil
	}
	spool, err := os.CreateTemp("", "canward-*")
	if err != nil {
		return nil, false, err
	}
	_ = os.Remove(spool.Name()) // Windows refuses while the file is open
	context.AfterFunc(ctx, func() {
		_ = spool.Close()
		_ = os.Remove(spool.Name())
	})
	size, err := io.Copy(spool, struct{ io.Reader }{s.Reader})
	if cut = errors.Is(err, io.ErrUnexpectedEOF); err != nil && !cut {
		return nil, false, fmt.Errorf("making a temporary copy: %w", err)
	}
	return io.NewSectionReader(spool, 0, size), cut, nil
}

// sticky repeats its reader's first error, which bufio's Peek would use up.
type sticky struct {
	reader io.Reader
	err    error
}

func (s *sticky) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.reader.Read(p)
	}
	return n, s.err
}

type counted struct {
	reader io.Reader
	count  *atomic.Int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}

// countedFile stops counting at limit, since a part may be read twice.
type countedFile struct {
	file  io.ReaderAt
	count *atomic.Int64
	limit int64
}

func (c countedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := c.file.ReadAt(p, offset)
	c.count.Store(min(c.count.Load()+int64(n), c.limit))
	return n, err
}
