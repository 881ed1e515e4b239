package evidence

import (
	"time"

	"github.com/canward/canward/internal/engine/track"
)

const (
	conflictFade = 2 * track.BusFade
	// A flood or fuzzing leaves ECUs in fault for longer than it lasted, up to this.
	recoveryTime = 10 * time.Second
	// With this many new IDs in a second, a frame may look like anything by chance.
	fuzzingIDs = 25
	// StartingTime is within how long of each other, or of the bus, messages start if they start together.
	StartingTime = 1500 * time.Millisecond
)

// Disturbance is what the analyzers of a bus tell each other, since the same
// frame means one thing on a calm bus and another amid an attack or at key-on.
type Disturbance struct {
	clock *track.Clock
	levels
	shares []share // by message
}

type levels struct {
	FloodBegan, FloodedUntil time.Duration
	LastConflict             time.Duration
	// LastScatter is when a new ID or a wild extra last came, and ScatterGap the recent mean time between them.
	LastScatter, ScatterGap time.Duration
	Moving                  bool  // the vehicle's speed is known, and is not zero
	AtRest                  bool  // so few signals move that the engine may be off
	Overdue                 int32 // periodic messages that are late just now

	NewIDLevel, ConflictLevel, ChangeLevel, WakingLevel track.Level
}

// share is one message's part in the levels.
type share struct {
	Conflict track.Level
	Changed  time.Duration
}

// NoteNewID counts an ID that has not been seen before.
func (d *Disturbance) NoteNewID() {
	d.NewIDLevel.Add(1, d.clock.Now, track.BusFade)
	d.noteScatter()
}

func (d *Disturbance) noteScatter() {
	d.ScatterGap += (min(d.clock.Now-d.LastScatter, track.Aftermath) - d.ScatterGap) / 4
	d.LastScatter = d.clock.Now
}

// Scattered reports whether an attack on many IDs is going on. It ends
// as soon as its frames stop, so that the ECUs' reports of it are not taken for more.
func (d *Disturbance) Scattered() bool {
	const newIDs, conflicts, patience = 3, 2.2, 6
	return d.clock.Now-d.LastScatter < min(max(patience*d.ScatterGap, 20*time.Millisecond), track.Aftermath) && (d.NewIDs() > newIDs || d.Conflicts() > conflicts)
}

// NewIDs returns how many came in about the last second.
func (d *Disturbance) NewIDs() float32 {
	if d.clock.Now-d.NewIDLevel.Last > track.Aftermath {
		return 0
	}
	return d.NewIDLevel.At(d.clock.Now, track.BusFade)
}

// Fuzzed reports whether unknown IDs are pouring in.
func (d *Disturbance) Fuzzed() bool { return d.NewIDs() > fuzzingIDs }

// NoteConflict counts an extra frame that no event explains. One ID counts once, however many frames it has.
func (d *Disturbance) NoteConflict(message int32) {
	d.noteScatter()
	rest := max(1-d.ConflictsOf(message), 0)
	d.LastConflict = d.clock.Now
	d.shares[message].Conflict.Add(rest, d.clock.Now, conflictFade)
	d.ConflictLevel.Add(rest, d.clock.Now, conflictFade)
}

// Conflicts returns about how many IDs have had such frames lately.
func (d *Disturbance) Conflicts() float32 {
	if d.clock.Now-d.LastConflict > track.Aftermath {
		return 0
	}
	return d.ConflictLevel.At(d.clock.Now, conflictFade)
}

// ConflictsOf returns one message's share of Conflicts.
func (d *Disturbance) ConflictsOf(message int32) float32 {
	return d.shares[message].Conflict.At(d.clock.Now, conflictFade)
}

// NoteChange counts a message that started or changed its ways, and reports whether it is newly counted.
func (d *Disturbance) NoteChange(message int32) bool {
	changed := &d.shares[message].Changed
	if *changed > 0 && d.clock.Now-*changed < track.BusFade {
		return false
	}
	*changed = d.clock.Now
	d.ChangeLevel.Add(1, d.clock.Now, track.BusFade)
	return true
}

// Changes returns how many did in about the last second.
func (d *Disturbance) Changes() float32 { return d.ChangeLevel.At(d.clock.Now, track.BusFade) }

// InTransition reports whether so many messages are starting, stopping or changing their ways that the vehicle is changing its state.
func (d *Disturbance) InTransition() bool { return d.Changes()+float32(d.Overdue) >= d.Crowd() }

// Crowd is how many messages must change at once for it to be the vehicle that changed, not one ECU.
func (d *Disturbance) Crowd() float32 { return float32(max(4, len(d.shares)/5)) }

// NoteWaking counts a known message that started long after the bus did.
func (d *Disturbance) NoteWaking(message int32) {
	if d.NoteChange(message) {
		d.WakingLevel.Add(1, d.clock.Now, 2*track.BusFade)
	}
}

// Wakings returns how many did lately.
func (d *Disturbance) Wakings() float32 { return d.WakingLevel.At(d.clock.Now, 2*track.BusFade) }

// NoteFlood says that other frames may be losing the bus to a flood or to fuzzing.
func (d *Disturbance) NoteFlood() {
	if !d.Flooded() {
		d.FloodBegan = d.clock.Now
	}
	d.FloodedUntil = d.clock.Now + track.BusFade
}

// Flooded reports whether they are, or were within the last second.
func (d *Disturbance) Flooded() bool { return d.clock.Now < d.FloodedUntil }

// Recovering reports whether a flood has just ended.
func (d *Disturbance) Recovering() bool {
	return d.FloodedUntil > 0 && d.clock.Now > d.FloodedUntil && d.clock.Now < d.FloodedUntil+min(2*(d.FloodedUntil-track.BusFade-d.FloodBegan), recoveryTime)
}
