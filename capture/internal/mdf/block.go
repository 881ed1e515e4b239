package mdf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/inflate"
)

var le = binary.LittleEndian

const (
	blockHeader   = 24 // kind, four spare bytes, length, number of links
	maxBlocks     = 1 << 20
	pageSize      = 4096
	maxPages      = 2048
	maxNameLength = 256
)

// file reads the blocks that describe a recording. It keeps the first error and
// yields zeros from then on, so that a caller checks once for each step.
type file struct {
	content *io.SectionReader
	pages   map[int64][]byte
	err     error

	unfinalised bool
	stale       uint16  // what the writer has left for a finaliser to put right
	starts      []int64 // of the blocks met while reading the descriptions
	budget      *inflate.Budget
}

const (
	staleLastLength = 1 << 2
	staleOffsets    = 1 << 6
)

// block is a header, links to other blocks, and fields. The zero block stands for a nil link.
type block struct {
	kind      string
	at, links int64
	end       int64 // as claimed
}

func (b block) fieldsAt() int64 { return b.at + blockHeader + 8*b.links }

func (f *file) fail(at int64, text string, args ...any) {
	if f.err == nil {
		f.err = fmt.Errorf("byte %d: %s", at, fmt.Sprintf(text, args...))
	}
}

// takeError returns the error so far and forgets it.
func (f *file) takeError() (err error) {
	err, f.err = f.err, nil
	return err
}

// read goes through a cache of pages, as descriptions are thousands of tiny blocks.
func (f *file) read(at int64, size int) []byte {
	data := make([]byte, size)
	for rest := data; len(rest) > 0 && f.err == nil; {
		page := f.page(at / pageSize)
		n := copy(rest, page[min(int(at%pageSize), len(page)):])
		if n == 0 && f.err == nil {
			f.err = io.ErrUnexpectedEOF
		}
		rest, at = rest[n:], at+int64(n)
	}
	return data
}

func (f *file) page(number int64) []byte {
	page, cached := f.pages[number]
	if !cached {
		page = make([]byte, pageSize)
		n, err := f.content.ReadAt(page, number*pageSize)
		if err != nil && !errors.Is(format.Within(err), io.ErrUnexpectedEOF) {
			f.err = err
		}
		if len(f.pages) == maxPages {
			clear(f.pages)
		}
		page = page[:n]
		f.pages[number] = page
	}
	return page
}

// block reads the header at an address, which must be nil or hold one of the kinds.
func (f *file) block(at int64, kinds ...string) block {
	if at == 0 {
		return block{}
	}
	header := f.read(at, blockHeader)
	kind, length, links := slices.Index(kinds, string(header[2:4])), le.Uint64(header[8:]), le.Uint64(header[16:])
	switch {
	case f.err != nil:
	case string(header[:2]) != "##" || kind < 0:
		f.fail(at, "want a block of kind %v, found %q", kinds, header[:4])
	case length < blockHeader || length > maxFileSize || links > (length-blockHeader)/8:
		f.fail(at, "a %s block claims %d bytes and %d links", kinds[kind], length, links)
	default:
		return block{kind: kinds[kind], at: at, links: int64(links), end: at + int64(length)}
	}
	return block{}
}

const maxFileSize = math.MaxInt64 >> 20 // 8 TiB

func (f *file) link(b block, i int64) int64 {
	if i >= b.links {
		return 0
	}
	to := le.Uint64(f.read(b.at+blockHeader+8*i, 8))
	if to > maxFileSize {
		f.fail(b.at, "a %s block links to byte %d", b.kind, to)
		return 0
	}
	return int64(to)
}

func (f *file) fields(b block, size int) []byte {
	if b.fieldsAt()+int64(size) > b.end {
		f.fail(b.at, "a %s block is too short", b.kind)
	}
	return f.read(b.fieldsAt(), size)
}

// description is block for the blocks that describe the recording, whose number is limited.
func (f *file) description(at int64, kinds ...string) block {
	b := f.block(at, kinds...)
	if b.at == 0 {
		return b
	}
	if f.starts = append(f.starts, at); len(f.starts) > maxBlocks {
		f.fail(at, "more than %d blocks describe the recording", maxBlocks)
	}
	return b
}

// chain follows a list of blocks, whose first links each lead to the next.
func (f *file) chain(first int64, kind string) iter.Seq[block] {
	return func(yield func(block) bool) {
		seen := map[int64]bool{}
		for b := f.description(first, kind); b.at != 0 && f.err == nil && yield(b); b = f.description(f.link(b, 0), kind) {
			if seen[b.at] = true; seen[f.link(b, 0)] {
				f.fail(b.at, "%s blocks link in a loop", kind)
			}
		}
	}
}

func (f *file) name(at int64) string {
	b := f.description(at, "TX", "MD")
	if b.at == 0 {
		return ""
	}
	name, _, _ := bytes.Cut(f.fields(b, int(min(b.end-b.fieldsAt(), maxNameLength))), []byte{0})
	return string(name)
}

// nextStart returns where the first known block after an address starts, if there is one.
func (f *file) nextStart(after int64) (at int64, ok bool) {
	i, _ := slices.BinarySearch(f.starts, after+1)
	if i == len(f.starts) {
		return 0, false
	}
	return f.starts[i], true
}
