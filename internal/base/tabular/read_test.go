package tabular

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

type sampleRow struct {
	Plain  int64
	Delta  int32   `parquet:",delta"`
	Word   string  `parquet:",dict"`
	Sparse *int64  `parquet:",dict"`
	Real   float64 `parquet:",split"`
	Flag   bool
	List   []int32 `parquet:",list"`
}

// sampleFile has several row groups of several pages. It also returns each row as readRows spells it.
func sampleFile(t *testing.T, count int, options ...parquet.WriterOption) (file []byte, want []string) {
	t.Helper()
	var out bytes.Buffer
	writer := parquet.NewGenericWriter[sampleRow](&out, append(options, parquet.MaxRowsPerRowGroup(200), parquet.PageBufferSize(256))...)
	for i := range count {
		row, sparse := sampleRow{Plain: int64(i * i), Delta: int32(-3 * i), Word: fmt.Sprint("w", i/9), Real: float64(i) / 4, Flag: i%5 == 0}, "null"
		if i%3 > 0 {
			row.Sparse, sparse = new(int64(i%7)), fmt.Sprint(i%7)
		}
		list := []byte{byte(i), 2, 3}[:i%4]
		for _, element := range list {
			row.List = append(row.List, int32(element))
		}
		if _, err := writer.Write([]sampleRow{row}); err != nil {
			t.Fatal(err)
		}
		want = append(want, fmt.Sprintf("%d %d %x %s %v %d %x ", row.Plain, row.Delta, row.Word, sparse, row.Real, 1-min(i%5, 1), list))
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes(), want
}

func readRows(file []byte) (rows []string, err error) {
	r, err := Open(io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file))))
	for err == nil {
		var batch []Vector
		var count int
		batch, count, err = r.Next(50)
		for row := range count {
			var text []byte
			for i, v := range batch {
				switch index, kind := v.Index[row], r.Columns[i].Kind; {
				case index == Null:
					text = append(text, "null "...)
				case kind == Real:
					text = fmt.Appendf(text, "%v ", v.Reals[index])
				case kind == Text || kind == Bytes:
					text = fmt.Appendf(text, "%x ", v.Bytes(index))
				default:
					text = fmt.Appendf(text, "%d ", v.Integers[index])
				}
			}
			rows = append(rows, string(text))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return rows, err
}

func TestEveryCompressionAndPageVersionReadsBack(t *testing.T) {
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Gzip, &parquet.Brotli, &parquet.Zstd, &parquet.Lz4Raw} {
		for version := 1; version <= 2; version++ {
			file, want := sampleFile(t, 500, parquet.Compression(codec), parquet.DataPageVersion(version))
			if rows, err := readRows(file); err != nil || !slices.Equal(rows, want) {
				t.Errorf("%v, version %d: read %d rows that differ from the %d written, error %v", codec, version, len(rows), len(want), err)
			}
		}
	}
}

func TestADamagedLengthTakesLittleMemory(t *testing.T) {
	// As a varint, nearly 2^31, or half that with a sign. After 0xFC, the length of a list.
	huge := []byte{0xFC, 0xFE, 0xFF, 0xFF, 0xFF, 0x07}
	for _, codec := range []compress.Codec{&parquet.Uncompressed, &parquet.Snappy, &parquet.Lz4Raw} {
		whole, _ := sampleFile(t, 12, parquet.Compression(codec))
		file, refused := withoutChecksums(t, whole), 0
		for at := range len(file) - len(huge) {
			damaged := slices.Clone(file)
			copy(damaged[at:], huge)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if _, err := readRows(damaged); err != nil {
				refused++
			}
			if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 4*usualPageBytes {
				t.Fatalf("%v: damage at byte %d took %d MB", codec, at, (after.TotalAlloc-before.TotalAlloc)>>20)
			}
		}
		if refused < len(file)/2 {
			t.Errorf("%v: only %d of %d damaged files were refused", codec, refused, len(file))
		}
	}
}

// withoutChecksums makes a file like those of pandas, whose damage reaches the decoders. The checksums become zeros of the same size.
func withoutChecksums(t *testing.T, file []byte) []byte {
	t.Helper()
	opened, err := parquet.OpenFile(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	for _, column := range opened.Metadata().RowGroups[0].Columns {
		chunk := &column.MetaData
		at := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
		for end := at + chunk.TotalCompressedSize; at < end; {
			var header format.PageHeader
			size, err := decodeThrift(file[at:], &header)
			if err != nil {
				t.Fatal(err)
			}
			sum := binary.AppendVarint(nil, int64(header.CRC))
			place := file[at+int64(bytes.Index(file[at:], sum)):][:len(sum)]
			for i := range place {
				place[i] &= 0x80
			}
			at += int64(size) + int64(header.CompressedPageSize)
		}
	}
	return file
}
