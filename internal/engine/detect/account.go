package detect

import (
	"errors"
	"fmt"
	"strings"

	"github.com/canward/canward/internal/engine/evidence/load"
)

// With under one in this many of the model's regular IDs, most of the vehicle is missing from the traffic, asleep or not.
// One that moves is awake, and lacks only the IDs of equipment that is off.
const leastHeardShare, leastHeardMoving = 12, 4

// Account says how much of the traffic, and of the model, has been checked.
type Account struct {
	Frames      int64 // data and remote frames
	Checked     int64 // of those
	Known       int64 // of those, on IDs that the model knows
	ErrorFrames int64
	IDs, Heard  int      // the model's regular IDs, and those of them that came
	Absent      []string // the model's buses that had no frames
	Notices     int
	// Unchecked are the first few stretches that could not be checked, of Stretches in all.
	Unchecked []Stretch
	Stretches int

	present int  // regular IDs of the buses that had frames
	flooded bool // unknown IDs came as fast as a flood does
	moved   bool
}

// Stretch is a time in which a bus was not checked.
type Stretch struct {
	Bus        string
	Start, End int64
	Frames     int64
	Cause      error
}

// Err returns the stretch as an error that is ErrUnchecked.
func (s Stretch) Err() error {
	return fmt.Errorf("%s was %w from %s to %s: %w", s.Bus, ErrUnchecked, Seconds(s.Start), Seconds(s.End), s.Cause)
}

// Account returns the account so far.
func (d *Detector) Account() Account {
	a := Account{Frames: d.Frames - d.ErrorFrames, ErrorFrames: d.ErrorFrames, Notices: int(d.Notices), Stretches: int(d.StretchCount)}
	a.Checked, a.Known = a.Frames-d.RefusedFrames, a.Frames
	for i := range d.Stretches[:min(d.StretchCount, keptStretches)] {
		a.Unchecked = append(a.Unchecked, d.stretch(&d.Stretches[i]))
	}
	for _, w := range d.watches {
		if s := &w.Stretch; s.Open && !s.Asleep {
			if a.Unchecked, a.Stretches = append(a.Unchecked, d.stretch(s)), a.Stretches+1; !s.Gone {
				a.Checked -= w.recogniser.Frames
			}
		}
		a.addBus(w)
	}
	return a
}

func (a *Account) addBus(w *watch) {
	regular := 0
	a.moved, a.flooded = a.moved || w.Moved, a.flooded || float64(w.Strangers) > load.FloodRate*w.Busy.Seconds()
	for i := range w.Streams {
		if w.Profile.Messages[i].Regular() {
			if regular++; w.Streams[i].Total > 0 {
				a.Heard++
			}
		}
	}
	if a.IDs, a.Known = a.IDs+regular, a.Known-w.Strangers; w.Epoch == 0 {
		a.Absent = append(a.Absent, w.name)
	} else {
		a.present += regular
	}
}

// Err says why a lack of alerts cannot be trusted, in an error that is ErrUnchecked, or is nil.
func (a Account) Err() error {
	switch {
	case len(a.Unchecked) > 0 && a.Stretches > 1:
		return fmt.Errorf("%w; there are %d such stretches", a.Unchecked[0].Err(), a.Stretches)
	case len(a.Unchecked) > 0:
		return a.Unchecked[0].Err()
	case a.Frames == 0 && a.ErrorFrames > 0:
		return fmt.Errorf("the vehicle was %w: %w", ErrUnchecked, errors.New("there are only error frames; is the logger's bit rate right?"))
	case a.Frames > 0 && a.Known == 0 && a.flooded:
		return fmt.Errorf("the vehicle was %w: none of the model's IDs is in the traffic; did the attack crowd them out?", ErrUnchecked)
	case a.Frames > 0 && a.Known == 0:
		return fmt.Errorf("the vehicle was %w: %w: it has none of the model's IDs", ErrUnchecked, ErrOtherVehicle)
	case a.Frames > 0 && (a.Heard*leastHeardShare < a.present || a.moved && a.Heard*leastHeardMoving < a.present):
		return fmt.Errorf("most of the vehicle was %w: the traffic has %d of the model's %d regular IDs; was it filtered?", ErrUnchecked, a.Heard, a.present)
	}
	return nil
}

// String says how much was checked, as in "checked 100% of the frames, and 52 of the model's 54 regular IDs".
func (a Account) String() string {
	// Rounding down keeps 100% for when nothing was left out.
	share := strings.TrimSuffix(fmt.Sprintf("%.1f", float64(a.Checked*1000/max(a.Frames, 1))/10), ".0")
	text := fmt.Sprintf("checked %s%% of the frames, and %d of the model's %d regular IDs", share, a.Heard, a.IDs)
	if len(a.Absent) > 0 && a.Frames > 0 {
		text += "; no frames on " + strings.Join(a.Absent, ", ")
	}
	return text
}
