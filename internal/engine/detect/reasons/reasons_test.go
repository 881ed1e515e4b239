// Package reasons tests that every number in an alert's reason is true of the frames.
package reasons

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/train"
	"github.com/canward/canward/internal/wire/dbc"
)

var wordings = slices.Concat(timing, strangers, payloads, signals(), diagnostics, j1939)

type vehicle struct {
	simulate.Options
	messages []simulate.Message
	training map[string]log // by ID
	model    *model.Model
	seed     uint64 // of its scenes
	drive    log    // another than it learned
}

func learn(options simulate.Options, withDBC bool) *vehicle {
	options.Duration = 150 * time.Second
	v, frames := &vehicle{Options: options, messages: simulate.Messages(options)}, log(simulate.Frames(options))
	var settings train.Options
	if withDBC {
		settings.Database = v.database()
	}
	v.training, v.model = frames.byID(), must(train.Run(context.Background(), []train.Source{train.FromFrames("drive", frames)}, settings))
	options.Trip, options.Duration = 1, 90*time.Second
	v.drive = simulate.Frames(options)
	return v
}

func (v *vehicle) database() *dbc.Database {
	return must(dbc.Parse(nil, dbc.File{Name: "vehicle.dbc", Text: simulate.DBC(v.Options)}))
}

// named gives the model a DBC whose layout it did not learn by, so that fields and signals differ.
func (v *vehicle) named() *vehicle {
	named, m := *v, *v.model
	named.model, named.seed, m.Database = &m, v.seed+1, v.database()
	return &named
}

// claims returns one for each time that an alert opens or closes.
func (v *vehicle) claims(t *testing.T, s scene) (claims []*claim) {
	t.Helper()
	d := must(detect.New(v.model, detect.Options{OnAlert: func(a detect.Alert) {
		claims = append(claims, &claim{vehicle: v, alert: a, traffic: s.traffic, genuine: s.genuine})
	}}))
	verdicts := make([]detect.Verdict, len(s.traffic))
	if err := errors.Join(d.Check(s.traffic, verdicts), d.Finish()); err != nil {
		t.Fatalf("%s: %v", s.name, err)
	}
	var flagged log
	for i, verdict := range verdicts {
		if verdict.Class != can.Normal {
			flagged = append(flagged, s.traffic[i])
			flagged.last().Label = verdict.Class
		}
	}
	streams := s.traffic.byID()
	for _, c := range claims {
		c.streams = streams
		c.flagged = flagged.between(c.alert.Start, c.alert.End)
		// Two alerts may be open at once. Their classes then tell their frames apart.
		if len(c.flagged) != c.alert.Frames {
			c.flagged = c.flagged.where(func(f *can.Frame) bool {
				return f.Label == c.alert.Class || max(f.Label, c.alert.Class) < can.Masquerade
			})
		}
	}
	return claims
}

// checkReason checks each fact, and then what the reason says besides. It returns the wordings.
func (c *claim) checkReason() (heard []string) {
	rest := c.alert.Reason
	for _, c.fact = range c.alert.Facts {
		c.id = c.fact.Key.String()
		heard = append(heard, c.hear(c.fact.Text, wordings))
		rest = strings.Replace(rest, c.fact.Text, "", 1)
	}
	if at := idAndNotes.FindStringIndex(rest); at != nil && at[0] == 0 {
		c.id, rest = c.ids(rest[:at[1]])[0], rest[at[1]:]
		for _, fact := range c.alert.Facts {
			c.expect(fact.Alone || fact.Key.String() == c.id, "%q is of %v", fact.Text, fact.Key)
		}
	}
	for part := range strings.SplitSeq(rest, ";") {
		if part = strings.TrimSpace(part); part != "" {
			heard = append(heard, c.hear(part, slices.Concat(summaries, wordings)))
		}
	}
	c.expect(len(heard) > 0, "it says nothing")
	return heard
}

func TestEveryNumberInAReasonIsTrueOfTheFrames(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow for an emulated processor")
	}
	heard := map[string]int{}
	car := learn(simulate.Options{}, false)
	for name, v := range map[string]*vehicle{"a car": car, "a car with a DBC": car.named(), "a truck with a DBC": learn(simulate.Options{Truck: true}, true)} {
		t.Run(name, func(t *testing.T) {
			for s := range v.scenes {
				for _, c := range v.claims(t, s) {
					for _, pattern := range c.checkReason() {
						heard[pattern]++
					}
					if len(c.untruths) > 0 {
						t.Errorf("%s: %q, but %s", s.name, c.alert.Reason, strings.Join(c.untruths, ", and "))
					}
				}
			}
		})
	}
	all, unheard := slices.Concat(wordings, summaries), 0
	for _, w := range all {
		if t.Log(heard[w.pattern], w.pattern); heard[w.pattern] == 0 {
			unheard++
		}
	}
	// A few need a coincidence that these scenes may lack.
	if unheard*4 > len(all) {
		t.Errorf("%d of %d wordings never came up", unheard, len(all))
	}
}
