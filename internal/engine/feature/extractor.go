package feature

import (
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// UntimedStep is the time that is assumed between frames that have none.
const UntimedStep = time.Millisecond

// A window of suspected frames is emptied when the last of them is this old.
const windowMemory = 2 * time.Second

// Extractor turns one bus's frames into rows, for training and detection alike.
type Extractor struct {
	*evidence.Panel
	Role track.Role // of the last frame
	// SkipConvicted spares the deviation row of a frame that evidence convicts, unless later windows hold it.
	SkipConvicted bool

	recipe   Recipe
	bindings []binding
	arrivals *arrivals
	window   []float32 // the last row, which the next one shifts
	lastRow  time.Duration
	stamped  can.Frame
}

// binding is where one of a recipe's measures is in the panel's row, or -1.
type binding struct {
	slot int
	half float32
}

// NewExtractor returns an extractor for a bus, with the built-in analyzers and
// any more. The raw and bits sets work with an empty profile.
func NewExtractor(recipe Recipe, bus *profile.Bus, more ...evidence.Kind) *Extractor {
	kinds := slices.Concat(builtin.Kinds, more)
	e := &Extractor{Panel: evidence.NewPanel(bus, kinds, false), recipe: recipe.Pinned(), window: make([]float32, recipe.Width())}
	given := evidence.Columns(kinds)
	for _, measure := range e.recipe.Measures {
		e.bindings = append(e.bindings, binding{evidence.IndexOf(given, measure.Name), measure.Half})
	}
	if recipe.Set != Deviation {
		e.arrivals = new(arrivals)
	}
	return e
}

// Reset forgets all traffic.
func (e *Extractor) Reset() {
	e.Panel.Reset()
	clear(e.window)
	if e.arrivals != nil {
		clear(e.arrivals[:])
	}
}

// Row takes the next frame and returns its row, which is valid until the next
// call. An error frame has none. Nor, with the deviation set, has a frame that no analyzer suspects.
func (e *Extractor) Row(frame *can.Frame) []float32 {
	if e.arrivals != nil {
		return e.plainRow(frame)
	}
	if e.Role = e.Observe(frame); !e.Suspected {
		return nil
	}
	return e.deviationRow()
}

func (e *Extractor) deviationRow() []float32 {
	for i := 0; e.SkipConvicted && e.recipe.Window <= 1 && i < len(e.Reports); i++ {
		if e.Reports[i].Effect == evidence.Convicted {
			return nil
		}
	}
	if e.recipe.Window > 1 && e.Now-e.lastRow > windowMemory {
		clear(e.window)
	}
	e.lastRow = e.Now
	row := e.shift(len(e.bindings))
	for i, b := range e.bindings {
		var value float32
		if b.slot >= 0 {
			value = e.Measures[b.slot]
		}
		if b.half > 0 && value > 0 {
			value /= value + b.half
		}
		row[i] = value
	}
	return e.window
}

func (e *Extractor) plainRow(frame *can.Frame) []float32 {
	observed := frame
	if e.recipe.Untimed {
		e.stamped = *frame
		e.stamped.Time, observed = e.Stamp+int64(UntimedStep), &e.stamped
	}
	if e.Role = e.Observe(observed); e.Role == track.Error {
		return nil
	}
	var interval float32
	if !e.recipe.Untimed {
		interval = e.arrivals.interval(frame)
	}
	if row := e.shift(e.recipe.FrameWidth()); e.recipe.Set == Raw {
		rawRow(row, frame, interval)
	} else {
		bitsRow(row, frame, interval)
	}
	return e.window
}

// shift drops the window's oldest frame, and returns the room for the newest.
func (e *Extractor) shift(width int) []float32 { return e.window[copy(e.window, e.window[width:]):] }

// State returns pointers to all that the extractor remembers, as encoding/binary takes them.
func (e *Extractor) State() []any {
	state := append(e.Panel.State(), e.window, &e.lastRow)
	if e.arrivals != nil {
		state = append(state, e.arrivals)
	}
	return state
}
