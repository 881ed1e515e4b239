// Command f32 writes the assembly of package f32.
package main

import "github.com/mmcloughlin/avo/build"

func main() {
	build.ConstraintExpr("!noasm")
	for _, set := range []instructionSet{avx2, avx512} {
		multiply(set, "multiplyWide", set.wideVectors, 4)
		multiply(set, "multiplyNarrow", 1, 8)
		dots(set)
		for _, formula := range formulas {
			elementwise(set, formula)
		}
	}
	build.Generate()
}
