package reasons

import (
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/simulate"
)

var timing = []wording{
	{"sent every <time>; normally every <time>", func(c *claim, said []string) {
		c.sentEvery(said[0], false)
		c.normallyEvery(said[1])
	}},
	{"has more frames than its period of <time> gives, such as <frame>", func(c *claim, said []string) {
		c.outnumbers(said[0])
		c.quotes(said[1])
	}},
	{"has an extra frame <time> after the one before", func(c *claim, said []string) { c.follows(said[0]) }},
	{"has an extra frame <time> after the one before; normally every <time>", func(c *claim, said []string) {
		c.follows(said[0])
		c.normallyEvery(said[1])
	}},
	{"has extra frames around <frame>", func(c *claim, said []string) { c.quotes(said[0]) }},
	{"has extra frames around <frame>; normally every <time>", func(c *claim, said []string) {
		c.quotes(said[0])
		c.outnumbers(said[1])
	}},
	{"has shifted by <time> in the <time> beat of its ECU's other messages, such as <id>", func(c *claim, said []string) {
		shift := c.shift(said[1], said[2], c.traffic[0].Time+3*second)
		c.expect((shift-duration(said[0])).Abs() < duration(said[1])/10, "it has shifted by %v", shift)
	}},
	{"drifts off the <time> beat of its ECU's other messages, such as <id>", func(c *claim, said []string) {
		shift := c.shift(said[0], said[1], c.fact.Time-second/2)
		c.expect(shift > duration(said[0])/20, "it has moved by %v in half a second", shift)
	}},
	{"has two senders that contradict each other", func(c *claim, _ []string) { c.goesBack() }},
	{"<id> silent for <time> while the bus went on; normally every <time>", func(c *claim, said []string) {
		c.id = c.ids(said[0])[0]
		// An open silence is looked at only so often.
		c.expect(says(said[1], c.silence(c.stream()), 0.01), "it is silent for %v", c.silence(c.stream()))
		c.normallyEvery(said[2])
	}},
	{"<ids> silent for up to <time> while the bus went on; normally every <time>", func(c *claim, said []string) { c.silences(said[0], said[1], said[2], said[2]) }},
	{"<ids> silent for up to <time> while the bus went on; normally every <time> to <time>", func(c *claim, said []string) { c.silences(said[0], said[1], said[2], said[3]) }},
	{"the bus carries <n> kbit/s or more that no period accounts for", func(c *claim, said []string) {
		most := 0.0
		for span := second / 10; span <= second; span += second / 10 {
			forged := 0
			for _, f := range c.traffic.between(c.fact.Time-span, c.fact.Time) {
				if f.Label != can.Normal {
					forged += 47 + 8*int(f.Len) + 4*(len(idOf(&f))-3) // a 29-bit ID takes 20 bits more
				}
			}
			most = max(most, float64(forged)/1000/time.Duration(span).Seconds())
		}
		c.expect(number(said[0]) <= most, "the attack takes at most %.0f", most)
	}},
	{"<n> error frames in <time>; an ECU may be forced off the bus", func(c *claim, said []string) {
		errors := c.traffic.between(c.alert.Start, c.alert.End).where(func(f *can.Frame) bool { return f.Is(can.Error) })
		c.expect(len(errors) == integer(said[0]) && says(said[1], errors.length(), 0), "there are %d in %v", len(errors), errors.length())
	}},
}

// paces returns the ID's mean gap up to its last flagged frame, from each of those with which the count may have begun.
func (c *claim) paces() (paces []time.Duration) {
	flagged, stream := c.flagged.of(c.id), c.stream()
	early := flagged.between(0, c.fact.Time)
	for _, first := range early[max(len(early)-8, 0):] {
		if frames := stream.between(first.Time, flagged.last().Time); len(frames) > 1 {
			paces = append(paces, frames.meanGap())
		}
	}
	return paces
}

func (c *claim) sentEvery(text string, orFaster bool) {
	paces := c.paces()
	c.expect(slices.ContainsFunc(paces, func(pace time.Duration) bool { return says(text, pace, 0) || orFaster && pace < duration(text) }), "%s comes every %v", c.id, paces)
}

func (c *claim) follows(text string) {
	frames := c.stream().between(0, c.fact.Time)
	gap := frames[len(frames)-2:].length()
	c.expect(says(text, gap, 0), "it comes %v after", gap)
}

