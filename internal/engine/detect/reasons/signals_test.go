package reasons

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
)

// signals are each fault of a signal, with each ground for it. All begin with the field and its value.
func signals() []wording {
	const (
		sensor = ", while <words> would put it at <value>"
		steps  = ", where training, spikes and starts aside, had no step over <n> raw"
	)
	type check func(c *claim, read field, said []string)
	of := func(pattern string, checks ...check) wording {
		return wording{pattern, func(c *claim, said []string) {
			read := c.field(said[0], said[1])
			for _, check := range checks {
				check(c, read, said)
			}
		}}
	}
	return []wording{
		of("has <field> at <value>"+sensor, (*claim).predicted),
		of("has <field> at <value>"+steps, (*claim).largestStep),
		of("has <field> at <value> after a leap from <value>"+sensor, (*claim).leapt, (*claim).predicted),
		of("has <field> at <value> after a leap from <value>"+steps, (*claim).leapt, (*claim).largestStep),
		of("has <field> leaping about, as to <value>"+steps, (*claim).leapsAbout, (*claim).largestStep),
		of("has <field> frozen at <value>, while <words> would have moved it to <value>", (*claim).frozen),
		of("has <field> frozen at <value>, which in training never stood for <time> while the vehicle moved", (*claim).stands),
		{"has <field> at <n> against the flags that always agreed with it, such as <field> of <id>", (*claim).dissents},
		{"<ids> has <field> back at <value> after a leap from <value>" + sensor, func(c *claim, said []string) {
			read := c.field(said[1], said[2])
			c.leapt(read, said[1:])
			c.predicted(read, said)
		}},
	}
}

func values(frames log, read field) (values []float64) {
	for i := range frames {
		values = append(values, read(&frames[i]))
	}
	return values
}

// trained returns the training frames of the fact's ID and page.
func (c *claim) trained() log { return c.samePage(c.training[c.id], c.frame()) }

// tolerance is a quarter of the range that training showed, which is how wrong a forgery must be to count.
func (c *claim) tolerance(read field) float64 {
	all := values(c.trained(), read)
	return (slices.Max(all) - slices.Min(all)) / 4
}

func (c *claim) leapt(read field, said []string) {
	c.had(c.page(), read, number(said[2]))
}

// dissents checks that two flags which training nearly always has alike, or opposite, are now the other way.
func (c *claim) dissents(said []string) {
	read, twin, other := c.field(said[0], said[1]), rawField(said[2], false), c.ids(said[3])[0]
	alike := func(f *can.Frame, twins log) bool {
		sofar := twins.between(0, f.Time)
		return len(sofar) > 0 && twin(sofar.last()) == read(f)
	}
	now := alike(c.frame(), c.streams[other])
	then := c.trained().where(func(f *can.Frame) bool { return alike(f, c.training[other]) == now })
	c.expect(10*len(then) < len(c.trained()), "%d frames of training are so too", len(then))
}

func (c *claim) leapsAbout(read field, _ []string) {
	recent, least, leaps := values(c.page().between(c.fact.Time-2*second, c.fact.Time), read), c.tolerance(read)/2, 0
	for i := 1; i < len(recent); i++ {
		if math.Abs(recent[i]-recent[i-1]) > least {
			leaps++
		}
	}
	c.expect(leaps >= 3, "it leaps %d times", leaps)
}

// largestStep takes for a spike what is half undone within a tenth of a second, and for a start the 1.5 s after a zero.
func (c *claim) largestStep(_ field, said []string) {
	frames := c.trained()
	raw, started := values(frames, rawField(c.fact.Field.String(), c.signed())), int64(0)
	reach := max(int(second/9/int64(frames.periods()[0])), 1) + 1
	for i := reach; i+reach < len(raw); i++ {
		if !c.signed() && (raw[i-1] == 0 || raw[i] == 0) {
			started = frames[i].Time + 3*second/2
		}
		step, lasts := math.Abs(raw[i]-raw[i-1]), true
		for near := 1; near <= reach; near++ {
			lasts = lasts && 2*math.Abs(raw[i+near]-raw[i-near]) > step && 2*math.Abs(raw[i+near-1]-raw[i-near]) > step
		}
		if lasts && frames[i].Time > started && !c.expect(step <= number(said[len(said)-1]), "training has a step from %v to %v", raw[i-1], raw[i]) {
			return
		}
	}
}

