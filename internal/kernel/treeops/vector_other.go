//go:build !amd64 || noasm

package treeops

// Each of these reports that no vector kernel did the work.

func climbVector([]uint16, []float32, int, []float32, int, int) bool { return false }

func routeVector(*[Block]int32, []uint8, int, []wideSplit, []int32) bool { return false }

func (*GroveWalker) sumVector([]int32) bool { return false }

func softmaxVector([][Block]float32, [][Block]int32) bool { return false }

func errorsVector(_ *Mask, _, _, _ *[Block]float32, _ *[Block]uint8, _ uint8) bool { return false }

func subtractVector(_, _ [][Lanes]Pair) bool { return false }

func scanVector(*Best, *Search, [][Lanes]Pair) bool { return false }

func (*Thicket) descendVector([]uint32, []uint32, uint32) bool { return false }

func addSharesVector([][ShareLanes]float32, []uint32, []uint32, []float32) bool { return false }

func (*Thicket) loadVector([]uint32, []float32) bool { return false }

func storeMeansVector([]float32, int, [][ShareLanes]float32, int, float32) (done int) { return 0 }

func (*Points) beyondVector(*[PointLanes]float32, []float32, float32) (beyond uint64, done bool) {
	return 0, false
}

func rangesVector(_, _ []float32, _ []Entry, _ []float32) bool { return false }

func aboveVector([]uint32, []float32, []Entry, []float32, bool) bool { return false }

func matchVector(_ []uint16, _, _ []float32, _ int) (done int, ok bool) { return 0, true }

func partitionVector[B uint8 | uint16](_, _ []Entry, _ []B, _ B) (right int, done bool) {
	return 0, false
}

func sumOfOnesVector([]Entry, []uint16) (done, count int, tags uint32) { return 0, 0, 0 }
