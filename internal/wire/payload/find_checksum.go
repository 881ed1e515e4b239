package payload

import "slices"

const (
	// With fewer different payloads, one of the many candidates may fit by chance.
	minChecksumPayloads = 40
	// AUTOSAR has a data ID for each value of a counter of this many bits.
	saltBits = 4
)

// search is the payloads of one message, which all have one length.
type search struct {
	series, distinct Series
	changed          Mask
	id               uint32
	length           uint8
}

// FindChecksum returns the checksum of an ID's payloads of one length, or nil.
func FindChecksum(series Series, id uint32, length int) *Checksum {
	s := search{series: series, distinct: series.distinct(400), id: id, length: uint8(length)}
	if len(s.distinct) < minChecksumPayloads || length < 2 {
		return nil
	}
	s.changed = series.Changed()
	places := s.places()
	if len(places) == 0 {
		return nil
	}
	// A rule for the whole payload comes first, since it holds for the bits that never moved too.
	for _, find := range []func(Field) *Checksum{s.wholeSum, s.crc(), s.partialSum} {
		for _, field := range places {
			if found := find(field); found != nil {
				return found
			}
		}
	}
	return nil
}

// places lists the fields that may be a checksum, likeliest first. In a sum or an XOR
// any byte follows from the others; the checksum is the one that moves whenever they do.
func (s *search) places() (places []Field) {
	for _, width := range []uint8{32, 16, 8, 4} {
		for bit := int(s.length)*8 - int(width); bit >= 0; bit -= int(min(width, 8)) {
			field := Field{Word: uint8(bit / 64), Shift: uint8(bit % 64), Width: width}
			if !field.inside() {
				continue
			}
			if places = append(places, field); width > 8 {
				places = append(places, Field{Word: field.Word, Shift: 64 - field.Shift - width, Width: width, BigEndian: true})
			}
		}
	}
	return slices.DeleteFunc(append(places, tsc1Place), func(field Field) bool { return !s.lively(field) || field.Width%4 == 0 && s.follows(field) })
}

var tsc1Place, xbrPlace = Field{Shift: 60, Width: 3}, Field{Shift: 60, Width: 4}

func (s *search) lively(field Field) bool {
	if field.Mask()&^s.changed[field.Word] != 0 {
		return false
	}
	var steps [256]int
	for before, after := range s.distinct.Steps {
		steps[uint8((field.Get(after)-field.Get(before))&field.Max())]++
	}
	// Any other sum of a counter and a calm payload counts too, and passes for a second counter.
	counts := slices.Max(steps[:])*10 > len(s.distinct)*9
	return steps[0]*4 < len(s.distinct) && !counts
}

func (s *search) wholeSum(field Field) *Checksum {
	if field.Width > 8 {
		return nil
	}
	for _, algorithm := range []Algorithm{Sum, NegatedSum, XOR} {
		if c := (Checksum{Field: field, Algorithm: algorithm, Length: s.length}); field != tsc1Place && s.fits(&c) {
			return &c
		}
	}
	c := Checksum{Field: field, Algorithm: XBRSum, Length: 8, Constant: s.id>>24 + s.id>>16&0xFF + s.id>>8&0xFF + s.id&0xFF}
	if field == tsc1Place {
		c.Algorithm = TSC1Sum
	}
	if (field == tsc1Place || field == xbrPlace) && c.Holds(s.series) {
		return &c
	}
	return nil
}

// follows reports whether a field keeps its distance from one other, as a copy does, and as two temperatures may for nearly all of training.
func (s *search) follows(field Field) bool {
	for bit := 0; bit < 8*int(s.length); bit += int(field.Width) {
		other := Field{Word: uint8(bit / 64), Shift: uint8(bit % 64), Width: field.Width}
		distance := func(data *Data) uint32 { return (field.Get(data) - other.Get(data)) & field.Max() }
		usual, apart := distance(s.distinct[len(s.distinct)/2]), 0
		for _, data := range s.distinct {
			if distance(data) != usual {
				if apart++; apart > len(s.distinct)/missEvery {
					break
				}
			}
		}
		if other != field && apart <= len(s.distinct)/missEvery {
			return true
		}
	}
	return false
}

// crc returns a search for CRCs, with a data ID that is fixed or that a counter chooses.
func (s *search) crc() func(Field) *Checksum {
	var counters []Field
	for _, counter := range FindCounters(s.series, int(s.length), Mask{}) {
		counters = append(counters, Field{Word: counter.Word, Shift: counter.Shift, Width: min(counter.Width, saltBits)})
	}
	a, b := s.distinct.pairAlikeIn(counters)
	return func(field Field) *Checksum {
		// Each byte takes a thousand tries, so in a long frame only the two usual ones get them.
		if own := (&Checksum{Field: field}).ownByte(); field.Width == 8 && s.length > 8 && own > 0 && own < s.length-1 {
			return nil
		}
		for c := range crcs(field, s.length, a, b) {
			if s.fits(&c) || field.Width == 8 && slices.ContainsFunc(counters, func(counter Field) bool { return s.fitsSalted(&c, counter) }) {
				return new(c)
			}
		}
		return nil
	}
}

func (s *search) partialSum(field Field) *Checksum {
	if field.Width != 4 && field.Width != 8 {
		return nil
	}
	if c, ok := weightedSum(s.series, field, s.length); ok && s.fits(&c) {
		return &c
	}
	return nil
}

// fits takes the constant from one payload and tries it on the others.
func (s *search) fits(c *Checksum) bool {
	sample := s.distinct[len(s.distinct)/2]
	if have, bare := c.Get(sample), c.Expected(sample); c.Algorithm <= NegatedSum || c.Algorithm == WeightedSum {
		c.Constant = (have - bare) & c.Max()
	} else {
		c.Constant = have ^ bare
	}
	return c.Holds(s.distinct) && c.Holds(s.series)
}

// fitsSalted is fits with a constant for each value of a counter.
func (s *search) fitsSalted(c *Checksum, counter Field) bool {
	c.Salts = nil
	salts := make([]uint8, counter.Max()+1)
	for _, data := range s.distinct {
		salts[counter.Get(data)] = uint8(c.Get(data) ^ c.Expected(data))
	}
	c.Salts, c.Counter = salts, counter
	return c.Holds(s.distinct) && c.Holds(s.series)
}

// pairAlikeIn returns two payloads that agree in some fields, if there are any such.
func (s Series) pairAlikeIn(fields []Field) (a, b *Data) {
	for i, a := range s {
		for _, b := range slices.Backward(s[i+1:]) {
			if !slices.ContainsFunc(fields, func(f Field) bool { return f.Get(a) != f.Get(b) }) {
				return a, b
			}
		}
	}
	return s[0], s[1]
}

func (s Series) distinct(most int) (distinct Series) {
	seen := map[Data]bool{}
	for _, data := range s {
		if data != nil && !seen[*data] {
			seen[*data] = true
			if distinct = append(distinct, data); len(distinct) == most {
				break
			}
		}
	}
	return distinct
}
