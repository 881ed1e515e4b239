package payload

import "math/bits"

// equation says that the weights of some bits, each times its factor, add up to the last entry, modulo 256.
type equation [65]uint8

func (e *equation) subtract(other *equation, times uint8) {
	for i := range e {
		e[i] -= times * other[i]
	}
}

// weightedSum solves for what each bit of its word adds to a field. It reports whether that is a sum of bytes or fields.
func weightedSum(series Series, field Field, length uint8) (c Checksum, ok bool) {
	c = Checksum{Field: field, Algorithm: WeightedSum, Length: length, Unsure: ^field.Mask()}
	equations := c.independent(series)
	if len(equations) <= int(field.Width) {
		return c, false
	}
	var weights [64]uint8
	pivots := eliminate(equations)
	for i := range equations {
		terms := 0
		for _, factor := range equations[i][:64] {
			terms += int(min(factor, 1))
		}
		if weights[pivots[i]] = equations[i][64] & uint8(c.Max()); terms == 1 {
			c.Unsure &^= 1 << pivots[i]
		}
	}
	for _, sign := range []uint8{1, 0xFF} {
		if c.adds(&weights, sign) {
			c.completeBytes(&weights, sign)
			c.setWeights(&weights)
			return c, true
		}
	}
	return c, false
}

// independent returns an equation for each payload whose bits do not follow from those of earlier ones. It returns
// none unless the rest show the field's lowest bit, which no carry reaches, to be an XOR of the others.
func (c *Checksum) independent(series Series) (equations []equation) {
	const leastProofs = 16 // which chance gives once in 65,000 times
	var basis [64]struct{ bits, sum uint64 }
	proofs := 0
	for before, after := range series.Steps {
		from, to, change := c.covered(before, c.Word), c.covered(after, c.Word), c.Get(after)-c.Get(before)
		left, sum := from^to, uint64(change&1)
		for left != 0 && basis[bits.TrailingZeros64(left)].bits != 0 {
			known := &basis[bits.TrailingZeros64(left)]
			left, sum = left^known.bits, sum^known.sum
		}
		if left == 0 && sum != 0 {
			return nil
		} else if left == 0 {
			if from != to {
				proofs++
			}
			continue
		}
		basis[bits.TrailingZeros64(left)].bits, basis[bits.TrailingZeros64(left)].sum = left, sum
		e := equation{64: uint8(change)}
		for bit := range 64 {
			e[bit] = uint8(to>>bit&1 - from>>bit&1)
		}
		equations = append(equations, e)
	}
	if proofs < leastProofs {
		return nil
	}
	return equations
}

// eliminate leaves in each equation one bit that no other has, with a factor of one, and returns those bits.
// Equations that are independent modulo 2 always have an odd factor left, which has an inverse.
func eliminate(equations []equation) (pivots []int) {
	for i := range equations {
		e, pivot := &equations[i], 0
		for e[pivot]&1 == 0 {
			pivot++
		}
		inverse := e[pivot] // right in three bits, and each of Newton's steps doubles that
		for range 2 {
			inverse *= 2 - inverse*e[pivot]
		}
		e.subtract(new(*e), 1-inverse)
		for j := range equations {
			if factor := equations[j][pivot]; j != i && factor != 0 {
				equations[j].subtract(e, factor)
			}
		}
		pivots = append(pivots, pivot)
	}
	return pivots
}

// adds reports whether the settled weights are powers of two of one sign, and more than a copy of a number would have.
func (c *Checksum) adds(weights *[64]uint8, sign uint8) bool {
	terms := 0
	for bit, weight := range weights {
		if ones := bits.OnesCount8(weight * sign & uint8(c.Max())); c.Unsure>>bit&1 == 0 {
			if terms += ones; ones > 1 {
				return false
			}
		}
	}
	return terms > int(c.Width)
}

// completeBytes weighs the bits that hardly moved too, if all that did are parts of whole bytes that are added.
// A byte is known to be only from its lowest bit up, since a sum may take just the counter in its upper half.
func (c *Checksum) completeBytes(weights *[64]uint8, sign uint8) {
	var added, omitted uint64
	for bit, weight := range weights {
		switch whole := sign << (bit % 8) & uint8(c.Max()); {
		case c.Unsure>>bit&1 != 0:
		case weight == whole:
			added |= uint64(1) << bit & 0x0101010101010101
		case weight == 0:
			omitted |= 1 << bit
		default:
			return
		}
	}
	for rest := WholeBytes(added) &^ WholeBytes(omitted) & c.Unsure; rest != 0; rest &= rest - 1 {
		bit := bits.TrailingZeros64(rest)
		weights[bit], c.Unsure = sign<<(bit%8)&uint8(c.Max()), c.Unsure&^(1<<bit)
	}
}

func (c *Checksum) setWeights(weights *[64]uint8) {
	for bit, weight := range weights {
		for power := range c.Weights {
			c.Weights[power] |= uint64(weight>>power&1) << bit
		}
	}
}
