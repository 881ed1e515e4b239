// Package inflate joins a file's zlib blocks into one stream, and unpacks them
// ahead of the reader on other cores.
package inflate

import (
	"fmt"
	"slices"
)

const (
	// MaxBlockSize limits a block, packed or unpacked. Loggers write up to 4 MiB.
	MaxBlockSize = 32 << 20

	readAheadSize = 32 << 20
	readAhead     = 6 // blocks
)

// Budget bounds the memory of the Readers of one file, which one goroutine uses.
type Budget struct{ held, limit int }

// NewBudget returns a budget of 96 MiB to 1 GiB. A large file may have reason
// to keep a block of each of its many buses open; a small one that does is a bomb.
func NewBudget(fileSize int64) *Budget { return &Budget{limit: int(min(96<<20+8*fileSize, 1<<30))} }

// Reader reads the blocks that a function supplies, unpacked and end to end.
type Reader struct {
	next   func(*Block) error
	budget *Budget

	queue  []*Block
	spare  []*Block
	unread []byte // of queue[0], once begun
	begun  bool
	end    error // what follows the queue
}

// NewReader returns a Reader that calls next to fill each block. The error that
// next returns, io.EOF at best, ends the stream after what it has loaded.
func NewReader(budget *Budget, next func(*Block) error) *Reader {
	return &Reader{next: next, budget: budget}
}

func (r *Reader) Read(dst []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.begun {
			r.finishBlock()
		}
		r.fillQueue()
		if len(r.queue) == 0 {
			r.release()
			return 0, r.end
		}
		r.unread, r.begun = r.queue[0].wait(), true
	}
	n := copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

func (r *Reader) finishBlock() {
	block := r.queue[0]
	r.queue, r.spare, r.begun = slices.Delete(r.queue, 0, 1), append(r.spare, block), false
	if block.err != nil {
		r.queue, r.end = nil, block.err
	}
}

// fillQueue reads ahead only while there is unpacking to overlap.
func (r *Reader) fillQueue() {
	for r.end == nil && len(r.queue) < readAhead {
		if n := len(r.queue); n > 0 && (!r.queue[n-1].packed || len(r.spare) == 0 && r.budget.held > readAheadSize) {
			return
		}
		block := &Block{budget: r.budget}
		if n := len(r.spare); n > 0 {
			block, r.spare = r.spare[n-1], r.spare[:n-1]
		}
		block.in, block.packed, block.err = block.in[:0], false, nil
		r.end = r.next(block)
		r.queue = append(r.queue, block)
	}
}

func (r *Reader) release() {
	for _, block := range r.spare {
		r.budget.held -= cap(block.in) + cap(block.out)
	}
	r.spare = nil
}

// resize makes *buffer size bytes long, if the limits allow.
func (b *Budget) resize(buffer *[]byte, size uint64) error {
	if size > MaxBlockSize {
		return fmt.Errorf("a block claims %d bytes, over the limit of %d MiB", size, MaxBlockSize>>20)
	}
	if n := int(size); n > cap(*buffer) {
		n += min(n/8, 64<<10) // the next block may be a little larger
		if b.held+n-cap(*buffer) > b.limit {
			return fmt.Errorf("the blocks that must be open at once take over %d MiB", b.limit>>20)
		}
		b.held += n - cap(*buffer)
		*buffer = make([]byte, n)
	}
	*buffer = (*buffer)[:size]
	return nil
}
