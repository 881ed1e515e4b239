package detect

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

const stateVersion = 2

// ErrState reports a saved state that is not of this model and these rules, or not of this version of canward.
var ErrState = errors.New("the detector's saved state does not fit")

func (d *Detector) state() []any {
	state := []any{&d.progress}
	for _, w := range d.watches {
		state = slices.Concat(state, w.State(), w.recogniser.State(), []any{&w.standing, &w.doubt, w.tallies, &w.census, &w.news})
		if w.rules != nil {
			state = append(state, w.rules.State()...)
		}
	}
	return state
}

// MarshalBinary returns all that the detector remembers. It is mostly zeros, and compresses well.
func (d *Detector) MarshalBinary() (data []byte, err error) {
	data = []byte{stateVersion}
	for _, part := range d.state() {
		if data, err = binary.Append(data, binary.LittleEndian, part); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// UnmarshalBinary makes a new detector of the same model carry on where another
// stopped. Bus names are not part of the state. After an error, start with a new detector.
func (d *Detector) UnmarshalBinary(data []byte) error {
	if len(data) == 0 || data[0] != stateVersion {
		return fmt.Errorf("%w: it is of another version", ErrState)
	}
	data = data[1:]
	for _, part := range d.state() {
		used, err := binary.Decode(data, binary.LittleEndian, part)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrState, err)
		}
		data = data[used:]
	}
	if len(data) > 0 {
		return fmt.Errorf("%w: it is too long", ErrState)
	}
	for _, w := range d.watches {
		if err := cmp.Or(w.CheckState(), w.rules.CheckState()); err != nil {
			return fmt.Errorf("%w: %w", ErrState, err)
		}
		overfull := slices.ContainsFunc(w.tallies, func(t tally) bool { return t.Suspects.Listed > maxSuspects || t.Exhibit.ReportCount > exhibitFacts })
		if overfull || d.StretchCount < 0 || slices.ContainsFunc(w.news.Drafts[:], func(n draft) bool { return n.IDs.Listed > maxSuspects }) {
			return fmt.Errorf("%w: a count is out of range", ErrState)
		}
	}
	return nil
}
