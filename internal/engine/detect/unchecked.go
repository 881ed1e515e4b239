package detect

import (
	"errors"
	"fmt"
	"time"

	"github.com/canward/canward/internal/engine/recognise"
)

// ErrUnchecked is in every error that says that an answer cannot be trusted, because traffic was not checked.
var ErrUnchecked = errors.New("not checked")

// ErrOtherVehicle is in such an error if the traffic is not the model's vehicle's.
var ErrOtherVehicle = recognise.ErrOtherVehicle

const (
	// A bus is gone once the others have run on without it for this long.
	busSilence    = int64(5 * time.Second)
	keptStretches = 8
)

// standing is what is known of a bus's traffic, as of the frame being judged.
type standing struct {
	Standing  recognise.Standing
	Accepted  bool  // it has been recognised at some time
	Moved     bool  // the vehicle has been seen to move
	Last      int64 // the time of its last look
	Strangers int64 // frames of unknown IDs
	Stretch   stretch
}

// stretch is a time in which a bus was not checked.
type stretch struct {
	Open       bool
	Gone       bool // it had no frames; else they were refused
	Asleep     bool // and the rest of the vehicle was at rest all the while
	Bus        uint8
	Start, End int64
	Frames     int64
	Refusal    recognise.Refusal
}

// unchecked sums up the stretches that are over.
type unchecked struct {
	Refusing      int32 // buses, just now
	RefusedFrames int64
	StretchCount  int32
	Stretches     [keptStretches]stretch
}

// outcome is the recogniser's word on a bus, which comes at least once a window.
type outcome struct {
	recognise.Outcome
	atRest, moving bool
}

func (w *watch) look(over bool) outcome { return outcome{w.recogniser.Look(over), w.AtRest, w.Moving} }

func (d *Detector) takeOutcome(w *watch, outcome outcome, now int64) {
	refused := outcome.Standing == recognise.Refused
	if w.Standing, w.Last = outcome.Standing, now; w.Stretch.Gone || !refused {
		if !w.Stretch.Gone {
			d.RefusedFrames += outcome.Frames * min(w.Stretch.Frames, 1) // they were passed over before it could tell
		}
		if w.Stretch.Open {
			w.Stretch.End = now
		}
		d.endStretch(w)
	}
	switch {
	case refused:
		d.refuse(w, outcome, now)
	case outcome.Standing == recognise.Recognised:
		w.Accepted, w.Moved = true, w.Moved || outcome.moving
		for i := range w.tallies {
			d.open(w, &w.tallies[i])
		}
		if outcome.Frames > 0 {
			d.sayNews(w, false)
			d.missOthers(w, outcome.atRest, now)
		}
	}
}

// refuse drops what was found in the window, but never an alert that has been announced.
func (d *Detector) refuse(w *watch, outcome outcome, now int64) {
	s := &w.Stretch
	if !s.Open {
		*s = stretch{Open: true, Bus: uint8(w.index), Start: outcome.Start, Refusal: outcome.Refusal}
		d.Refusing++
		d.refusal = fmt.Errorf("%s is %w from %s on: %w", w.name, ErrUnchecked, Seconds(s.Start), s.Refusal.Err())
		for i := range w.tallies {
			if t := &w.tallies[i]; t.Active && t.Number == 0 && t.Start >= s.Start {
				d.drop(t)
			}
		}
		clear(w.news.Drafts[:])
	}
	s.End, s.Frames = now, s.Frames+outcome.Frames
	d.RefusedFrames += outcome.Frames
}

// missOthers looks for buses of the model that are silent while this one goes on.
func (d *Detector) missOthers(active *watch, atRest bool, now int64) {
	for _, w := range d.watches {
		since := w.Last
		if w.Standing == recognise.Undecided && w.Last == 0 {
			if since = d.First; d.options.SomeBuses {
				continue
			}
		}
		s := &w.Stretch
		if w == active || now-since < busSilence+int64(recognise.Window) || s.Open && !s.Gone {
			continue
		}
		if !s.Open {
			*s = stretch{Open: true, Gone: true, Asleep: true, Bus: uint8(w.index), Start: since}
		}
		s.End, s.Asleep = now, s.Asleep && atRest
	}
}

func (d *Detector) endStretch(w *watch) {
	s := &w.Stretch
	if !s.Open {
		return
	}
	if s.Open = false; !s.Gone {
		d.Refusing--
	}
	if !s.Asleep {
		if d.StretchCount < keptStretches {
			d.Stretches[d.StretchCount] = *s
		}
		d.StretchCount++
	}
	if d.options.OnNotice != nil {
		public := d.stretch(s)
		d.options.OnNotice(Notice{Kind: UncheckedKind, Start: s.Start, End: s.End, Bus: w.name, Count: int(s.Frames), Text: public.Err().Error()})
	}
	*s = stretch{}
}

func (d *Detector) stretch(s *stretch) Stretch {
	public := Stretch{Bus: d.watches[int(s.Bus)%len(d.watches)].name, Start: s.Start, End: s.End, Frames: s.Frames, Cause: s.Refusal.Err()}
	if s.Asleep {
		public.Cause = errors.New("it has no frames, and the rest of the vehicle is at rest")
	} else if s.Gone {
		public.Cause = errors.New("it has no frames, though the rest of the vehicle is running")
	}
	return public
}
