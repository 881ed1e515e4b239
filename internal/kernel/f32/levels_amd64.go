//go:build !noasm

package f32

import "github.com/canward/canward/internal/kernel"

func init() {
	levels[kernel.AVX2] = routines{
		lanes: 8, wideColumns: 16,
		multiplyWide: multiplyWideAVX2, multiplyHalf: multiplyHalfAVX2, multiplyNarrow: multiplyNarrowAVX2, dots: dotsAVX2,
		blend: blendAVX2, mul: mulAVX2, mulAdd: mulAddAVX2, clamp: clampAVX2, signStep: signStepAVX2,
		rectify: rectifyAVX2, rectifySlope: rectifySlopeAVX2, pool: poolAVX2, poolSlope: poolSlopeAVX2,
		exp: expAVX2, sigmoid: sigmoidAVX2, tanh: tanhAVX2, cellSlope: cellSlopeAVX2, adam: adamAVX2,
	}
	levels[kernel.AVX512] = routines{
		lanes: 16, wideColumns: 64,
		multiplyWide: multiplyWideAVX512, multiplyHalf: multiplyHalfAVX512, multiplyNarrow: multiplyNarrowAVX512, dots: dotsAVX512,
		blend: blendAVX512, mul: mulAVX512, mulAdd: mulAddAVX512, clamp: clampAVX512, signStep: signStepAVX512,
		rectify: rectifyAVX512, rectifySlope: rectifySlopeAVX512, pool: poolAVX512, poolSlope: poolSlopeAVX512,
		exp: expAVX512, sigmoid: sigmoidAVX512, tanh: tanhAVX512, cellSlope: cellSlopeAVX512, adam: adamAVX512,
	}
}
