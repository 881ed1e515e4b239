// Package stray keeps the frames that a faulty logger writes under a wrong ID out of that
// ID's stream, where they would pass for a second sender's. It finds nothing itself.
package stray

import (
	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/payload"
)

// Kind vouches for strays, on a bus whose training had them.
var Kind = evidence.Kind{Name: "stray", New: func(bus *evidence.Bus) evidence.Analyzer {
	a := &analyzer{Bus: bus}
	if bus.Profile.Strays != nil {
		a.hosts = make([]host, len(bus.Streams)+1)
		for i := range bus.Streams {
			bus.WantToScreen(i)
		}
	}
	return a
}}

const (
	// The excuse ends after this many frames in a row, or this many like ones on one ID. A forger comes again with the same.
	longestRun, mostAlike = 16, 3
)

// host is a message that strays were written under.
type host struct {
	Stray uint64 // the last
	Alike uint8
}

type analyzer struct {
	*evidence.Bus
	hosts []host // by message, after one for all unknown IDs
	last  struct {
		Key  can.Key
		Word uint64
		Run  uint8
	}
}

func (a *analyzer) State() []any { return []any{a.hosts, &a.last} }

func (a *analyzer) Observe(*track.Step) {}

func (a *analyzer) Explain(*evidence.Exhibit) evidence.Fact { return evidence.Fact{} }

func (a *analyzer) Screen(step *track.Step) bool {
	word, last := payload.Word(&step.Data, 0), a.last
	if a.last.Key, a.last.Word, a.last.Run = step.Key(), word, 0; !a.Profile.Strays.Include(step.Frame, last.Key, last.Word) {
		return false
	}
	h := &a.hosts[step.Index+1]
	if h.Alike = track.Increment(h.Alike); word != h.Stray {
		h.Stray, h.Alike = word, 0
	}
	if a.last.Run = track.Increment(last.Run); a.last.Run > longestRun || h.Alike >= mostAlike {
		return false
	}
	step.Surplus = 0
	return true
}
