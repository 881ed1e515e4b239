package main

import "math"

// Each formula does what its twin in package f32 does, in the same order.
var formulas = []formula{
	{"blend", "dst, a, b", "p, q", func(l lanes) {
		l.set("dst", l.fma(l.scalar("q"), l.get("b"), l.mul(l.scalar("p"), l.get("a"))))
	}},
	{"mul", "dst, a, b", "", func(l lanes) {
		l.set("dst", l.mul(l.get("a"), l.get("b")))
	}},
	{"mulAdd", "dst, a, b, c", "", func(l lanes) {
		l.set("dst", l.fma(l.get("a"), l.get("b"), l.get("c")))
	}},
	{"clamp", "dst, x, low, high", "", func(l lanes) {
		l.set("dst", l.clamp(l.get("x"), l.get("low"), l.get("high")))
	}},
	{"signStep", "x, slope, step, low, high", "", func(l lanes) {
		slope, step, zero := l.get("slope"), l.get("step"), l.number(0)
		move := l.sub(l.ifGreater(slope, zero, step), l.ifGreater(zero, slope, step))
		l.set("x", l.clamp(l.add(l.get("x"), move), l.get("low"), l.get("high")))
	}},
	{"rectify", "x", "", func(l lanes) {
		l.set("x", l.larger(l.number(0), l.get("x")))
	}},
	{"rectifySlope", "slope, y", "", func(l lanes) {
		l.set("slope", l.ifGreater(l.get("y"), l.number(0), l.get("slope")))
	}},
	{"pool", "dst, even, odd", "", func(l lanes) {
		l.set("dst", l.larger(l.number(0), l.larger(l.get("even"), l.get("odd"))))
	}},
	{"poolSlope", "even, odd, slope", "", func(l lanes) {
		even, odd := l.get("even"), l.get("odd")
		live := l.ifGreater(l.larger(even, odd), l.number(0), l.get("slope"))
		toOdd := l.ifGreater(odd, even, live)
		l.set("even", l.sub(live, toOdd))
		l.set("odd", toOdd)
	}},
	{"exp", "dst, x", "", func(l lanes) {
		l.set("dst", l.exp(l.get("x")))
	}},
	{"sigmoid", "dst, x", "", func(l lanes) {
		one := l.number(1)
		l.set("dst", l.div(one, l.add(one, l.exp(l.sub(l.number(0), l.get("x"))))))
	}},
	{"tanh", "dst, x", "", func(l lanes) {
		one, x := l.number(1), l.get("x")
		l.set("dst", l.sub(one, l.div(l.number(2), l.add(one, l.exp(l.add(x, x))))))
	}},
	{"cellSlope", "input, forget, candidate, output, before, squashed, hiddenSlope, stateSlope", "", cellSlope},
	{"adam", "weights, mean, square, slope", "rate, unbias", adam},
}

func (l lanes) exp(x vector) vector {
	const rounder = 3<<22 + 127
	x = l.clamp(x, l.number(-88), l.number(87))
	biased := l.fma(x, l.number(math.Log2E), l.number(rounder))
	whole := l.sub(biased, l.number(rounder))
	rest := l.fma(whole, l.number(-0.693359375), x)
	rest = l.fma(whole, l.number(0.693359375-math.Ln2), rest)
	series := l.number(1.0 / 720)
	for _, coefficient := range []float32{1.0 / 120, 1.0 / 24, 1.0 / 6, 1.0 / 2, 1, 1} {
		series = l.fma(series, rest, l.number(coefficient))
	}
	return l.mul(series, l.asExponent(biased))
}

func cellSlope(l lanes) {
	one := l.number(1)
	sigmoidSlope := func(y vector) vector { return l.mul(y, l.sub(one, y)) }
	tanhSlope := func(y vector) vector { return l.sub(one, l.mul(y, y)) }

	hidden, output, squashed := l.get("hiddenSlope"), l.get("output"), l.get("squashed")
	state := l.fma(l.mul(hidden, output), tanhSlope(squashed), l.get("stateSlope"))
	l.set("output", l.mul(l.mul(hidden, squashed), sigmoidSlope(output)))
	input, candidate, forget := l.get("input"), l.get("candidate"), l.get("forget")
	l.set("input", l.mul(l.mul(state, candidate), sigmoidSlope(input)))
	l.set("candidate", l.mul(l.mul(state, input), tanhSlope(candidate)))
	l.set("forget", l.mul(l.mul(state, l.get("before")), sigmoidSlope(forget)))
	l.set("stateSlope", l.mul(state, forget))
}

func adam(l lanes) {
	slope := l.get("slope")
	mean := l.fma(l.number(0.9), l.get("mean"), l.fma(l.number(0.1), slope, l.number(1e-30)))
	square := l.fma(l.number(0.999), l.get("square"), l.fma(l.mul(l.number(0.001), slope), slope, l.number(1e-30)))
	l.set("mean", mean)
	l.set("square", square)
	spread := l.fma(l.sqrt(square), l.scalar("unbias"), l.number(1e-8))
	l.set("weights", l.sub(l.get("weights"), l.div(l.mul(l.scalar("rate"), mean), spread)))
}
