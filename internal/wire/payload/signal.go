package payload

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

const (
	minSignalWidth   = 5
	maxSignalWidth   = 24
	minSignalChanges = 10
	sampledChanges   = 200
	// fieldPrice, in bits, keeps a signal from being cut up where that saves next to nothing.
	fieldPrice = 10
)

// change is one word in two neighbouring frames.
type change struct{ before, after uint64 }

// FindSignals returns the fields of one word that hold smoothly changing
// numbers. Of all the ways to cut the word into fields of either byte order, it
// takes the one whose steps can be written down in the fewest bits, and widens
// each beyond the bits that changed. A likely field wins where the series agrees with it.
func FindSignals(series Series, word uint8, taken, changed uint64, likely ...Field) (signals []Field) {
	changes, flipped := sampleChanges(series, word, ^taken)
	if len(changes) < minSignalChanges || allNoise(changes) {
		return nil
	}
	// High bits may have moved only while nobody listened.
	flipped |= series.Changed()[word]
	little, littleCost := cut(changes, word, flipped&^taken, taken, false)
	big, bigCost := cut(changes, word, flipped&^taken, taken, true)
	// The better order decides; the other may still place signals in the bits left over.
	if bigCost < littleCost {
		little, big = big, little
	}
	take := func(field Field) {
		if field.Word == word && field.Mask()&taken == 0 && smooth(changes, field) {
			signals, taken = append(signals, field), taken|field.Mask()
		}
	}
	for _, field := range likely {
		// It must cost about as little as the fields that it would replace, and cut none of them short.
		cost, whole := 0.0, true
		for _, found := range little {
			if found.Mask()&field.Mask() != 0 {
				cost, whole = cost+stepCost(changes, found)+fieldPrice, whole && bits.OnesCount64(found.Mask()&^field.Mask()) <= 1
			}
		}
		if whole && stepCost(changes, field) <= cost*1.1 {
			take(field)
		}
	}
	given, sample := len(signals), changes[0].before
	for _, field := range slices.Concat(little, big) {
		take(field)
	}
	for i := given; i < len(signals); i++ {
		signals[i] = signals[i].Widened(taken | flipped | changed | sample)
		taken |= signals[i].Mask()
	}
	for _, field := range likely {
		take(field)
	}
	slices.SortFunc(signals, func(a, b Field) int {
		return cmp.Compare(bits.TrailingZeros64(a.Mask()), bits.TrailingZeros64(b.Mask()))
	})
	return signals
}

// Widened adds the bits above a field that are not taken, up to the end of their byte. Training is
// short, so a number is wider than the bits that moved. But bits far above those may as well be
// flags, and so may one that is always set, which the caller counts as taken.
func (f Field) Widened(taken uint64) Field {
	const mostAdded, widest = 3, 16
	for range mostAdded {
		wider := f
		if wider.Width++; (f.Shift+f.Width)%8 == 0 || f.Width >= widest || wider.Mask()&^f.Mask()&taken != 0 {
			break
		}
		f = wider
	}
	return f
}

// sampleChanges spreads its picks over the series, and adds the first flips of
// every bit, since the rare carries are what ties a signal's high bits to it.
func sampleChanges(series Series, word uint8, mask uint64) (changes []change, flipped uint64) {
	var all []change
	for before, after := range series.Steps {
		if c := (change{Word(before, word), Word(after, word)}); (c.before^c.after)&mask != 0 {
			all = append(all, c)
		}
	}
	// An odd stride cannot keep step with a counter.
	stride := len(all)/sampledChanges | 1
	var twice, thrice uint64
	for i, c := range all {
		diff := (c.before ^ c.after) & mask
		if i%stride == 0 || diff&^thrice != 0 {
			changes = append(changes, c)
			thrice |= twice & diff
			twice |= flipped & diff
			flipped |= diff
		}
	}
	return changes, flipped
}

// cut finds the cheapest division of the flipped bits into fields, by dynamic programming.
func cut(changes []change, word uint8, flipped, taken uint64, bigEndian bool) ([]Field, float64) {
	if bigEndian {
		flipped, taken = bits.ReverseBytes64(flipped), bits.ReverseBytes64(taken)
	}
	var cost [65]float64
	var first [65]Field // the lowest field of the best division of the bits from here up
	for shift := 63; shift >= 0; shift-- {
		if flipped>>shift&1 == 0 {
			cost[shift] = cost[shift+1]
			continue
		}
		cost[shift] = math.Inf(1)
		for top := shift; top < min(64, shift+16) && taken>>top&1 == 0; top++ {
			if flipped>>top&1 == 0 {
				break
			}
			field := Field{Word: word, Shift: uint8(shift), Width: uint8(top - shift + 1), BigEndian: bigEndian && top/8 != shift/8}
			if bigEndian && !field.BigEndian {
				field.Shift = uint8(56 - shift/8*8 + shift%8)
			}
			if total := stepCost(changes, field) + fieldPrice + cost[top+1]; total < cost[shift] {
				cost[shift], first[shift] = total, field
			}
		}
	}
	var fields []Field
	for shift := 0; shift < 64; shift += max(1, int(first[shift].Width)) {
		if first[shift].Width > 0 {
			fields = append(fields, first[shift])
		}
	}
	return fields, cost[0]
}

// stepSizes counts the field's steps by their length in bits.
func stepSizes(changes []change, field Field) (sizes [33]int) {
	for _, c := range changes {
		sizes[bits.Len32(uint32(field.Distance(field.In(c.after), field.In(c.before))))]++
	}
	return sizes
}

// stepCost is the bits needed to give each step's size, and then its digits and sign.
func stepCost(changes []change, field Field) (cost float64) {
	for size, count := range stepSizes(changes, field) {
		if count == 0 {
			continue
		}
		digits := size
		if size == int(field.Width) {
			digits = 0 // only one step is that long: half way round
		}
		cost += float64(count) * (math.Log2(float64(len(changes))/float64(count)) + float64(digits))
	}
	return cost
}

// allNoise reports whether no three bits of a word are calm enough to be the top of a smooth field, as in a MAC. That spares a long search.
func allNoise(changes []change) bool {
	for _, bigEndian := range []bool{false, true} {
		for shift := range uint8(62) {
			sizes := stepSizes(changes, Field{Shift: shift, Width: 3, BigEndian: bigEndian})
			if (sizes[0]+sizes[1])*10 >= len(changes)*9 {
				return false
			}
		}
	}
	return true
}

// smooth reports whether nine in ten of the field's moves are under an eighth of its range.
func smooth(changes []change, field Field) bool {
	if field.Width < minSignalWidth {
		return false
	}
	moves, small := 0, 0
	for size, count := range stepSizes(changes, field) {
		if size > 0 {
			moves += count
		}
		if size > 0 && size <= int(field.Width)-3 {
			small += count
		}
	}
	return moves >= minSignalChanges && small*10 >= moves*9
}
