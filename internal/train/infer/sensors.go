package infer

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/canward/canward/internal/base/parallel"
	"github.com/canward/canward/internal/engine/profile"
)

const (
	// Each of this many blocks of time is predicted from a fit on the others.
	blocks = 5
	// A sensor's error is this quantile of those predictions' errors. Calibration then finds what lasts beyond it.
	errorQuantile = 0.95
	// A term earns its place by taking the error down to this share, while that is still over leastError of the range.
	termGain, leastError = 0.75, 0.02
	// A sensor is kept if its error is under this share of the range, and it speeds up and slows down with its signal.
	mostError, leastMoveFit = 0.15, 0.7
	// A term is a near copy of those already chosen if they leave less of it than this.
	leastNews = 0.002

	// A relation between any but speeds must have held for this long, through so many swings of a quarter of the range.
	provingTime, provingSwings = 55 * time.Second, 3
	// A copy is off by under this share of a range of at least so many values; a law of motion, by under that.
	copyError, copyRange = 0.08, 150
	// What steps through its range faster is a command, which its copy may follow or not.
	copySteps   = 5
	motionError = 0.1
	// A signal rests at a value if its median is within this share of its range.
	restingShare = 0.05
)

// fitSensors gives each signal its virtual sensors. It keeps the earlier ones of a signal that these stretches hardly move.
func fitSensors(bus *profile.Bus, stretches []Stretch) {
	sample(bus, []*profile.Bus{bus}, []Recording{{stretches}}).fitEach(func(f fitter) {
		if earlier := f.signal.Sensors; len(earlier) == 0 || f.showsRange() {
			if f.signal.Sensors = f.sensors(); len(earlier) > 0 && earlier[0].Bus != 0 && !hasOwnLaw(f.signal) {
				borrow(f.signal, earlier[0])
			}
		}
		// Short of a law, a sensor only speaks for or against a leap.
		if !f.signal.Continuous() && !slices.ContainsFunc(f.signal.Sensors, func(s profile.Sensor) bool { return s.Proven }) {
			f.signal.Sensors = nil
		}
	})
}

// fitEach calls a function for each signal that may have sensors, on several cores.
func (s *sampling) fitEach(fit func(fitter)) {
	if len(s.rows) < minRows {
		return
	}
	candidates := candidatesOf(s)
	parallel.Each(len(candidates), func(i int) {
		if target := candidates[i]; target.Form == profile.Level && s.bus.Signals[target.Signal].Measured() {
			fit(fitter{s, candidates, target, &s.bus.Signals[target.Signal]})
		}
	})
}

// fitter finds the sensors of one signal.
type fitter struct {
	*sampling
	candidates []*candidate
	target     *candidate
	signal     *profile.Signal
}

// showsRange reports whether the rows cover most of what the signal has ever done.
func (f fitter) showsRange() bool {
	var low, high float32 = math.MaxFloat32, -math.MaxFloat32
	for row := range f.rows {
		if level := f.rows[row][f.target.Signal].Level; f.valid[row][f.target.Signal] {
			low, high = min(low, level), max(high, level)
		}
	}
	return high-low > 0.75*f.signal.Range()
}

// sensors returns up to two that share no message with the signal or with each other, since an attacker forges whole messages, and one of its own message.
func (f fitter) sensors() (sensors []profile.Sensor) {
	used := []int32{f.signal.Message}
	for range profile.MaxSensors - 1 {
		sensor, ok := f.best(func(input int32) bool { return !slices.Contains(used, f.bus.Signals[input].Message) })
		if !ok {
			break
		}
		for input := range sensor.Inputs {
			used = append(used, f.bus.Signals[input].Message)
		}
		sensors = append(sensors, sensor)
	}
	if sensor, ok := f.best(func(input int32) bool {
		return input != f.target.Signal && f.bus.Signals[input].Message == f.signal.Message
	}); ok {
		sensor.Inside = true
		sensors = append(sensors, sensor)
	}
	return sensors
}

