package tabular

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// page is the values of some rows, or a dictionary of them, unpacked but still encoded.
type page struct {
	isDictionary bool
	encoding     format.Encoding
	data         []byte
	count        int // of values that are not null
	// One for each value, null or not, if the column has such levels.
	repetitions, definitions []byte
}

// cut takes bytes off the front of the data, or as many as there are.
func (p *page) cut(size int) (front []byte) {
	size = min(max(size, 0), len(p.data))
	front, p.data = p.data[:size], p.data[size:]
	return front
}

// cutLevels takes runs that follow their size, if there are levels above zero.
func (p *page) cutLevels(highest int) []byte {
	if highest == 0 || len(p.data) < 4 {
		return nil
	}
	return p.cut(int(binary.LittleEndian.Uint32(p.cut(4))))
}

func (p *page) decodeLevels(leaf *parquet.Column, repetitions, definitions []byte) (err error) {
	if p.repetitions, err = levels(p.repetitions, repetitions, leaf.MaxRepetitionLevel(), p.count); err != nil {
		return err
	}
	defined := leaf.MaxDefinitionLevel()
	if p.definitions, err = levels(p.definitions, definitions, defined, p.count); err == nil && defined > 0 {
		p.count = bytes.Count(p.definitions, []byte{byte(defined)})
	}
	return err
}

func levels(dst, runs []byte, highest, count int) ([]byte, error) {
	if highest == 0 {
		return nil, nil
	}
	hybrid := rle.Encoding{BitWidth: bits.Len(uint(highest))}
	runs, err := trimRuns(runs, hybrid.BitWidth, count)
	if err != nil {
		return nil, err
	}
	if dst, err = hybrid.DecodeLevels(dst, runs); err != nil || len(dst) < count {
		return nil, fmt.Errorf("%w: it does not say of each value whether it is null", errDamagedPage)
	}
	return dst[:count], nil
}

// trimRuns returns as many runs as hold count values of a width in bits. A run of any length takes only a few bytes to claim.
func trimRuns(runs []byte, width, count int) ([]byte, error) {
	const mostPadding = 1024 // values after the last
	end := 0
	for count > 0 && end < len(runs) {
		header, size := binary.Uvarint(runs[end:])
		length, packed := header>>1, header&1 != 0
		if packed {
			length = 8 * min(length, maxPageValues)
		}
		if size <= 0 || length > uint64(count+mostPadding) {
			return nil, fmt.Errorf("%w: it has a run of more values than it holds", errDamagedPage)
		}
		if end, count = end+size, count-int(length); packed {
			end += int(length/8) * min(width, 32)
		} else if length > 0 {
			end += (width + 7) / 8
		}
	}
	return runs[:min(end, len(runs))], nil
}

func (p *page) usesDictionary() bool {
	return p.encoding == format.RLEDictionary || p.encoding == format.PlainDictionary //nolint:staticcheck // older writers still use it
}

// indexes returns the places of the page's values in a dictionary of a size.
func (p *page) indexes(dst []int32, size int) ([]int32, error) {
	dst = dst[:0]
	if width := p.cut(1); len(width) > 0 {
		hybrid := rle.Encoding{BitWidth: int(width[0])}
		runs, err := trimRuns(p.data, hybrid.BitWidth, p.count)
		if err == nil {
			dst, err = hybrid.DecodeInt32(dst, runs)
		}
		if err != nil {
			return nil, err
		}
	}
	// Some writers leave out zeros at the end.
	dst = append(dst, make([]int32, max(p.count-len(dst), 0))...)[:p.count]
	if slices.ContainsFunc(dst, func(i int32) bool { return uint32(i) >= uint32(size) }) {
		return nil, errors.New("a value is not in its dictionary")
	}
	return dst, nil
}

// values decodes a page that uses no dictionary, into the memory of earlier ones.
func (p *page) values(kind parquet.Type, earlier encoding.Values) (encoding.Values, error) {
	switch p.encoding {
	case format.RLE:
		whole := p.data
		runs := p.cutLevels(1)
		if trimmed, err := trimRuns(runs, 1, p.count); err != nil || len(trimmed) < len(runs) || kind.Kind() != parquet.Boolean {
			return earlier, fmt.Errorf("%w: its runs are not of its values", errDamagedPage)
		}
		p.data = whole
	case format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		var claimed uint64 // the third number of its header
		for header, i := bytes.NewReader(p.data), 0; i < 3; i++ {
			claimed, _ = binary.ReadUvarint(header)
		}
		if claimed > uint64(p.count) {
			return earlier, fmt.Errorf("%w: it claims more values than it holds", errDamagedPage)
		}
	}
	data, offsets := earlier.Data()
	return kind.Decode(kind.NewValues(data[:0], offsets[:0]), p.data, parquet.LookupEncoding(p.encoding))
}
