package treeops

import "math"

// PointLanes is the most points in a Points.
const PointLanes = 64

// Points is a leaf of a k-d tree, stored column by column.
type Points struct {
	columns []uint32
	values  [][PointLanes]float32
	present uint64
	width   int
}

// NewPoints takes at most PointLanes rows of the given width. Distances will be over the given columns only.
func NewPoints(rows []float32, width int, columns []int) Points {
	p := Points{values: make([][PointLanes]float32, len(columns)), present: 1<<(len(rows)/width) - 1, width: width}
	for i, column := range columns {
		p.columns = append(p.columns, uint32(column))
		for lane := range len(rows) / width {
			p.values[i][lane] = rows[lane*width:][:width][column]
		}
	}
	return p
}

// Bar returns the bar at which Within misses no point inside a squared distance, however it rounds.
func (p *Points) Bar(distance float64) float32 {
	const epsilon, underflow = 1.0 / (1 << 22), 1e-37
	if bar := distance*(1+float64(len(p.columns)+4)*epsilon) + underflow; bar < math.MaxFloat32 {
		return float32(bar)
	}
	return float32(math.Inf(1))
}

// Within stores each point's squared distance from query, whose last bits depend
// on the kernel, and returns a bit for each point that is not beyond bar.
func (p *Points) Within(distances *[PointLanes]float32, query []float32, bar float32) uint64 {
	query = query[:p.width]
	beyond, done := p.beyondVector(distances, query, bar)
	if !done {
		*distances = [PointLanes]float32{}
		for i, column := range p.columns {
			value := query[column]
			for lane, other := range &p.values[i] {
				distances[lane] += (value - other) * (value - other)
			}
		}
		for lane, distance := range distances {
			beyond |= uint64(oneIf(distance > bar)) << lane
		}
	}
	return p.present &^ beyond
}
