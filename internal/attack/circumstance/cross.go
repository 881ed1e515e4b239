package circumstance

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/model"
)

// drawsPerAttack bounds the search for attacks that are caught alone.
const drawsPerAttack = 15

// Vehicle is a model of one bus, and attack-free traffic that it did not learn.
type Vehicle struct {
	Name   string
	Model  *model.Model
	Drives [][]can.Frame
}

// Options choose the crossings.
type Options struct {
	Seed    uint64
	Attacks int // of each kind, that are caught alone
	Only    Filter
}

// Filter picks crossings by the first parts of their names. An empty part picks all, as in "/spoofing//pause".
type Filter string

// Picks reports whether any crossing whose name starts with these parts is picked.
func (f Filter) Picks(name ...string) bool {
	for i, part := range strings.Split(string(f), "/") {
		if i < len(name) && part != "" && part != name[i] {
			return false
		}
	}
	return true
}

// Crossing is an attack that is caught alone, in one circumstance.
type Crossing struct {
	Name               string // vehicle/kind/number/circumstance/place, which with the seed fixes all else
	Kind, Circumstance string
	Story              string
	Start              int64 // of the attack alone, on its drive's clock
	Alone              Outcome
	Outcome
}

// Cross draws attacks of each kind, and puts each that is caught alone into every
// circumstance at every place. It leaves out a log that has nothing left of its attack.
func (v *Vehicle) Cross(options Options) (crossings []Crossing, err error) {
	var spare []can.Frame
	for _, k := range kinds() {
		for number, caught := 1, 0; options.Only.Picks(v.Name, k.String()) && caught < options.Attacks && number <= drawsPerAttack*options.Attacks; number++ {
			name := []string{v.Name, k.String(), fmt.Sprint(number)}
			a := v.draw(k, options.random(name))
			if a == nil {
				continue
			}
			t := a.trial(spare)
			alone, err := t.check(v.Model)
			if err != nil {
				return nil, err
			}
			if spare = t.frames; !alone.Caught {
				continue
			}
			caught++
			crossed, err := v.crossOne(a, name, options)
			if err != nil {
				return nil, err
			}
			for _, c := range crossed {
				c.Kind, c.Alone = k.String(), alone
				crossings = append(crossings, c)
			}
		}
	}
	return crossings, nil
}

func (v *Vehicle) crossOne(a *attack, attackName []string, options Options) (crossings []Crossing, err error) {
	var spare []can.Frame
	for _, c := range circumstances {
		for _, p := range c.places {
			name := slices.Concat(attackName, []string{c.name, p.name})
			if !options.Only.Picks(name...) {
				continue
			}
			t, random := a.trial(spare), options.random(name)
			at := p.draw(time.Duration(a.to-a.from), random)
			story := fmt.Sprintf("%s; at %v, %s", a.text, at, c.befall(t, a.from+int64(at), random))
			if spare = t.frames; !t.shows() {
				continue
			}
			outcome, err := t.check(v.Model)
			if err != nil {
				return nil, err
			}
			crossings = append(crossings, Crossing{Name: strings.Join(name, "/"), Circumstance: c.name, Story: story, Start: a.from, Outcome: outcome})
		}
	}
	return crossings, nil
}

// random depends on a name alone, so that a crossing is the same whichever others are run.
func (o Options) random(name []string) *rand.Rand {
	hash := fnv.New64a()
	hash.Write([]byte(strings.Join(name, "/")))
	return rand.New(rand.NewPCG(o.Seed, hash.Sum64()))
}

// Kinds returns the names of the kinds of attack.
func Kinds() (names []string) {
	for _, k := range kinds() {
		names = append(names, k.String())
	}
	return names
}

// String tells the crossing's story, and what the detector said. Times are from the attack's start.
func (c *Crossing) String() string {
	since := func(at int64) time.Duration { return time.Duration(at - c.Start).Round(ms) }
	text := c.Name + ": " + c.Story
	for _, a := range c.Alone.Alerts {
		text += fmt.Sprintf("\n    alone: %v %v, %v to %v: %s", a.Severity, a.Class, since(a.Start), since(a.End), a.Reason)
	}
	for _, a := range c.Alerts {
		text += fmt.Sprintf("\n    alert: %v %v, %v to %v, on %v: %s", a.Severity, a.Class, since(a.Start), since(a.End), a.IDs, a.Reason)
	}
	for _, n := range c.Notices {
		text += fmt.Sprintf("\n    notice: %s, %v to %v: %s", n.Kind, since(n.Start), since(n.End), n.Text)
	}
	return text
}
