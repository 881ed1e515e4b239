package tabular

import (
	"errors"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/canward/canward/internal/base/parallel"
)

// These count cells, so that a wide table takes no more memory than a narrow one.
const (
	batchCells    = 1 << 16
	rowGroupCells = 1 << 22
	pageSize      = 64 << 10
)

type parquetWriter struct {
	file           *parquet.GenericWriter[any]
	cells          [][]parquet.Value // of the batch, by column
	reals          [][]float32       // likewise, of the kind Real: a sixth of the memory to pass between cores
	bytes          []byte            // that those of the kind Bytes point into
	next           int               // column
	batch, inGroup int               // cells
}

// orderedGroup keeps the columns in their order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

// newParquetWriter keeps to the encodings of the format's first version, which every reader has.
func newParquetWriter(to io.Writer, columns []Column) *parquetWriter {
	nodes := [...]parquet.Node{
		Integer: parquet.Encoded(parquet.Int(32), &parquet.RLEDictionary),
		Real:    parquet.Leaf(parquet.FloatType),
		Instant: parquet.TimestampAdjusted(parquet.Nanosecond, false),
		Text:    parquet.Encoded(parquet.String(), &parquet.RLEDictionary),
		Bytes:   parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain),
	}
	var root orderedGroup
	for _, column := range columns {
		root.fields = append(root.fields, parquet.Group{column.Name: nodes[column.Kind]}.Fields()...)
	}
	file := parquet.NewGenericWriter[any](to, parquet.NewSchema("table", root),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.PageBufferSize(pageSize))
	return &parquetWriter{file: file, cells: make([][]parquet.Value, len(columns)), reals: make([][]float32, len(columns))}
}

func (w *parquetWriter) add(value parquet.Value) {
	w.cells[w.next] = append(w.cells[w.next], value)
	w.next++
}

func (w *parquetWriter) Hex(value uint32, _ int) { w.add(parquet.Int32Value(int32(value))) }

func (w *parquetWriter) Reals(values []float32) {
	for i, value := range values {
		w.reals[w.next+i] = append(w.reals[w.next+i], value)
	}
	w.next += len(values)
}

func (w *parquetWriter) Instant(nanoseconds int64) { w.add(parquet.Int64Value(nanoseconds)) }

func (w *parquetWriter) Text(text string) {
	if cells := w.cells[w.next]; len(cells) > 0 && string(cells[len(cells)-1].ByteArray()) == text {
		w.add(cells[len(cells)-1])
	} else {
		w.Bytes([]byte(strings.ToValidUTF8(text, "?")))
	}
}

func (w *parquetWriter) Bytes(data []byte) {
	w.bytes = append(w.bytes, data...)
	w.add(parquet.ByteArrayValue(w.bytes[len(w.bytes)-len(data):]))
}

func (w *parquetWriter) EndRow() error {
	if w.batch, w.next = w.batch+len(w.cells), 0; w.batch < batchCells {
		return nil
	}
	if err := w.writeBatch(); err != nil || w.inGroup < rowGroupCells {
		return err
	}
	w.inGroup = 0
	return w.file.Flush()
}

func (w *parquetWriter) writeBatch() error {
	columns, errs := w.file.ColumnWriters(), make([]error, len(w.cells))
	parallel.Each(len(columns), func(i int) {
		cells := w.cells[i]
		for _, value := range w.reals[i] {
			cells = append(cells, parquet.FloatValue(value))
		}
		_, errs[i] = columns[i].WriteRowValues(cells)
		w.cells[i], w.reals[i] = cells[:0], w.reals[i][:0]
	})
	w.inGroup, w.batch, w.bytes = w.inGroup+w.batch, 0, w.bytes[:0]
	return errors.Join(errs...)
}

func (w *parquetWriter) Close() error {
	if err := w.writeBatch(); err != nil {
		return err
	}
	return w.file.Close()
}
