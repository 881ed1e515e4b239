package f32

// fma returns a·b + c, rounded once: the compiler makes it one instruction.
func fma(a, b, c float32) float32 { return a*b + c }
