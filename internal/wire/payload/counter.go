package payload

import "slices"

// MaxCounters is how many counters one message can have.
const MaxCounters = 2

const (
	minCounterSteps = 12
	counterShare    = 0.97 // the rest may be frames that the logger lost
)

// Counter is a field that moves on by a fixed step in every frame.
type Counter struct {
	Field
	Cycle []uint8 // its values in order
	Place []uint8 // for each value of the field, its index in Cycle
}

// Advance returns how many frames it takes the counter to get from one value
// to another, or -1 if it never does.
func (c *Counter) Advance(from, to uint8) int {
	a, b := c.Place[from], c.Place[to]
	if c.Cycle[b] != to {
		return -1
	}
	if b < a {
		return int(b) + len(c.Cycle) - int(a)
	}
	return int(b - a)
}

// After returns the counter's value some frames after from.
func (c *Counter) After(from uint8, frames int) uint8 {
	return c.Cycle[(int(c.Place[from])+frames)%len(c.Cycle)]
}

// Holds reports whether the counter runs through a series.
func (c *Counter) Holds(series Series) bool {
	steps, misses := 0, 0
	allowed := int(float64(len(series)) * (1 - counterShare))
	for before, after := range series.Steps {
		steps++
		if c.Advance(uint8(c.Get(before)), uint8(c.Get(after))) != 1 {
			if misses++; misses > allowed {
				return false
			}
		}
	}
	return float64(misses) <= float64(steps)*(1-counterShare)
}

// Valid reports whether the counter's tables fit its field.
func (c *Counter) Valid() bool {
	return c.Field.Valid() && c.Width <= 8 && len(c.Place) == 1<<c.Width &&
		int(slices.Max(c.Place)) < len(c.Cycle) && uint32(slices.Max(c.Cycle)) <= c.Max()
}

// FindCounters returns the widest counters in the first length bytes, outside the taken bits.
func FindCounters(series Series, length int, taken Mask) []Counter {
	var counters []Counter
	changed := series.Changed()
	for width := uint8(8); width >= 2; width-- {
		for bit := 0; bit < length*8 && len(counters) < MaxCounters; bit++ {
			field := Field{Word: uint8(bit / 64), Shift: uint8(bit % 64), Width: width}
			if bit%8+int(width) > 8 || taken.Touches(field) || field.Mask()&^changed[field.Word] != 0 {
				continue
			}
			if counter, ok := counterIn(series, field); ok {
				counters = append(counters, counter)
				taken.Add(field)
			}
		}
	}
	return counters
}

// counterIn tries the field's commonest step, over the values that it was seen to take.
func counterIn(series Series, field Field) (Counter, bool) {
	var tally [256]int
	low, high, steps := field.Max(), uint32(0), 0
	for before, after := range series[:min(len(series), 600)].Steps {
		from, to := field.Get(before), field.Get(after)
		tally[(to-from)&field.Max()]++
		low, high, steps = min(low, to), max(high, to), steps+1
	}
	step := uint32(slices.Index(tally[:], slices.Max(tally[:field.Max()+1])))
	// A cycle that leaves values out has two steps.
	if steps < minCounterSteps || step == 0 || tally[step]*3 < steps {
		return Counter{}, false
	}
	// A cycle may leave out the top or bottom value, which often means "invalid".
	for _, span := range [][2]uint32{{0, field.Max()}, {low, high}} {
		counter := newCounter(field, span[0], span[1], field.Signed(step))
		if len(counter.Cycle) > int(field.Max()+1)/2 && counter.Holds(series) {
			return counter, true
		}
	}
	return Counter{}, false
}

func newCounter(field Field, low, high uint32, step int32) Counter {
	size := int32(high-low) + 1
	counter := Counter{Field: field, Cycle: make([]uint8, 0, size), Place: make([]uint8, field.Max()+1)}
	step = (step%size + size) % size
	for at := int32(0); at != 0 || len(counter.Cycle) == 0; {
		value := uint8(low) + uint8(at)
		counter.Place[value] = uint8(len(counter.Cycle))
		counter.Cycle = append(counter.Cycle, value)
		if at += step; at >= size {
			at -= size
		}
	}
	return counter
}
