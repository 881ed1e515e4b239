package mdf

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/canward/canward/can"
)

// maxDisorder is how far back in time the records of a single layout may step.
// The standard allows none, but loggers that sort several buses into one do it.
const maxDisorder = int64(2 * time.Second)

// source decodes one data group, a run of frames at a time. It leaves the
// file's channel number in Frame.Bus.
type source struct {
	file       *file
	group      *group
	bufferSize int
	runSize    int

	records *records
	frames  uint64
	// earliest[i] is the earliest time from run i to the end. Only a group with several layouts has it.
	earliest []int64
}

// readRun appends a run to dst, and returns a time that no later frame should precede.
func (s *source) readRun(dst []can.Frame) (run []can.Frame, floor int64, err error) {
	if s.records == nil {
		s.open()
	}
	run = dst[:s.runSize]
	for n := 0; n < len(run); {
		l, records, err := s.records.nextAlike(len(run) - n)
		if err != nil && s.endsInPadding(err) {
			err = io.EOF
		}
		if err == nil && l.holdsFrames() {
			var decoded int
			decoded, err = s.decode(run[n:], l, records)
			n, s.frames = n+decoded, s.frames+uint64(decoded)
		}
		if err != nil {
			return run[:n], 0, s.explain(err)
		}
	}
	if next := s.frames / uint64(s.runSize); next < uint64(len(s.earliest)) {
		return run, s.earliest[next], nil
	}
	return run, run[len(run)-1].Time - maxDisorder, nil
}

func (s *source) open() {
	for _, l := range s.group.layouts {
		if payloads := s.payloadLayout(l); payloads != nil {
			payloads.framePayloads = true
		}
	}
	if len(s.group.layouts) > 1 {
		s.survey()
	}
	s.records = s.file.openRecords(s.group, s.bufferSize)
}

// survey reads the times ahead, since layouts may be interleaved with any delay.
// It stops at a fault, which decoding will meet again.
func (s *source) survey() {
	records, left := s.file.openRecords(s.group, s.bufferSize), 0
	for {
		l, record, err := records.next()
		if err != nil {
			break
		}
		if !l.holdsFrames() {
			continue
		}
		if left--; left < 0 {
			s.earliest, left = append(s.earliest, math.MaxInt64), s.runSize-1
		}
		if time, ok := l.time.nanoseconds(l.time.value(l.time.get(record))); ok {
			last := &s.earliest[len(s.earliest)-1]
			*last = min(*last, l.start+time)
		}
	}
	for i := len(s.earliest) - 2; i >= 0; i-- {
		s.earliest[i] = min(s.earliest[i], s.earliest[i+1])
	}
}

// explain uses a finalised file's count of records to tell a cut from a false length.
func (s *source) explain(err error) error {
	var promised uint64
	for _, l := range s.group.layouts {
		if l.holdsFrames() && !s.file.unfinalised {
			promised += l.count
		}
	}
	switch {
	case errors.Is(err, io.EOF) && s.frames < promised:
		return io.ErrUnexpectedEOF
	case errors.Is(err, io.EOF):
		return io.EOF
	case errors.Is(err, io.ErrUnexpectedEOF) && len(s.group.layouts) == 1 && promised > 0 && s.frames >= promised && s.isOnePlainBlock():
		err = errors.New("a DT block claims more bytes than its records take")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return err
	}
	return fmt.Errorf("after frame %d of the data at byte %d: %w", s.frames, s.group.data, err)
}

// endsInPadding reports whether a last record that is not whole is just the gap
// before the next block, as where a block's length had to be guessed.
func (s *source) endsInPadding(err error) bool {
	next, followed := s.file.nextStart(s.group.data)
	return errors.Is(err, io.ErrUnexpectedEOF) && s.file.stale&staleLastLength != 0 &&
		followed && next < s.file.content.Size() && s.isOnePlainBlock()
}

func (s *source) isOnePlainBlock() bool {
	return s.file.block(s.group.data, dataKinds...).kind == "DT"
}

// payloadLayout returns the layout in this group that holds l's payloads, or nil.
func (s *source) payloadLayout(l *layout) *layout {
	if !l.payloadOffset.present {
		return nil
	}
	i := slices.IndexFunc(s.group.layouts, func(other *layout) bool { return other.variable && other.at == l.payloadLink })
	if i < 0 {
		return nil
	}
	return s.group.layouts[i]
}

// openPayloads starts a reader of its own even where the payloads lie among the
// frames, so that it does not matter which of the two is written first, or how long before.
func (s *source) openPayloads(l *layout) *payloads {
	p := &payloads{layout: s.payloadLayout(l), inTurn: s.file.stale&staleOffsets != 0}
	from := s.group
	if p.layout == nil {
		p.layout = &layout{variable: true, framePayloads: true}
		from = &group{data: l.payloadLink, layouts: []*layout{p.layout}}
	}
	p.records = s.file.openRecords(from, s.bufferSize)
	return p
}
