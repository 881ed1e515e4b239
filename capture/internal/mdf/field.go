package mdf

import (
	"math"
	"math/bits"
)

// Kinds of channel, kinds of master, types of data and types of conversion.
const (
	variableChannel, masterChannel, virtualChannel = 1, 2, 6
	timeSync                                       = 1

	unsignedLittle, unsignedBig, signedLittle, signedBig, floatLittle, floatBig = 0, 1, 2, 3, 4, 5

	identity, linear, rational, interpolatedTable, table = 0, 1, 2, 4, 5
)

type channel struct {
	at                        int64
	kind, dataType, bitOffset uint8
	byteOffset, bits          uint32
}

func (f *file) readChannel(b block) channel {
	fields := f.fields(b, 12)
	return channel{b.at, fields[0], fields[2], fields[3], le.Uint32(fields[4:]), le.Uint32(fields[8:])}
}

// field is a whole number in a record. One that is absent reads as zero.
type field struct {
	at        int
	mask      uint64
	constant  uint64
	values    *[256]uint8 // by raw value, where a table converts it
	shift     uint8
	bigEndian bool
	present   bool
}

// slack is how many bytes must be addressable past a record, since a field is always loaded as eight.
const slack = 8

func (f *field) get(record []byte) uint64 {
	word := le.Uint64(record[f.at : f.at+8])
	if f.bigEndian {
		word = bits.ReverseBytes64(word)
	}
	raw := word>>(f.shift&63)&f.mask | f.constant
	if f.values != nil {
		return uint64(f.values[uint8(raw)])
	}
	return raw
}

func (f *file) bitsOf(c channel, recordSize int) field {
	if c.kind == virtualChannel || c.bits == 0 {
		return field{present: true}
	}
	span := uint64(c.bitOffset) + uint64(c.bits)
	size := (span + 7) / 8
	if span > 64 || uint64(c.byteOffset)+size > uint64(recordSize) {
		f.fail(c.at, "a channel lies outside its record, or is wider than 64 bits")
		return field{}
	}
	bits := field{present: true, at: int(c.byteOffset), shift: c.bitOffset, mask: math.MaxUint64 >> (64 - c.bits)}
	if c.dataType == unsignedBig || c.dataType == signedBig || c.dataType == floatBig {
		bits.bigEndian, bits.shift = true, bits.shift+uint8(64-8*size)
	}
	return bits
}

// readField reads a frame's member. Conversions to text, such as "Rx" for 0, leave it as it is.
func (f *file) readField(b block, recordSize int) field {
	c := f.readChannel(b)
	if c.dataType == floatLittle || c.dataType == floatBig {
		f.fail(b.at, "a member of a CAN frame is not a whole number")
	}
	member := f.bitsOf(c, recordSize)
	switch kind, p := f.readConversion(b); {
	case kind == linear && len(p) >= 2 && member.mask == 0:
		member.constant = uint64(p[0])
	case kind == linear && len(p) >= 2 && (p[0] != 0 || p[1] != 1):
		if member.mask > math.MaxUint8 {
			f.fail(b.at, "a member of a CAN frame is scaled")
		}
		member.values = tabulate(func(raw float64) float64 { return p[0] + p[1]*raw })
	case (kind == table || kind == interpolatedTable) && member.mask <= math.MaxUint8:
		member.values = tabulate(func(raw float64) float64 { return nearest(p, raw) })
	}
	return member
}

func tabulate(convert func(raw float64) float64) *[256]uint8 {
	var values [256]uint8
	for raw := range values {
		values[raw] = uint8(max(0, min(convert(float64(raw)), math.MaxUint8)))
	}
	return &values
}

// nearest returns the value whose key is closest, from keys and values in turn.
func nearest(pairs []float64, key float64) (value float64) {
	best := math.Inf(1)
	for ; len(pairs) >= 2; pairs = pairs[2:] {
		if distance := math.Abs(pairs[0] - key); distance < best {
			best, value = distance, pairs[1]
		}
	}
	return value
}

func (f *file) readConversion(channel block) (kind uint8, parameters []float64) {
	const fixedFields, maxParameters = 24, 64
	b := f.description(f.link(channel, 4), "CC")
	if b.at == 0 {
		return identity, nil
	}
	fields := f.fields(b, fixedFields)
	parameters = make([]float64, min(le.Uint16(fields[6:]), maxParameters))
	values := f.fields(b, fixedFields+8*len(parameters))[fixedFields:]
	for i := range parameters {
		parameters[i] = math.Float64frombits(le.Uint64(values[8*i:]))
	}
	return fields[0], parameters
}

// clock is the channel that holds a record's time.
type clock struct {
	field
	float         bool
	signBit       uint64  // of a signed integer
	scale, offset float64 // to nanoseconds
}

func (f *file) readClock(b block, recordSize int) clock {
	c := f.readChannel(b)
	time := clock{field: f.bitsOf(c, recordSize), scale: 1e9}
	time.float = c.dataType == floatLittle || c.dataType == floatBig
	if c.dataType == signedLittle || c.dataType == signedBig {
		time.signBit = time.mask ^ time.mask>>1
	}
	if c.bits == 0 || c.dataType > floatBig || time.float && c.bits != 32 && c.bits != 64 {
		f.fail(b.at, "the time channel is not a number")
	}
	switch kind, p := f.readConversion(b); {
	case kind == identity:
	case kind == linear && len(p) >= 2:
		time.scale, time.offset = p[1]*1e9, p[0]*1e9
	case kind == rational && len(p) >= 6 && p[0] == 0 && p[3] == 0 && p[4] == 0:
		time.scale, time.offset = p[1]/p[5]*1e9, p[2]/p[5]*1e9
	default:
		f.fail(b.at, "the time channel's conversion, of type %d, is not linear", kind)
	}
	return time
}

func (c *clock) value(raw uint64) float64 {
	switch {
	case c.float && c.mask == math.MaxUint64:
		return math.Float64frombits(raw)
	case c.float:
		return float64(math.Float32frombits(uint32(raw)))
	}
	return float64(int64(raw^c.signBit) - int64(c.signBit))
}

// nanoseconds fails for what is no number, or lies centuries from the start.
func (c *clock) nanoseconds(value float64) (int64, bool) {
	value = math.RoundToEven(value*c.scale + c.offset)
	return int64(value), value > -1<<62 && value < 1<<62
}
