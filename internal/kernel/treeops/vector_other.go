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

func beyondVector(*[PointLanes]float32, []float32, [][PointLanes]float32, float32) (uint64, bool) {
	return 0, false
}
