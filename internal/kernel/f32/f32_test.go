package f32

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/canward/canward/internal/kernel"
	"github.com/canward/canward/internal/kernel/kerneltest"
)

// spare is the number of values after each operand, which no routine may change.
const spare = 17

func randomSlices(count, length int) [][]float32 {
	random := rand.New(rand.NewPCG(uint64(count), uint64(length)))
	all := make([][]float32, count)
	for i := range all {
		all[i] = make([]float32, length+spare)
		for j := range all[i] {
			all[i][j] = [...]float32{0, 1, 1, 1, 5, 100}[random.IntN(6)] * float32(random.NormFloat64())
		}
		all[i] = all[i][:length]
	}
	return all
}

// matchTwin runs routine on the same operands at each level, and compares all their bits.
func matchTwin(t *testing.T, length int, routine func(s [][]float32)) {
	t.Helper()
	active := kernel.Active
	got, want := randomSlices(8, length), randomSlices(8, length)
	routine(got)
	kernel.Active = kernel.Plain
	routine(want)
	kernel.Active = active
	for i := range got {
		for j, value := range got[i][:length+spare] {
			if twin := want[i][:length+spare][j]; math.Float32bits(value) != math.Float32bits(twin) {
				t.Fatalf("length %d: operand %d[%d] = %g, the twin gives %g", length, i, j, value, twin)
			}
		}
	}
}

func TestElementwiseRoutinesMatchTheirTwins(t *testing.T) {
	for name, routine := range map[string]func(s [][]float32){
		"Blend":        func(s [][]float32) { Blend(s[0], 0.3, s[1], -1.7, s[2]) },
		"Mul":          func(s [][]float32) { Mul(s[0], s[1], s[2]) },
		"MulAdd":       func(s [][]float32) { MulAdd(s[0], s[1], s[2], s[0]) },
		"Clamp":        func(s [][]float32) { Clamp(s[0], s[1], s[2], s[3]) },
		"SignStep":     func(s [][]float32) { SignStep(s[0], s[1], s[2], s[3], s[4]) },
		"Rectify":      func(s [][]float32) { Rectify(s[0]) },
		"RectifySlope": func(s [][]float32) { RectifySlope(s[0], s[1]) },
		"Pool":         func(s [][]float32) { Pool(s[0], s[1], s[2]) },
		"PoolSlope":    func(s [][]float32) { PoolSlope(s[0], s[1], s[2]) },
		"Exp":          func(s [][]float32) { Exp(s[0], s[1]) },
		"Sigmoid":      func(s [][]float32) { Sigmoid(s[0], s[1]) },
		"Tanh":         func(s [][]float32) { Tanh(s[0], s[1]) },
		"CellSlope":    func(s [][]float32) { CellSlope(s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]) },
		"Adam": func(s [][]float32) {
			Rectify(s[2])
			Adam(s[0], s[1], s[2], s[3], 0.01, 1.5)
		},
	} {
		t.Run(name, func(t *testing.T) {
			kerneltest.EachLevel(t, func(t *testing.T) {
				for _, length := range []int{0, 1, 7, 8, 9, 15, 16, 17, 67, 1001} {
					matchTwin(t, length, routine)
				}
			})
		})
	}
}

func TestProductsMatchTheirTwins(t *testing.T) {
	const stride = 90
	kerneltest.EachLevel(t, func(t *testing.T) {
		for _, size := range []Size{{1, 1, 1}, {2, 3, 5}, {3, 64, 4}, {7, 67, 3}, {13, 33, 2}, {21, 85, 5}, {12, 45, 3}} {
			matchTwin(t, stride*stride, func(s [][]float32) {
				m := func(i int) Matrix { return Matrix{s[i], stride - i} }
				Multiply(m(0), Repeated(s[3]), m(4), m(5), size)
				MultiplyTransposed(m(1), m(1), m(4), m(5), size)
				MultiplyByTransposed(m(2), m(3), m(4), m(5), Size{size.Rows, size.Columns, size.Depth * DotLanes})
			})
		}
	})
}

func TestFunctionsAreAccurate(t *testing.T) {
	x := randomSlices(1, 5000)[0]
	got := make([]float32, len(x))
	for _, tc := range []struct {
		name     string
		routine  func(dst, x []float32)
		exact    func(float64) float64
		absolute float64
	}{
		{"Exp", Exp, func(x float64) float64 { return math.Exp(min(x, 87)) }, 2e-38},
		{"Sigmoid", Sigmoid, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, 2e-38},
		{"Tanh", Tanh, math.Tanh, 3e-7},
	} {
		tc.routine(got, x)
		for i := range x {
			if want := tc.exact(float64(x[i])); math.Abs(float64(got[i])-want) > max(tc.absolute, 4e-7*math.Abs(want)) {
				t.Fatalf("%s(%g) = %g, want %g", tc.name, x[i], got[i], want)
			}
		}
	}
}

func TestFMARoundsOnce(t *testing.T) {
	s := randomSlices(3, 2000)
	// Sums that a float64 rounds to halfway between two float32s, normal and subnormal.
	a := append([]float32{1 + 0x1p-23, 0x1p-75 + 0x1p-98}, s[0]...)
	b := append([]float32{0x1p-24 - 0x1p-47, 0x1p-75 - 0x1p-98}, s[1]...)
	c := append([]float32{1 + 0x1p-23, 0x1p-127 + 0x1p-149}, s[2]...)
	exact := func(x float32) *big.Float { return big.NewFloat(float64(x)).SetPrec(500) }
	for i := range a {
		sum := exact(a[i])
		want, _ := sum.Mul(sum, exact(b[i])).Add(sum, exact(c[i])).Float32()
		if got := fma(a[i], b[i], c[i]); got != want {
			t.Errorf("fma(%x, %x, %x) = %x, want %x", a[i], b[i], c[i], got, want)
		}
	}
}

func TestShortOperandsPanic(t *testing.T) {
	short, long := make([]float32, 15), make([]float32, 16)
	for name, call := range map[string]func(){
		"Mul":      func() { Mul(long, long, short) },
		"Multiply": func() { Multiply(Matrix{long, 4}, Repeated(long), Matrix{long, 4}, Matrix{short, 4}, Size{4, 4, 4}) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func BenchmarkMultiply(b *testing.B) {
	size := Size{64, 64, 67}
	operand := func(stride int) Matrix { return Matrix{Make(67 * 67), stride} }
	dst, x, weights := operand(64), operand(67), operand(64)
	for b.Loop() {
		Multiply(dst, dst, x, weights, size)
	}
	b.ReportMetric(float64(2*size.Rows*size.Columns*size.Depth)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
}
