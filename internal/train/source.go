package train

import (
	"iter"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
)

// Source is one capture to learn from. Its labelled attacks, if any, are learned as attacks.
type Source struct {
	Name    string
	Untimed bool
	Batches iter.Seq2[[]can.Frame, error]
	// Buses names Frame.Bus for the frames so far. If it is nil, they are can0, can1 and so on.
	Buses func() []string
}

// FromFrames returns a source of frames that are in memory.
func FromFrames(name string, frames []can.Frame) Source {
	return Source{Name: name, Batches: func(yield func([]can.Frame, error) bool) { yield(frames, nil) }}
}

// FromReader returns a source that reads a capture, which the caller closes.
func FromReader(reader *capture.Reader) Source {
	info := reader.Info()
	return Source{Name: info.Name, Untimed: !info.Timed, Batches: reader.Batches(), Buses: reader.Buses}
}
