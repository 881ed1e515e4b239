package tree

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/canward/canward/internal/kernel/treeops"
	"github.com/canward/canward/internal/learn"
)

// classEntries returns each class's rows, with their weights as whole numbers
// whose sum fits in 31 bits even if a bootstrap draws every row five times.
func classEntries(table *learn.Table) [][]entry {
	scale := 1.0
	if table.Weights != nil {
		total := 0.0
		for _, weight := range table.Weights {
			total += float64(weight)
		}
		scale = (1 << 28) / total
	}
	byClass := make([][]entry, table.Classes)
	for class, count := range table.Counts() {
		byClass[class] = make([]entry, 0, count)
	}
	for row, class := range table.Y {
		if weight := table.Weight(row); weight > 0 {
			byClass[class] = append(byClass[class], treeops.NewEntry(row, uint32(math.Ceil(float64(weight)*scale))))
		}
	}
	return byClass
}

// draws maps a random byte to how often a bootstrap draws one row. In a large
// table that follows the Poisson distribution of mean 1, which needs no shuffling.
var draws = func() (table [256]uint8) {
	rest := table[:]
	for count, share := range []int{94, 94, 47, 16, 4, 1} {
		rest = rest[copy(rest, slices.Repeat([]uint8{uint8(count)}, share)):]
	}
	return table
}()

// drawRows returns, in dst, the rows that one tree learns from, and stores each class's mass.
func drawRows(dst []entry, masses []mass, byClass [][]entry, bootstrap bool, random *rand.Rand) []entry {
	n := 0
	for class, rows := range byClass {
		var dice uint64
		first, total := n, uint32(0)
		for i, e := range rows {
			weight := e.Tag()
			if bootstrap {
				if i%8 == 0 {
					dice = random.Uint64()
				}
				weight *= uint32(draws[uint8(dice)])
				dice >>= 8
			}
			dst[n] = treeops.NewEntry(e.Row(), weight)
			n, total = n+int(-weight>>31), total+weight
		}
		masses[class] = newMass(n-first, total)
	}
	if n == 0 && bootstrap { // a tiny table can draw nothing
		return drawRows(dst, masses, byClass, false, random)
	}
	return dst[:n]
}
