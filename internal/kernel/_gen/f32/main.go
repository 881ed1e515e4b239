// Command f32 writes the assembly of package f32.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!noasm")
	for _, set := range []instructionSet{avx2, avx512} {
		multiply(set, "multiplyWide", set.wideVectors*set.lanes, 4)
		multiply(set, "multiplyHalf", set.wideVectors*set.lanes/2, 8)
		multiply(set, "multiplyNarrow", anyWidth, 8)
		dots(set)
		for _, formula := range formulas {
			elementwise(set, formula)
		}
	}
	build.Generate()
}