func (c *claim) outnumbers(period string) {
	c.normallyEvery(period)
	c.expect(c.extras() > 0, "%s has no extra frames", c.id)
}

func (c *claim) extras() int {
	return len(c.stream().where(func(f *can.Frame) bool { return f.Label != can.Normal }))
}

// shift returns how far the ID's earliest frames have moved in a beat since some time, against those of another of its ECU.
func (c *claim) shift(saidBeat, saidID string, start int64) time.Duration {
	beat, other := duration(saidBeat), c.ids(saidID)[0]
	place := func(id string, to int64) time.Duration {
		frames, period := c.streams[id].between(to-second/2, to), c.training[id].meanGap()
		earliest := frames.last().Time
		for i := range frames {
			earliest = min(earliest, frames[i].Time+int64(frames[i:].length().Round(period)))
		}
		return time.Duration(earliest)
	}
	shift := place(c.id, c.fact.Time) - place(other, c.fact.Time) - place(c.id, start) + place(other, start)
	c.expect(c.message(other).ECU == c.message(c.id).ECU && c.message(c.id).Period%beat == 0 && c.message(other).Period%beat == 0, "they have no such beat")
	return (shift - shift.Round(beat)).Abs()
}

func (c *claim) goesBack() {
	count := c.stream().takeBacks()
	c.expect(count >= 2, "frames of %s go back on the one before %d times", c.id, count)
}

// silence returns a stream's longest gap that reaches into the alert.
func (c *claim) silence(stream log) (longest time.Duration) {
	last := c.traffic[0].Time
	for _, f := range append(stream, can.Frame{Time: c.alert.End}) {
		if f.Time > c.alert.Start {
			longest = max(longest, time.Duration(f.Time-last))
		}
		last = f.Time
	}
	return longest
}

func (c *claim) silences(ids, length, shortest, longest string) {
	var periods []time.Duration
	for _, c.id = range c.ids(ids) {
		silence, period := c.silence(c.stream()), c.training[c.id].periods()[0]
		c.expect(silence > 3*period && (silence < duration(length) || says(length, silence, 0.01)), "%s is silent for %v", c.id, silence)
	}
	for _, key := range c.alert.IDs {
		periods = append(periods, c.training[key.String()].periods()[0])
	}
	c.expect(says(shortest, slices.Min(periods), 0.03) && says(longest, slices.Max(periods), 0.03), "their periods are %v", periods)
}

var strangers = []wording{
	{"was never seen in training: <frame>", func(c *claim, said []string) {
		c.neverSeen()
		c.quotes(said[0])
	}},
	{"was never seen in training, and is sent every <time> or faster, as in <frame>", func(c *claim, said []string) {
		c.neverSeen()
		c.sentEvery(said[0], true)
		c.quotes(said[1])
	}},
	{"was not seen like this in training: <frame>", func(c *claim, said []string) { c.neverLike(said[0]) }},
	{"was not seen like this in training, and is sent every <time> or faster, as in <frame>", func(c *claim, said []string) {
		c.sentEvery(said[0], true)
		c.neverLike(said[1])
	}},
	{"came every <time> as a new device's, and now has two senders that contradict each other, as in <frame>", func(c *claim, said []string) {
		c.neverSeen()
		period := c.stream().between(0, c.alert.Start).periods()[0]
		c.expect(says(said[0], period, 0.03), "it came every %v", period)
		c.goesBack()
		c.quotes(said[1])
	}},
}

func (c *claim) neverSeen() { c.expect(c.training[c.id] == nil, "training has %s", c.id) }

func (c *claim) neverLike(text string) {
	c.quotes(text)
	c.expect(c.training[c.id] != nil && !c.training[c.id].has(func(f *can.Frame) bool { return quote(f) == text }), "training has it, or lacks its ID")
}

