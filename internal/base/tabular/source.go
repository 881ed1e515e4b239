package tabular

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
)

// source decodes one column, a page ahead of its reader. Its Vector holds the rows of the page that are left.
type source struct {
	Vector
	kind     Kind
	list     bool
	unsigned bool
	unit     int64   // of an Instant
	divisor  float64 // of a decimal number, which is stored as an integer

	inUse *decoded
	ahead chan *decoded

	// The rest is fetch's.
	pages      pages
	dictionary decoded
	counting   []int32 // 0, 1, 2 and so on
}

// decoded is a page's rows, and the memory that the next but one takes over.
type decoded struct {
	rows   Vector
	err    error
	own    Vector // the values, unless they are a dictionary's
	stored encoding.Values
	count  int // of own
}

func newSource(column *parquet.Column, file *io.SectionReader, groups []format.RowGroup) (s *source, ok bool) {
	leaf := column
	for len(leaf.Columns()) == 1 {
		leaf = leaf.Columns()[0]
	}
	if !leaf.Leaf() {
		return nil, false
	}
	s = &source{unit: 1, ahead: make(chan *decoded, 1), pages: pages{leaf: leaf, file: file, groups: groups}}
	s.kind = s.kindOf(leaf.Type())
	if s.list = leaf.MaxRepetitionLevel() > 0; s.list {
		ok, s.kind = s.kind == Integer && leaf.MaxRepetitionLevel() == 1, Bytes
		return s, ok
	}
	return s, leaf == column
}

func (s *source) kindOf(t parquet.Type) Kind {
	if logical := t.LogicalType(); logical != nil {
		switch logical := logical.Value.(type) {
		case *format.StringType, *format.EnumType:
			return Text
		case *format.TimestampType:
			s.unit = int64(logical.Unit.Value.Duration())
			return Instant
		case *format.TimeType:
			s.unit = int64(logical.Unit.Value.Duration())
			return Instant
		case *format.DecimalType:
			s.divisor = math.Pow10(int(logical.Scale))
			return Real
		case *format.IntType:
			s.unsigned = !logical.IsSigned
		}
	}
	switch t.Kind() {
	case parquet.Float, parquet.Double:
		return Real
	case parquet.Int96:
		return Instant
	case parquet.ByteArray, parquet.FixedLenByteArray:
		return Bytes
	default:
		return Integer
	}
}

// advance takes the next page, which may be empty.
func (s *source) advance() error {
	if s.inUse == nil {
		s.inUse = new(decoded)
		s.fetch(new(decoded))
	}
	free := s.inUse
	if s.inUse = <-s.ahead; s.inUse.err == nil {
		s.Vector = s.inUse.rows
		go s.fetch(free)
	}
	return s.inUse.err
}

func (s *source) fetch(d *decoded) {
	defer func() {
		if cause := recover(); cause != nil {
			d.err = fmt.Errorf("%v", cause)
		}
		s.ahead <- d
	}()
	if s.list {
		d.err = s.loadLists(d)
	} else {
		d.err = s.load(d)
	}
}

func (s *source) load(d *decoded) error {
	chunk := s.pages.chunk
	page, err := s.pages.next()
	if s.pages.chunk != chunk {
		s.dictionary = decoded{}
	}
	switch {
	case err != nil:
		return err
	case page.isDictionary:
		s.dictionary, d.rows = decoded{}, Vector{} // the page in use may hold the last one
		return s.decode(&s.dictionary, page)
	case page.usesDictionary():
		d.rows = s.dictionary.own
		d.own.Index, err = page.indexes(d.own.Index, s.dictionary.count)
		d.rows.Index = d.own.Index
	default:
		if err = s.decode(d, page); err != nil {
			return err
		}
		for len(s.counting) < page.count {
			s.counting = append(s.counting, int32(len(s.counting)))
		}
		d.rows = d.own
		d.rows.Index = s.counting[:page.count]
	}
	if err == nil && page.count < len(page.definitions) {
		d.rows.Index = withNulls(d.rows.Index, page.definitions, byte(s.pages.leaf.MaxDefinitionLevel()))
	}
	return err
}

