package reasons

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/evidence"
)

const second = int64(time.Second)

// A claim is some words of an alert, and all that they can be held against.
type claim struct {
	*vehicle
	alert            detect.Alert
	fact             evidence.Fact
	traffic, genuine log            // as checked, and as it was before the attack
	streams          map[string]log // the traffic by ID
	flagged          log            // in the alert's time, labelled with their verdicts
	id, words        string         // in question
	untruths         []string
}

func (c *claim) expect(ok bool, format string, args ...any) bool {
	if !ok {
		c.untruths = append(c.untruths, fmt.Sprintf(format, args...)+" ("+c.words+")")
	}
	return ok
}

// A wording is one thing that a reason can say. Its check gets what the pattern's placeholders matched.
type wording struct {
	pattern string
	check   func(c *claim, said []string)
}

const namedID = `ID [0-9A-F]+(?: \([^()]*\))?`

var placeholders = strings.NewReplacer(
	"<n>", `(\d+)`,
	"<hex>", `([0-9A-F]+)`,
	"<time>", `([\d.]+ m?s)`,
	"<frame>", `([0-9A-F]+#[0-9A-F]*)`,
	"<id>", `(`+namedID+`)`,
	"<ids>", `(`+namedID+`(?:, `+namedID+`)*(?:, \d+ more)?)`,
	"<field>", `(bytes? [\d-]+(?: mask \w+)?(?:, \w+-endian)?|\w+)`,
	"<value>", `(-?\d[\d.e+-]*(?: [^\s,;]+)?)`,
	"<ecu>", `(`+namedID+`)(?:, address ([0-9A-F]+),)?`,
	"<service>", `[^;()]+ \(service ([0-9A-F]+)\)`,
	"<words>", `([^;]+?)`,
)

var compiled = map[string]*regexp.Regexp{}

// hear checks some words against the frames, and returns their pattern.
func (c *claim) hear(text string, wordings []wording) (pattern string) {
	c.words = text
	for _, w := range wordings {
		if compiled[w.pattern] == nil {
			compiled[w.pattern] = regexp.MustCompile("^" + placeholders.Replace(regexp.QuoteMeta(w.pattern)) + "$")
		}
		if said := compiled[w.pattern].FindStringSubmatch(text); said != nil {
			w.check(c, said[1:])
			return w.pattern
		}
	}
	c.expect(false, "no wording matches %q: add one, with a check of its numbers", text)
	return ""
}

// stream returns the frames of the ID in question, up to the end of the alert.
func (c *claim) stream() log { return c.streams[c.id].between(0, c.alert.End) }

// upToFrame returns the frames of the ID in question, of which the last is the one that the fact is about.
func (c *claim) upToFrame() log {
	stream := c.stream().between(0, c.fact.Time)
	if len(stream) == 0 || stream.last().Time != c.fact.Time {
		panic(fmt.Sprintf("no frame of %s at the time of %+v", c.id, c.fact))
	}
	return stream
}

// page returns those of them that are on that frame's page.
func (c *claim) page() log { return c.samePage(c.upToFrame(), c.frame()) }

func (c *claim) frame() *can.Frame { return c.upToFrame().last() }

func (c *claim) samePage(frames log, like *can.Frame) log {
	m := c.message(c.id)
	if !c.training[c.id].has(func(f *can.Frame) bool { return pageOf(m, f) == pageOf(m, like) }) {
		return frames // the vehicle has no such page
	}
	return frames.where(func(f *can.Frame) bool { return pageOf(m, f) == pageOf(m, like) })
}

// message returns the truth about an ID, which is empty if the vehicle has none such.
func (v *vehicle) message(id string) *simulate.Message {
	for i := range v.messages {
		if m := &v.messages[i]; int64(m.ID) == hexadecimal(id) && m.Extended == (len(id) == 8) {
			return m
		}
	}
	return new(simulate.Message)
}

var idAndNotes = regexp.MustCompile(`ID ([0-9A-F]+)(?: \(([^()]*)\))?`)

// ids checks the names, groups and addresses in a list of IDs.
func (c *claim) ids(text string) (ids []string) {
	for _, named := range idAndNotes.FindAllStringSubmatch(text, -1) {
		var notes []string
		id := hexadecimal(named[1])
		if name := c.message(named[1]).Name; name != "" && c.model.Database != nil {
			notes = append(notes, name)
		}
		if c.Truck && len(named[1]) == 8 {
			notes = append(notes, fmt.Sprintf("PGN %d SA 0x%02X", groupOf(uint32(id)), id&0xFF))
			if id>>16&0xFF < 0xF0 {
				notes[len(notes)-1] += fmt.Sprintf(" DA 0x%02X", id>>8&0xFF)
			}
		}
		// A J1939 database names a group whoever sends it.
		want := strings.Join(notes, ", ")
		c.expect(named[2] == want || c.Truck && c.message(named[1]).Name == "" && strings.HasSuffix(named[2], want), "ID %s is (%s)", named[1], want)
		ids = append(ids, named[1])
	}
	return ids
}

func groupOf(id uint32) int {
	if id>>16&0xFF < 0xF0 {
		return int(id >> 8 & 0x3FF00)
	}
	return int(id >> 8 & 0x3FFFF)
}

func (c *claim) quotes(text string) {
	c.expect(c.traffic.between(c.alert.Start, c.alert.End).has(func(f *can.Frame) bool { return quote(f) == text }), "the alert's time has no frame %s", text)
}

func (c *claim) normallyEvery(text string) {
	periods := c.training[c.id].periods()
	c.expect(slices.ContainsFunc(periods, func(p time.Duration) bool { return says(text, p, 0.03) }), "in training, %s came every %v", c.id, periods)
}

// field checks a field's value in the fact's frame, and returns the way to read it.
func (c *claim) field(name, value string) field {
	read := namedField(c.message(c.id), name)
	if place.MatchString(name) {
		read = rawField(name, c.signed())
	}
	if !c.expect(read != nil, "%s has no signal %s", c.id, name) {
		return func(*can.Frame) float64 { return 0 }
	}
	c.expect(same(read(c.frame()), number(value)), "%s is %v in %s", name, read(c.frame()), quote(c.frame()))
	return read
}

// signed reports how the model reads the fact's field, which the words do not say.
func (c *claim) signed() bool {
	return c.fact.IsSignal && c.model.Profile.Buses[0].Signals[c.fact.Signal].Signed
}

// had checks that a field had a value before the last of some frames, and not long before the alert.
func (c *claim) had(frames log, read field, value float64) {
	since := c.alert.Start - max(second/2, 8*int64(c.training[c.id].periods()[0])) // a few turns of every page
	earlier := frames[:len(frames)-1].between(since, c.fact.Time)
	c.expect(earlier.has(func(f *can.Frame) bool { return same(read(f), value) }), "none of the %d frames before has %v", len(earlier), value)
}