// best adds terms one by one, each the one that explains the most of what is left, for as long as that pays on other blocks of time.
func (f fitter) best(allowed func(input int32) bool) (best profile.Sensor, ok bool) {
	// What the chosen terms leave of each candidate's fit with the target, and of its own length.
	fits, lengths := slices.Clone(f.target.fits), slices.Repeat([]float64{1}, len(f.candidates))
	var terms []profile.Term
	var bases [][]float64
	for range profile.MaxTerms {
		next, gain := -1, 0.0
		for i, c := range f.candidates {
			if g := fits[i] * fits[i] / lengths[i]; lengths[i] > leastNews && g > gain && allowed(c.Signal) && (c.Form != profile.Product || allowed(c.Factor)) {
				next, gain = i, g
			}
		}
		if next < 0 || len(terms) == 0 && gain < 0.3 {
			break
		}
		terms = append(terms, f.candidates[next].Term)
		sensor, fitted := f.crossFit(terms)
		if fitted && (!ok || sensor.Error < termGain*best.Error) {
			best, ok = sensor, true
		}
		if ok && (best.Error < leastError*f.signal.Range() || len(terms) == 1 && f.proven(&best)) {
			break
		}
		basis := slices.Clone(f.candidates[next].fits)
		for _, earlier := range bases {
			floats.AddScaled(basis, -earlier[next], earlier)
		}
		floats.Scale(1/math.Sqrt(lengths[next]), basis)
		floats.AddScaled(fits, -fits[next]/math.Sqrt(lengths[next]), basis)
		for i, share := range basis {
			lengths[i] -= share * share
		}
		bases = append(bases, basis)
	}
	if !ok || best.Error > mostError*f.signal.Range() || !f.movesWith(&best) {
		return best, false
	}
	best.Proven = f.proven(&best)
	return best, true
}

// crossFit fits some terms to all rows, and takes their error from fits that each left out the block which they predict.
func (f fitter) crossFit(terms []profile.Term) (sensor profile.Sensor, ok bool) {
	var x [][profile.MaxTerms + 2]float64 // one, the terms and the target
	n := len(terms) + 1
	for row, samples := range f.rows {
		if !f.valid[row][f.target.Signal] || slices.ContainsFunc(terms, func(t profile.Term) bool { return !f.believed(row, &t) }) {
			continue
		}
		values := [profile.MaxTerms + 2]float64{1}
		for i := range terms {
			values[1+i] = float64(terms[i].Of(samples))
		}
		values[n] = float64(samples[f.target.Signal].Level)
		x = append(x, values)
	}
	if len(x) < minRows {
		return sensor, false
	}
	var all moments
	var parts [blocks]moments
	for row := range x {
		all.add(x[row][:n+1])
		parts[row*blocks/len(x)].add(x[row][:n+1])
	}
	whole, ok := all.solve(n, &moments{})
	if !ok {
		return sensor, false
	}
	var weights [blocks][]float64
	for block := range parts {
		// A block may hold all that a signal ever did, and the rest then determine nothing.
		if n == 2 && f.signal.Inertial && f.bus.Signals[terms[0].Signal].Inertial {
			weights[block] = whole // that two speeds agree needs no second proof
		} else if weights[block], ok = all.solve(n, &parts[block]); !ok {
			return sensor, false
		}
	}
	errors := make([]float64, len(x))
	for row := range x {
		errors[row] = math.Abs(floats.Dot(weights[row*blocks/len(x)], x[row][:n]) - x[row][n])
	}
	slices.Sort(errors)
	sensor = profile.Sensor{Terms: slices.Clone(terms), Offset: float32(whole[0]), Error: float32(errors[int(errorQuantile*float64(len(errors)-1))])}
	for i := range terms {
		sensor.Terms[i].Weight = float32(whole[1+i])
	}
	return sensor, true
}

// moments are the sums of products that a least-squares fit needs.
type moments [profile.MaxTerms + 2][profile.MaxTerms + 2]float64

func (m *moments) add(values []float64) {
	for i, a := range values {
		for j := i; j < len(values); j++ {
			m[i][j] += a * values[j]
		}
	}
}

// solve returns the weights of the first n values that best give the next, without some rows.
func (m *moments) solve(n int, without *moments) ([]float64, bool) {
	gram, right, scales := mat.NewSymDense(n, nil), mat.NewVecDense(n, nil), make([]float64, n)
	for i := range scales {
		scales[i] = 1 / math.Sqrt(max(m[i][i], 1e-9))
	}
	for i := range n {
		for j := i; j < n; j++ {
			gram.SetSym(i, j, (m[i][j]-without[i][j])*scales[i]*scales[j])
		}
		right.SetVec(i, (m[i][n]-without[i][n])*scales[i])
	}
	var cholesky mat.Cholesky
	var weights mat.VecDense
	if !cholesky.Factorize(gram) || cholesky.SolveVecTo(&weights, right) != nil {
		return nil, false
	}
	return floats.MulTo(scales, scales, weights.RawVector().Data), true
}