func withNulls(index []int32, levels []byte, defined byte) []int32 {
	all := slices.Repeat([]int32{Null}, len(levels))
	for row := range all {
		if levels[row] == defined {
			all[row], index = index[0], index[1:]
		}
	}
	return all
}

// decode makes a page's values d's own.
func (s *source) decode(d *decoded, page *page) (err error) {
	if d.stored, err = page.values(s.pages.leaf.Type(), d.stored); err != nil {
		return err
	}
	v, data := &d.own, &d.stored
	v.Integers, v.Reals, v.offsets = v.Integers[:0], v.Reals[:0], nil
	switch data.Kind() {
	case encoding.Boolean:
		for i := range min(page.count, 8*len(data.Boolean())) {
			v.Integers = append(v.Integers, int64(data.Boolean()[i/8]>>(i%8)&1))
		}
	case encoding.Int32:
		if s.unsigned {
			v.Integers = scaled(v.Integers, data.Uint32(), 1)
		} else {
			v.Integers = scaled(v.Integers, data.Int32(), s.unit)
		}
	case encoding.Int64:
		v.Integers = scaled(v.Integers, data.Int64(), s.unit)
	case encoding.Int96:
		const unixEpoch = 2440588 // as a Julian day
		for _, t := range data.Int96() {
			v.Integers = append(v.Integers, (int64(t[2])-unixEpoch)*int64(24*time.Hour)+t.Int64())
		}
	case encoding.Float:
		v.Reals = scaled(v.Reals, data.Float(), 1)
	case encoding.Double:
		v.Reals = append(v.Reals, data.Double()...)
	case encoding.ByteArray:
		v.bytes, v.offsets = data.ByteArray()
	case encoding.FixedLenByteArray:
		var size int
		v.bytes, size = data.FixedLenByteArray()
		for i := range len(v.bytes)/size + 1 {
			v.offsets = append(v.offsets, uint32(i*size))
		}
	}
	if s.divisor != 0 {
		v.decodeDecimals(s.divisor)
	}
	if d.count = page.count; max(len(v.Integers), len(v.Reals), len(v.offsets)-1) < page.count {
		return errors.New("a page has too few values")
	}
	return nil
}

func scaled[To int64 | float64, From int32 | uint32 | int64 | float32](dst []To, values []From, factor To) []To {
	dst = slices.Grow(dst, len(values))[:len(values)]
	for i, value := range values {
		dst[i] = To(value) * factor
	}
	return dst
}

// decodeDecimals takes integers, or longer ones that are stored as big-endian two's complement.
func (v *Vector) decodeDecimals(divisor float64) {
	v.Reals = scaled(v.Reals, v.Integers, 1)
	var number, wrap big.Int
	for i := range int32(len(v.offsets) - 1) {
		digits := v.Bytes(i)
		if number.SetBytes(digits); len(digits) > 0 && digits[0] >= 0x80 {
			number.Sub(&number, wrap.Lsh(big.NewInt(1), uint(8*len(digits))))
		}
		value, _ := number.Float64()
		v.Reals = append(v.Reals, value)
	}
	for i := range v.Reals {
		v.Reals[i] /= divisor
	}
}

// loadLists takes all of a row group's pages, since a list may run from one into the next.
func (s *source) loadLists(d *decoded) error {
	lists := Vector{Index: d.rows.Index[:0], bytes: d.rows.bytes[:0], offsets: append(d.rows.offsets[:0], 0)}
	for more := true; more; more = s.pages.left > 0 {
		if err := s.load(d); err != nil {
			return err
		}
		for i, element := range d.rows.Index {
			if s.pages.page.repetitions[i] == 0 {
				lists.Index, lists.offsets = append(lists.Index, int32(len(lists.Index))), append(lists.offsets, 0)
			}
			if element != Null {
				if uint64(d.rows.Integers[element]) > math.MaxUint8 {
					return errors.New("a list holds a number that is no byte")
				}
				lists.bytes = append(lists.bytes, byte(d.rows.Integers[element]))
			}
			lists.offsets[len(lists.offsets)-1] = uint32(len(lists.bytes))
		}
	}
	d.rows = lists
	return nil
}
