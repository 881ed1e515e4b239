package format

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Window is a view of a stream's next bytes, for decoders of short records:
// they take from the front of Data, and call Need when it runs low.
type Window struct {
	Data []byte // valid until Need reads more
	in   *bufio.Reader
}

// NewWindow returns a window that can show up to size bytes at once.
func NewWindow(r io.Reader, size int) Window { return Window{in: bufio.NewReaderSize(r, size)} }

// Need makes Data at least n bytes long. It returns io.EOF only if not one byte is left.
func (w *Window) Need(n int) error {
	if n <= len(w.Data) {
		return nil
	}
	return w.fill(n)
}

func (w *Window) fill(n int) error {
	_, _ = w.in.Discard(w.in.Buffered() - len(w.Data))
	_, err := w.in.Peek(n)
	if w.Data, _ = w.in.Peek(w.in.Buffered()); len(w.Data) > 0 {
		return Within(err)
	}
	return err
}

// Skip moves past n bytes of a record, however many that is.
func (w *Window) Skip(n int) error {
	for n > len(w.Data) {
		n, w.Data = n-len(w.Data), nil
		if err := w.Need(1); err != nil {
			return Within(err)
		}
	}
	w.Data = w.Data[n:]
	return nil
}

func (w *Window) Read(dst []byte) (int, error) {
	err := w.Need(1)
	n := copy(dst, w.Data)
	w.Data = w.Data[n:]
	return n, err
}

// OnlyZerosLeft reads on until it finds a byte that is not zero. A logger that
// loses power leaves zeros in the space that it had reserved.
func (w *Window) OnlyZerosLeft() bool {
	for bytes.Count(w.Data, []byte{0}) == len(w.Data) {
		w.Data = nil
		if err := w.Need(1); err != nil {
			return errors.Is(Within(err), io.ErrUnexpectedEOF)
		}
	}
	return false
}

// Within turns io.EOF, met inside a record, into io.ErrUnexpectedEOF.
func Within(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