func (f fitter) movesWith(sensor *profile.Sensor) bool {
	predicted, actual := make([]float64, len(f.rows)), make([]float64, len(f.rows))
	for row, samples := range f.rows {
		if f.valid[row][f.target.Signal] && !slices.ContainsFunc(sensor.Terms, func(t profile.Term) bool { return !f.believed(row, &t) }) {
			predicted[row], actual[row] = float64(sensor.Predict(samples)), float64(samples[f.target.Signal].Level)
		} else if row > 0 {
			predicted[row], actual[row] = predicted[row-1], actual[row-1]
		}
	}
	return fitOf(f.moves(predicted), f.moves(actual)) >= leastMoveFit
}

// proven tells a law from a relation that holds in one gear, or under one load: the engine's
// and the battery's signals fit each other closely for minutes, and then part. A law is a
// copy of a fine signal, or ties the vehicle's speeds to each other or to how it turns and accelerates.
func (f fitter) proven(sensor *profile.Sensor) bool {
	speeds := f.signal.Inertial && !slices.ContainsFunc(sensor.Terms, func(t profile.Term) bool { return !f.bus.Signals[t.Signal].Inertial })
	// Training in which the vehicle never drove shows no law.
	if speeds || sensor.Inside || !f.bus.KnowsSpeed() {
		return speeds
	}
	first, share := &sensor.Terms[0], sensor.Error/f.signal.Range()
	input := &f.bus.Signals[first.Signal]
	// Units differ, but nothing is nothing in all of them.
	fromZero := math.Abs(float64(sensor.Offset)) < copyError/2*float64(max(f.signal.High, -f.signal.Low))
	// Two fine fields hold one number by no accident, so that needs less proof.
	same := sensor.Identity() && fromZero && share < copyError/2 && f.signal.Range() >= 3*copyRange && (f.prompt(f.signal) || f.prompt(input))
	if time.Duration(len(f.rows))*f.step < provingTime || !same && (f.swings(f.target.Signal) < provingSwings || !f.prompt(f.signal)) {
		return false
	}
	// A drive that turned one way only shows as much, if both fields have room for the other.
	bipolar := f.aboutCentre(f.target.Signal) || f.restsAtZero(f.target.Signal) && f.restsAtZero(first.Signal)
	if sensor.Copy() && first.Form == profile.Magnitude {
		return fromZero && share < copyError/2 && f.signal.Range() >= copyRange
	}
	if sensor.Copy() {
		// A pedal and a torque can fit as well, until a control unit overrules the driver. A true copy differs by its unit at most.
		octaves := math.Log2(math.Abs(float64(first.Weight)))
		released := !input.Signed && quantile(f.sampling, first.Signal, 0.1) == 0 || !f.signal.Signed && quantile(f.sampling, f.target.Signal, 0.1) == 0
		identical := math.Abs(octaves) < 1.5*copyError && (fromZero || bipolar) || math.Abs(octaves-math.Round(octaves)) < copyError/2 && !released && fromZero
		// An engine's speed follows the wheels' for as long as one gear is in.
		alike := same && input.Inertial || input.Inertial == f.signal.Inertial && (f.signal.Range() >= copySteps*float32(f.signal.MaxStep) || same && input.Continuous())
		return f.signal.Range() >= copyRange && alike && (identical && share < copyError || share < copyError/2 && bipolar)
	}
	motion := first.Form == profile.Product && input.Continuous() || first.Form == profile.Rate && input.Inertial
	return motion && len(sensor.Terms) < profile.MaxTerms && !f.signal.Inertial && share < motionError && bipolar
}

// aboutCentre reports whether a signal swings to both sides of where it mostly is, as steering, yaw and acceleration do.
func (s *sampling) aboutCentre(index int32) bool {
	signal := &s.bus.Signals[index]
	centre := (quantile(s, index, 0.5) - float32(signal.Low)) / signal.Range()
	return centre > 0.15 && centre < 0.85 && (signal.Signed || signal.Low > signal.High/3)
}

// restsAtZero reports whether a signal is mostly at the middle of its field, and has left it to both sides.
func (s *sampling) restsAtZero(index int32) bool {
	signal := &s.bus.Signals[index]
	return math.Abs(float64(quantile(s, index, 0.5))-float64(signal.Zero())) < restingShare*float64(signal.Range()) && signal.Low < signal.Zero() && signal.High > signal.Zero()
}
