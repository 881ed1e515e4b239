package tabular

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// Reader reads a Parquet file's rows in batches, column by column.
type Reader struct {
	// Columns leaves out those that are nested, except that a list of integers counts as Bytes.
	Columns []Column

	sources []*source
	batch   []Vector
	left    int64 // rows
	err     error
}

// Vector is one column of a batch. Its kind says which values it has.
type Vector struct {
	// Index says which of the values each row has, or Null.
	Index    []int32
	Integers []int64 // also of the kind Instant
	Reals    []float64

	bytes   []byte
	offsets []uint32
}

// Null is the Index of a cell without a value.
const Null = -1

// Bytes returns a value of the kinds Text and Bytes. Null gives nothing.
func (v *Vector) Bytes(index int32) []byte {
	if index == Null {
		return nil
	}
	return v.bytes[v.offsets[index]:v.offsets[index+1]]
}

// Open reads a Parquet file's description of itself.
func Open(file *io.SectionReader) (r *Reader, err error) {
	defer blameFile(&err)
	opened, err := openFile(file)
	if err != nil {
		return nil, fmt.Errorf("it is damaged or cut off (%w)", err)
	}
	r = new(Reader)
	for _, group := range opened.RowGroups() {
		r.left += group.NumRows()
	}
	for _, column := range opened.Root().Columns() {
		if s, ok := newSource(column, file, opened.Metadata().RowGroups); ok {
			r.Columns, r.sources = append(r.Columns, Column{column.Name(), s.kind}), append(r.sources, s)
		}
	}
	if r.batch = make([]Vector, len(r.sources)); len(r.sources) == 0 || r.left < 0 {
		return nil, errors.New("it has no columns of numbers or text")
	}
	return r, nil
}

// openFile walks through the footer before the library does, which takes memory for as long a list as that claims.
func openFile(file *io.SectionReader) (*parquet.File, error) {
	var tail [8]byte // the footer's size, and the magic number
	end := file.Size() - int64(len(tail))
	if _, err := file.ReadAt(tail[:], end); err != nil {
		return nil, err
	}
	if size := int64(binary.LittleEndian.Uint32(tail[:])); string(tail[4:]) == "PAR1" && size <= end {
		if size > maxFooterBytes {
			return nil, fmt.Errorf("its footer claims over %d MiB", maxFooterBytes>>20)
		}
		footer := make([]byte, size)
		if _, err := file.ReadAt(footer, end-size); err != nil {
			return nil, err
		}
		if _, err := decodeThrift(footer, &struct{}{}); err != nil {
			return nil, errors.New("its footer makes no sense")
		}
	}
	return parquet.OpenFile(file, file.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
}

// Keep drops the columns that are not wanted, which then cost nothing, unless none is.
func (r *Reader) Keep(wanted func(Column) bool) {
	if !slices.ContainsFunc(r.Columns, wanted) {
		return
	}
	for i, column := range slices.Backward(r.Columns) {
		if !wanted(column) {
			r.Columns, r.sources, r.batch = slices.Delete(r.Columns, i, i+1), slices.Delete(r.sources, i, i+1), r.batch[1:]
		}
	}
}

// Next returns from one row up to most, which last until the next call, or io.EOF.
func (r *Reader) Next(most int) (batch []Vector, rows int, err error) {
	if r.left == 0 {
		return nil, 0, cmp.Or(r.err, io.EOF)
	}
	defer func() {
		if err != nil {
			r.left, r.err = 0, err
		}
	}()
	defer blameFile(&err)
	rows = int(min(int64(most), r.left))
	for i, s := range r.sources {
		for len(s.Index) == 0 {
			if err := s.advance(); err != nil {
				return nil, 0, fmt.Errorf("column %q: %w", r.Columns[i].Name, err)
			}
		}
		rows = min(rows, len(s.Index))
	}
	for i, s := range r.sources {
		r.batch[i] = s.Vector
		r.batch[i].Index, s.Index = s.Index[:rows], s.Index[rows:]
	}
	r.left -= int64(rows)
	return r.batch, rows, nil
}

// blameFile is deferred around the Parquet library, which panics on some damage.
// It wraps no error, since one that is io.EOF would pass for the end of the rows.
func blameFile(err *error) {
	cause := recover()
	if cause == nil && *err != nil {
		cause = *err
	}
	if cause != nil {
		*err = fmt.Errorf("the Parquet file cannot be read: %v", cause)
	}
}
