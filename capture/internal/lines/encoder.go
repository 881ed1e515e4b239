package lines

import (
	"fmt"
	"io"

	"github.com/canward/canward/can"
)

// Encoder writes a capture with one frame a line.
type Encoder struct {
	To     io.Writer
	Header func(first *can.Frame) string // optional; first is nil if there are no frames
	Bus    func(name string) string      // how a bus is written; called once for each
	Line   func(dst []byte, frame *can.Frame, bus string) []byte
	Footer string

	started bool
	buses   map[string]string
	written []string
	buffer  []byte
}

// Write appends frames, each of whose Bus is an index into buses.
func (e *Encoder) Write(frames []can.Frame, buses []string) error {
	e.written = append(e.written[:0], make([]string, len(buses))...)
	for i := range frames {
		frame := &frames[i]
		if !e.started {
			e.start(frame)
		}
		if int(frame.Bus) >= len(buses) || frame.Len > can.MaxLen {
			return fmt.Errorf("frame %X has bus %d of %d and %d bytes", frame.ID, frame.Bus, len(buses), frame.Len)
		}
		if e.written[frame.Bus] == "" {
			e.written[frame.Bus] = e.busAsWritten(buses[frame.Bus])
		}
		e.buffer = append(e.Line(e.buffer, frame, e.written[frame.Bus]), '\n')
		if len(e.buffer) >= chunkSize {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return e.flush()
}

// Close ends the capture. It leaves To open.
func (e *Encoder) Close() error {
	if !e.started {
		e.start(nil)
	}
	e.buffer = append(e.buffer, e.Footer...)
	return e.flush()
}

func (e *Encoder) start(first *can.Frame) {
	e.started, e.buses = true, map[string]string{}
	if e.Header != nil {
		e.buffer = append(e.buffer, e.Header(first)...)
	}
}

func (e *Encoder) busAsWritten(name string) string {
	if _, known := e.buses[name]; !known {
		e.buses[name] = e.Bus(name)
	}
	return e.buses[name]
}

func (e *Encoder) flush() error {
	_, err := e.To.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}
