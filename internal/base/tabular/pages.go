package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// Most writers keep a page to one MiB. Some put a whole row group in it.
const (
	usualPageBytes = 8 << 20 // more is believed only if the footer agrees
	maxPageBytes   = 512 << 20
	maxPageValues  = 64 << 20
	maxHeaderBytes = 1 << 20
	maxFooterBytes = 256 << 20
)

var errDamagedPage = errors.New("a page is damaged")

// pages reads one column's pages. The library's reader takes memory for any
// length that a page claims; this one first holds each against the footer.
type pages struct {
	leaf   *parquet.Column
	file   *io.SectionReader
	groups []format.RowGroup // that are still to come

	chunk   *format.ColumnMetaData
	at, end int64
	left    int64 // values in the chunk

	packed, plain []byte
	page          page
}

// next returns a page that lasts until the next call.
func (p *pages) next() (*page, error) {
	for p.left <= 0 {
		if len(p.groups) == 0 {
			return nil, errors.New("it has too few rows")
		}
		p.chunk, p.groups = &p.groups[0].Columns[p.leaf.Index()].MetaData, p.groups[1:]
		if p.at = p.chunk.DictionaryPageOffset; p.at == 0 {
			p.at = p.chunk.DataPageOffset
		}
		p.end, p.left = min(p.at+p.chunk.TotalCompressedSize, p.file.Size()), p.chunk.NumValues
	}
	header, err := p.readHeader()
	if err == nil {
		err = p.readBody(header)
	}
	if err == nil {
		err = p.unpack(header)
	}
	return &p.page, err
}

func decodeThrift(data []byte, into any) (size int, err error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	err = thrift.NewDecoder(reader).Decode(into)
	return reader.BytesRead(), err
}

// readHeader reads more and more, since nothing says how long a header is.
func (p *pages) readHeader() (*format.PageHeader, error) {
	for most := int64(256); most <= maxHeaderBytes; most *= 16 {
		if err := p.read(max(min(most, p.end-p.at), 0)); err != nil {
			return nil, err
		}
		var header format.PageHeader
		if size, err := decodeThrift(p.packed, &header); err == nil {
			p.at += int64(size)
			return &header, nil
		}
	}
	return nil, fmt.Errorf("%w: its header at byte %d makes no sense", errDamagedPage, p.at)
}

func (p *pages) read(size int64) error {
	p.packed = resized(p.packed, int(size))
	_, err := p.file.ReadAt(p.packed, p.at)
	return err
}

// resized leaves room after the end, as the library's bit unpacking reads on.
func resized(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size+64)[:size] }

func (p *pages) readBody(header *format.PageHeader) error {
	packed, plain := int64(header.CompressedPageSize), int64(header.UncompressedPageSize)
	if packed < 0 || packed > p.end-p.at || plain < 0 || plain > max(p.chunk.TotalUncompressedSize, usualPageBytes) {
		return fmt.Errorf("%w: it claims more bytes than its column has", errDamagedPage)
	}
	if max(packed, plain) > maxPageBytes {
		return fmt.Errorf("a page has over %d MiB; save the file with smaller row groups", maxPageBytes>>20)
	}
	if err := p.read(packed); err != nil {
		return err
	}
	if p.at += packed; header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(p.packed) {
		return fmt.Errorf("%w: its checksum is wrong", errDamagedPage)
	}
	return nil
}

func (p *pages) unpack(header *format.PageHeader) (err error) {
	page, size := &p.page, int(header.UncompressedPageSize)
	switch v1, v2, dictionary := &header.DataPageHeader, &header.DataPageHeaderV2, &header.DictionaryPageHeader; {
	case header.Type == format.DictionaryPage && dictionary.Valid && dictionary.V.NumValues >= 0:
		page.isDictionary, page.count, page.encoding = true, int(dictionary.V.NumValues), format.Plain
		page.data, err = p.decompress(p.packed, size)
		return err
	case header.Type == format.DataPage && v1.Valid:
		if err = p.begin(v1.V.NumValues, v1.V.Encoding); err != nil {
			return err
		}
		if page.data, err = p.decompress(p.packed, size); err != nil {
			return err
		}
		repetitions := page.cutLevels(p.leaf.MaxRepetitionLevel())
		return page.decodeLevels(p.leaf, repetitions, page.cutLevels(p.leaf.MaxDefinitionLevel()))
	case header.Type == format.DataPageV2 && v2.Valid:
		if err = p.begin(v2.V.NumValues, v2.V.Encoding); err != nil {
			return err
		}
		page.data = p.packed
		repetitions, definitions := page.cut(int(v2.V.RepetitionLevelsByteLength)), page.cut(int(v2.V.DefinitionLevelsByteLength))
		if compressed := v2.V.IsCompressed; compressed.V || !compressed.Valid {
			if page.data, err = p.decompress(page.data, max(size-len(repetitions)-len(definitions), 0)); err != nil {
				return err
			}
		}
		return page.decodeLevels(p.leaf, repetitions, definitions)
	}
	return fmt.Errorf("%w: it is of no known kind", errDamagedPage)
}

func (p *pages) begin(count int32, encoding format.Encoding) error {
	if count < 0 || int64(count) > p.left {
		return fmt.Errorf("%w: it claims more values than its column has", errDamagedPage)
	}
	if count > maxPageValues {
		return fmt.Errorf("a page has over %d values; save the file with smaller row groups", maxPageValues)
	}
	p.left, p.page.isDictionary, p.page.count, p.page.encoding = p.left-int64(count), false, int(count), encoding
	return nil
}

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // only a bad option fails
	return decoder
})

// decompress never makes more than size bytes.
func (p *pages) decompress(packed []byte, size int) (plain []byte, err error) {
	if p.chunk.Codec == format.Uncompressed || len(packed) == 0 {
		return packed, nil
	}
	p.plain = resized(p.plain, size)
	made := 0
	switch p.chunk.Codec {
	case format.Snappy:
		if made, err = snappy.DecodedLen(packed); err == nil && made == size {
			_, err = snappy.Decode(p.plain, packed)
		}
	case format.Zstd:
		plain, err = zstdDecoder().DecodeAll(packed, p.plain[:0])
		p.plain, made = plain, len(plain)
	case format.Lz4Raw:
		made, err = lz4.UncompressBlock(packed, p.plain)
	case format.Gzip:
		var stream io.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(packed)); err == nil {
			made, err = readWhole(stream, p.plain)
		}
	case format.Brotli:
		made, err = readWhole(brotli.NewReader(bytes.NewReader(packed)), p.plain)
	default:
		return nil, fmt.Errorf("its compression, %v, is not supported; save it with Snappy or Zstandard", p.chunk.Codec)
	}
	if err != nil || made != size {
		return nil, fmt.Errorf("%w: it does not unpack to the %d bytes that it claims", errDamagedPage, size)
	}
	return p.plain, nil
}

// readWhole goes on to the stream's end, where its checksum is, and counts what dst has no room for.
func readWhole(stream io.Reader, dst []byte) (int, error) {
	size, err := io.ReadFull(stream, dst)
	if err != nil {
		return size, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return size + int(more), err
}