var payloads = []wording{
	{"has <n> bytes, normally <n>", func(c *claim, said []string) {
		length, normal := int(c.frame().Len), int(c.training[c.id][0].Len)
		c.expect(length == integer(said[0]) && normal == integer(said[1]), "it has %d, and had %d in training", length, normal)
	}},
	{"has the frame <frame>", func(c *claim, said []string) { c.quotes(said[0]) }},
	{"has <frame>, with <n> bits at values never seen before", func(c *claim, said []string) {
		c.quotes(said[0])
		page := c.page()
		least, most := novelBits(c.frame(), slices.Concat(c.trained(), page[:len(page)-1])), novelBits(c.frame(), c.trained())
		c.expect(least <= integer(said[1]) && integer(said[1]) <= most, "training lacks %d, and the log too %d", most, least)
	}},
	{"has byte <n> at <hex>, after <hex>", func(c *claim, said []string) {
		read := rawField("byte "+said[0], false)
		c.expect(read(c.frame()) == float64(hexadecimal(said[1])), "the frame is %s", quote(c.frame()))
		c.had(c.upToFrame(), read, float64(hexadecimal(said[2])))
	}},
	{"has <field> at <value>, after <value>", func(c *claim, said []string) {
		c.had(c.upToFrame(), c.field(said[0], said[1]), number(said[2]))
	}},
	{"has <field> jumping from <value> to <value>", func(c *claim, said []string) {
		c.had(c.page(), c.field(said[0], said[2]), number(said[1]))
	}},
	{"has checksum <hex> (<field>) where training's rule gives <hex>", func(c *claim, said []string) {
		// Where bytes are summed, any of them can be called the checksum.
		f, sum, at := *c.frame(), c.message(c.id).Checksum, integer(place.FindStringSubmatch(said[1])[1])
		c.expect(rawField(said[1], false)(&f) == float64(hexadecimal(said[0])) && said[0] != said[2], "the frame is %s", quote(&f))
		f.Data[at] = uint8(hexadecimal(said[2]))
		// Training cannot show what a bit that never changed adds.
		right := sum.Of(f.Payload()) == f.Data[sum.Byte] || novelBits(&f, c.trained()) > 0
		c.expect(sum.Algorithm != simulate.NoChecksum && right, "the checksum of %s is wrong too", quote(&f))
	}},
	{"has its counter (<field>) standing at <n>", func(c *claim, said []string) {
		c.had(c.upToFrame(), c.field(said[0], said[1]), number(said[1]))
	}},
	{"has its counter (<field>) out of sequence", func(c *claim, said []string) {
		frames, read := c.stream().between(0, c.fact.Time), rawField(said[0], false)
		before, now := read(&frames[len(frames)-2]), read(frames.last())
		c.expect(now != before+1 || len(frames) > len(c.genuine.between(0, c.fact.Time).of(c.id)), "it goes from %v to %v", before, now)
	}},
}

// summaries are what a reason says besides its facts.
var summaries = []wording{
	{"<n> frames on <n> IDs, most of them never seen in training, such as <frame>", func(c *claim, said []string) {
		c.scattered(said, true)
		c.mostlyNew()
	}},
	{"<n> frames on at least <n> IDs, most of them never seen in training, such as <frame>", func(c *claim, said []string) {
		c.scattered(said, false)
		c.mostlyNew()
	}},
	{"<n> frames out of turn or with unlikely payloads on <n> IDs, such as <frame>", func(c *claim, said []string) { c.scattered(said, true) }},
	{"has <n> flagged frames in <time>, such as <frame>", func(c *claim, said []string) {
		own := c.flagged.of(c.id)
		c.expect(len(own) == integer(said[0]) && says(said[1], own.length(), 0), "it has %d in %v", len(own), own.length())
		c.quotes(said[2])
	}},
	{"1 more ID is affected", func(c *claim, _ []string) { c.affects(2, true) }},
	{"<n> more IDs are affected", func(c *claim, said []string) { c.affects(integer(said[0])+1, true) }},
}

func (c *claim) scattered(said []string, exactly bool) {
	c.expect(len(c.flagged) == integer(said[0]), "%d frames are flagged", len(c.flagged))
	c.affects(integer(said[1]), exactly)
	c.quotes(said[2])
}

func (c *claim) affects(count int, exactly bool) {
	ids := len(c.flagged.byID())
	c.expect(ids == count || !exactly && ids > count, "frames of %d IDs are flagged", ids)
}

func (c *claim) mostlyNew() {
	lead := 0
	for id := range c.flagged.byID() {
		if lead++; c.training[id] != nil {
			lead -= 2
		}
	}
	c.expect(lead > 0, "training has most of them")
}
