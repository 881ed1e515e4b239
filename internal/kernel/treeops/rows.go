package treeops

import (
	"math"
	"slices"
)

// Entry is a row on its way down a growing tree: the row's number in the low
// half, and a tag of the grower's choosing in the high half.
type Entry uint64

// NewEntry joins a row's number and a tag.
func NewEntry(row int, tag uint32) Entry { return Entry(tag)<<32 | Entry(uint32(row)) }

// Row returns the row's number.
func (e Entry) Row() int { return int(uint32(e)) }

// Tag returns the tag.
func (e Entry) Tag() uint32 { return uint32(e >> 32) }

// Partition moves the entries whose value, column[row*stride], is not above limit
// to the front, keeps the order on both sides, and returns the size of the front.
// Spare is overwritten.
func Partition[V uint8 | uint16 | float32](entries, spare []Entry, column []V, stride int, limit V) int {
	spare = spare[:len(entries)]
	right := 0
	for i, e := range entries {
		entries[i-right], spare[right] = e, e
		right += oneIf(column[e.Row()*stride] > limit)
	}
	copy(entries[len(entries)-right:], spare[:right])
	return len(entries) - right
}

// PartitionBins is Partition for a column of bins. The entries must be rows of it: no kernel checks.
func PartitionBins[B uint8 | uint16](entries, spare []Entry, column []B, limit B) int {
	right, done := partitionVector(entries, spare[:len(entries)], column, limit)
	if !done {
		return Partition(entries, spare, column, 1, limit)
	}
	copy(entries[len(entries)-right:], spare[:right])
	return len(entries) - right
}

// SumOfOnes returns the number of entries whose bin is 1, not 0, and the sum of
// their tags. The entries are as for PartitionBins.
func SumOfOnes(entries []Entry, column []uint16) (count int, tags uint32) {
	done, count, tags := sumOfOnesVector(entries, column)
	for _, e := range entries[done:] {
		bin := column[e.Row()]
		count, tags = count+int(bin), tags+e.Tag()*uint32(bin)
	}
	return count, tags
}

// Ranges stores each column's least and greatest value among the entries, with NaN
// as -Inf. They must be rows of table, which is len(low) wide: no kernel checks.
func Ranges(low, high []float32, entries []Entry, table []float32) {
	high = high[:len(low)]
	if rangesVector(low, high, entries, table) {
		return
	}
	for column := range low {
		low[column], high[column] = float32(math.Inf(1)), float32(math.Inf(-1))
	}
	for _, e := range entries {
		for column, value := range table[e.Row()*len(low):][:len(low)] {
			if value != value {
				value = float32(math.Inf(-1))
			}
			if value < low[column] {
				low[column] = value
			}
			if value > high[column] {
				high[column] = value
			}
		}
	}
}

// Above stores, for each column, the number of entries that are above its
// threshold, or else the sum of their tags. The entries are as for Ranges.
func Above(dst []uint32, thresholds []float32, entries []Entry, table []float32, byTag bool) {
	dst = dst[:len(thresholds)]
	if aboveVector(dst, thresholds, entries, table, byTag) {
		return
	}
	clear(dst)
	for _, e := range entries {
		weight := uint32(1)
		if byTag {
			weight = e.Tag()
		}
		for column, value := range table[e.Row()*len(dst):][:len(dst)] {
			dst[column] += weight * uint32(oneIf(value > thresholds[column]))
		}
	}
}

// MatchLimit is the most values that Match looks among.
const MatchLimit = 8

// Match fills dst with the places in known of values[0], values[stride] and so on,
// and reports whether each is there. Known is sorted, without repeats.
func Match(dst []uint16, known, values []float32, stride int) bool {
	done, ok := matchVector(dst, known, values[:(len(dst)-1)*stride+1], stride)
	for i := done; i < len(dst) && ok; i++ {
		at := slices.Index(known, values[i*stride])
		dst[i], ok = uint16(at), at >= 0
	}
	return ok
}
