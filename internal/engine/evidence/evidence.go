// Package evidence joins analyzers to the tracker. Each analyzer owns one kind
// of evidence, in a package of its own, and knows nothing of the others.
package evidence

import "github.com/canward/canward/internal/engine/track"

// Kind is one kind of evidence.
type Kind struct {
	Name string
	// Columns are what it measures for the classifier. Two kinds may name the same column, for different frames.
	Columns []Column
	// New makes the analyzer of one bus. It asks the bus for the steps that it wants.
	New func(*Bus) Analyzer
}

// Column is one measure. None is negative, and none depends on the vehicle's IDs or on absolute time.
type Column struct {
	Name string
	// Half is the value that is squeezed to one half. A column without one is already between 0 and 1.
	Half float32
}

// Analyzer weighs one kind of evidence on one bus, and tells the Bus what it finds.
// It allocates nothing but in Explain.
type Analyzer interface {
	Observe(step *track.Step)
	// Explain puts one of its own findings into words. It runs later, so it reads nothing that changes.
	Explain(exhibit *Exhibit) Fact
	// State returns all that it remembers, as pointers and slices that encoding/binary
	// takes. Zeros must be an analyzer that has seen nothing, and no value may make it panic.
	State() []any
}

// Screener is an Analyzer that sees the frames of unknown IDs, and of the messages
// that it asked to screen, before the tracker does.
type Screener interface {
	// Screen reports whether the frame is an ordinary part of a protocol, and so belongs
	// to no stream. Of the step, only the frame, index, message and stream are set.
	Screen(step *track.Step) (vouched bool)
}

// Renamer is an Analyzer that knows a sender to have changed its 29-bit IDs. A panel has one at most.
type Renamer interface {
	// Rename returns the ID under which the tracker and all analyzers are to see a frame.
	Rename(id uint32) uint32
}

// Joiner is an Analyzer that reads its like on the vehicle's other buses. It must also work if it never joins any.
type Joiner interface {
	// Join gives it the analyzer of its kind on each bus, its own too.
	Join(peers []Analyzer)
}

// Ticker is an Analyzer that also looks around every TickEvery of traffic.
type Ticker interface{ Tick() }

// Resumer is an Analyzer that hears of the start of traffic, and of each break in it.
type Resumer interface{ Resume() }

// Ender is an Analyzer that may raise an alert, or give a notice, when the traffic is over.
type Ender interface{ End() }

// Concluder is an Analyzer with something to write into the profile when learning is done.
type Concluder interface{ Conclude() }