var witness = regexp.MustCompile(`^(` + namedID + `) \((byte[^()]*)\)$`)

// expected returns what a virtual sensor should say at a time: the value that the attacker replaced or, if
// it is a witness that was forged, what the model's weights make of the witnesses' frames.
func (c *claim) expected(read field, sensor string, at int64) float64 {
	var said []string
	forged := false
	for text := range strings.SplitSeq(sensor, " and ") {
		if named := witness.FindStringSubmatch(text); c.expect(named != nil, "%q is no field of an ID", text) {
			id := c.ids(named[1])[0]
			said, forged = append(said, id+" "+named[2]), forged || id != c.id && c.traffic.between(0, c.fact.Time).of(id).last().Label != can.Normal
		}
	}
	bus := c.model.Profile.Buses[0]
	signal := &bus.Signals[c.fact.Signal]
	index := slices.IndexFunc(signal.Sensors, func(s profile.Sensor) bool {
		var inputs []string
		for input := range s.Inputs {
			inputs = append(inputs, fmt.Sprint(bus.Messages[bus.Signals[input].Message].Key, " ", bus.Signals[input].Field))
		}
		return slices.Equal(slices.Compact(slices.Sorted(slices.Values(inputs))), slices.Sorted(slices.Values(said)))
	})
	if !c.expect(index >= 0, "the model has no such sensor") || !forged {
		return read(c.samePage(c.genuine.between(0, at).of(c.id), c.frame()).last())
	}
	samples := make([]profile.Sample, len(bus.Signals))
	for input := range signal.Sensors[index].Inputs {
		samples[input] = c.sample(bus, input, at)
	}
	// The words are in the DBC's units, which are a line through the raw values.
	inUnits := fitLine(values(c.trained(), rawField(signal.String(), signal.Signed)), values(c.trained(), read))
	return inUnits(float64(signal.Sensors[index].Predict(samples)))
}

// sample reads one of the model's signals over the two seconds up to a time.
func (c *claim) sample(bus *profile.Bus, index int32, at int64) (sample profile.Sample) {
	signal := &bus.Signals[index]
	m := &bus.Messages[signal.Message]
	frames := c.streams[m.Key.String()].where(func(f *can.Frame) bool {
		page := bus.SignalsIn(m.Page(m.Multiplexer.Page(&f.Data)))
		return page.From <= index && index < page.To
	})
	for now := at - 2*second; now <= at; now += int64(profile.SampleEvery) {
		if sofar := frames.between(0, now); len(sofar) > 0 {
			sample.Take(float32(rawField(signal.String(), signal.Signed)(sofar.last())))
		}
	}
	return sample
}

func (c *claim) predicted(read field, said []string) {
	want := c.expected(read, said[len(said)-2], c.fact.Time)
	// A loose sensor owns up to a wider band, in raw units.
	band := (c.fact.High - c.fact.Low) / c.tolerance(rawField(c.fact.Field.String(), c.signed()))
	c.expect(math.Abs(number(said[len(said)-1])-want) <= max(1, band)*c.tolerance(read), "it should be about %v", want)
}

// stands holds the signal to three seconds at one value, and training to the time that is said, away from where it rests.
func (c *claim) stands(read field, said []string) {
	recent := values(c.page().between(c.fact.Time-5*second/2, c.fact.Time), read)
	c.expect(same(slices.Min(recent), slices.Max(recent)), "it moved from %v to %v", slices.Min(recent), slices.Max(recent))
	c.expect(duration(said[2]) < 2500*time.Millisecond, "it has not stood for longer than in training")
}

func (c *claim) frozen(read field, said []string) {
	stood := c.page().where(func(f *can.Frame) bool { return same(read(f), number(said[1])) })
	first, period := len(stood)-1, int64(c.trained().periods()[0])
	for first > 0 && stood[first].Time-stood[first-1].Time < 3*period {
		first--
	}
	before, now := c.expected(read, said[2], stood[first].Time), c.expected(read, said[2], c.fact.Time)
	c.expect(len(stood)-first >= 3, "it has stood for %d frames", len(stood)-first)
	c.expect(math.Abs(number(said[3])-number(said[1])-(now-before)) <= c.tolerance(read)/6, "it should have moved by %v", now-before)
}
