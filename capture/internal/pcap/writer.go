package pcap

import (
	"io"
	"math"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
)

// NewEncoder returns an encoder of pcapng, with times in nanoseconds and an interface for each bus.
func NewEncoder(w io.Writer) format.Encoder {
	section := le.AppendUint32(nil, byteOrderMagic)
	section = le.AppendUint32(section, 1)              // version 1.0
	section = le.AppendUint64(section, math.MaxUint64) // length not known
	return &encoder{w: w, buffer: appendBlock(nil, sectionBlock, section)}
}

type encoder struct {
	w          io.Writer
	buffer     []byte
	interfaces uint32
	byBus      [math.MaxUint8 + 1]description
}

// description is the interface that a bus's frames are written to.
type description struct {
	written bool
	index   uint32
	epoch   int64 // in nanoseconds
}

func (e *encoder) Write(frames []can.Frame, buses []string) error {
	for i := range frames {
		f := &frames[i]
		to := &e.byBus[f.Bus]
		if !to.written || f.Time < to.epoch {
			*to = e.describe(buses[f.Bus], f.Time)
		}
		e.buffer = appendPacket(e.buffer, f, to)
		if len(e.buffer) >= 64<<10 {
			if err := e.flush(); err != nil {
				return err
			}
		}
	}
	return e.flush()
}

func (e *encoder) Close() error { return e.flush() }

func (e *encoder) flush() error {
	_, err := e.w.Write(e.buffer)
	e.buffer = e.buffer[:0]
	return err
}

// describe adds an interface. pcapng has no negative times, so for those it moves the interface's epoch back.
func (e *encoder) describe(name string, firstTime int64) description {
	const nanosecondResolution, margin = 9, 24 * 60 * 60
	body := le.AppendUint32(nil, linkSocketCAN)
	body = le.AppendUint32(body, fdSize)
	body = appendOption(body, nameOption, []byte(name[:min(len(name), math.MaxUint8)]))
	body = appendOption(body, resolutionOption, []byte{nanosecondResolution})
	var epochSeconds int64
	if firstTime < 0 {
		epochSeconds = max(firstTime/1e9-margin, math.MinInt64/int64(1e9))
		body = appendOption(body, epochOption, le.AppendUint64(nil, uint64(epochSeconds)))
	}
	e.buffer = appendBlock(e.buffer, interfaceBlock, appendOption(body, 0, nil))
	e.interfaces++
	return description{written: true, index: e.interfaces - 1, epoch: epochSeconds * 1e9}
}

func appendPacket(dst []byte, f *can.Frame, to *description) []byte {
	var body [packetFields + fdSize]byte
	ticks := uint64(f.Time - to.epoch)
	for i, field := range [...]uint32{to.index, uint32(ticks >> 32), uint32(ticks), frameSize(f), frameSize(f)} {
		le.PutUint32(body[4*i:], field)
	}
	return appendBlock(dst, packetBlock, appendFrame(body[:packetFields], f))
}

func appendBlock(dst []byte, kind uint32, body []byte) []byte {
	size := uint32(minBlock + len(body))
	return le.AppendUint32(append(le.AppendUint32(le.AppendUint32(dst, kind), size), body...), size)
}

func appendOption(dst []byte, code uint16, value []byte) []byte {
	dst = append(le.AppendUint16(le.AppendUint16(dst, code), uint16(len(value))), value...)
	return append(dst, make([]byte, padded(len(value))-len(value))...)
}
