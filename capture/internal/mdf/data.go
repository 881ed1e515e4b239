package mdf

import (
	"io"

	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/inflate"
)

// dataBlocks walks the blocks behind one data link: a plain block (DT, SD), a
// compressed one (DZ), or a chain of lists of them (DL), perhaps with a header (HL).
type dataBlocks struct {
	*file
	pieceSize int64

	pending  int64 // the address of the next block
	list     block
	listed   int64 // how many of the list's links have been followed
	at, end  int64 // what is left of the current plain block
	unwalked int64 // bytes of the file that this walk has not covered; lists that repeat themselves run out
}

var dataKinds = []string{"DT", "SD", "DZ", "DL", "HL", "LD", "DV"}

func (f *file) openData(link int64, bufferSize int) format.Window {
	blocks := &dataBlocks{file: f, pending: link, pieceSize: int64(bufferSize), unwalked: f.content.Size()}
	return format.NewWindow(inflate.NewReader(f.budget, blocks.next), bufferSize)
}

func (d *dataBlocks) next(into *inflate.Block) error {
	for d.at >= d.end {
		b := d.nextBlock()
		if err := d.takeError(); err != nil {
			return err
		}
		switch b.kind {
		case "":
			return io.EOF
		case "DZ":
			return d.loadPacked(into, b)
		}
		d.at, d.end = b.fieldsAt(), b.end
	}
	size := min(d.end-d.at, d.pieceSize)
	d.at += size
	return into.Load(io.NewSectionReader(d.content, d.at-size, size), uint64(size))
}

// nextBlock returns the next block that holds data, or the zero block after the last.
func (d *dataBlocks) nextBlock() block {
	for d.err == nil && d.advance() {
		b := d.block(d.pending, dataKinds...)
		d.pending = 0
		d.checkExtent(&b)
		switch b.kind {
		case "HL":
			d.pending = d.link(b, 0)
		case "DL":
			d.list, d.listed = b, 0
		case "LD", "DV":
			d.fail(b.at, "the records are stored column by column: save the file as MDF 4.10 or 4.11")
		default:
			return b
		}
	}
	return block{}
}

// advance finds the next link that is not nil, if there is one.
func (d *dataBlocks) advance() bool {
	for d.pending == 0 && d.list.at != 0 && d.err == nil {
		if d.listed++; d.listed < d.list.links {
			d.pending = d.link(d.list, d.listed)
		} else {
			d.pending, d.list = d.link(d.list, 0), block{}
		}
	}
	return d.pending != 0
}

// checkExtent makes sure that a block overlaps no other. It first corrects the
// length of a last block that was still growing when the recording stopped.
func (d *dataBlocks) checkExtent(b *block) {
	limit, followed := d.nextStart(b.at)
	if limit = min(limit, d.content.Size()); !followed {
		limit = d.content.Size()
	}
	if d.stale&staleLastLength != 0 && (b.kind == "DT" || b.kind == "SD") && !d.advance() {
		b.end = limit
	}
	if b.end > limit && limit < d.content.Size() {
		d.fail(b.at, "a %s block claims %d bytes, but another starts after %d", b.kind, b.end-b.at, limit-b.at)
	}
	if d.unwalked -= min(b.end, limit) - b.at; d.unwalked < 0 {
		d.fail(b.at, "data blocks overlap, or their lists link in a loop")
	}
}

func (d *dataBlocks) loadPacked(into *inflate.Block, b block) error {
	const fieldsSize, deflate, transposeAndDeflate = 24, 0, 1
	fields := d.fields(b, fieldsSize)
	at, size := b.fieldsAt()+fieldsSize, le.Uint64(fields[16:])
	packing := inflate.Packing{Size: le.Uint64(fields[8:]), Offset: b.at}
	switch method := fields[2]; {
	case size > uint64(b.end-at):
		d.fail(b.at, "a DZ block of %d bytes claims to hold %d", b.end-b.at, size)
	case method == transposeAndDeflate:
		packing.RowSize = int(min(le.Uint32(fields[4:]), inflate.MaxBlockSize))
	case method != deflate:
		d.fail(b.at, "compression method %d is not deflate: save the file as MDF 4.10 or 4.11", method)
	}
	if err := d.takeError(); err != nil {
		return err
	}
	return into.LoadPacked(io.NewSectionReader(d.content, at, int64(size)), size, packing)
}
