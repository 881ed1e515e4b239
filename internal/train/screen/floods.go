package screen

import (
	"fmt"
	"math"
	"math/bits"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/load"
	"github.com/canward/canward/internal/train/infer"
	"github.com/canward/canward/internal/wire/j1939"
	"github.com/canward/canward/internal/wire/payload"
)

const (
	slotTime = 500 * time.Millisecond
	// An ID is rushed if a slot has it this often, which is every 4 ms.
	rushedFrames   = 125
	floodingFrames = 5 * rushedFrames
	// Fuzzing gives a slot this many IDs that come once or twice in it and are seldom seen at all.
	fuzzedIDs = 10
	// An ID is seldom seen if under one slot in this many has it.
	seldom = 4
)

// tally is one ID's frames in one slot.
type tally struct {
	frames, telling int // those that differ from the one before as a message's do, not at all or as noise does
	last            uint64
	junk            bool // its first frame looks random or blank
}

type slot struct {
	stretch, from, to int
	ids               map[can.Key]*tally
}

// findFloods looks for frames that come too fast and tell nothing, and for a scatter of rare IDs with senseless payloads.
func findFloods(stretches []infer.Stretch) (suspects []Suspect) {
	var slots []slot
	present, rushed := map[can.Key]int{}, map[can.Key]int{}
	for i, stretch := range stretches {
		for from := 0; from < len(stretch); {
			s := slotFrom(stretch, from)
			for key, t := range s.ids {
				if present[key]++; t.frames >= rushedFrames {
					rushed[key]++
				}
			}
			// Most slots hold nothing of note, and there may be hours of them.
			if s.stretch, from = i, s.to; s.noteworthy() {
				slots = append(slots, s)
			} else {
				slots = append(slots, slot{})
			}
		}
	}
	strongest := uint32(math.MaxUint32)
	for key, count := range present {
		if count*2 > len(slots) {
			strongest = min(strongest, key.Priority())
		}
	}
	for _, s := range slots {
		if reason := s.judge(present, rushed, strongest, len(slots)); reason != "" {
			suspects = append(suspects, Suspect{Stretch: s.stretch, From: s.from, To: s.to, Reason: reason})
		}
	}
	return suspects
}

func slotFrom(frames infer.Stretch, from int) slot {
	s := slot{from: from, to: from, ids: make(map[can.Key]*tally, 64)}
	for ; s.to < len(frames) && near(frames[s.to].Time, frames[from].Time, slotTime); s.to++ {
		frame := &frames[s.to]
		if frame.Is(can.Error) {
			continue
		}
		t, value := s.ids[frame.Key()], payload.Word(&frame.Data, 0)
		if t == nil {
			t = &tally{last: value, junk: junk(frame)}
			s.ids[frame.Key()] = t
		}
		if flips := bits.OnesCount64(value ^ t.last); flips > 0 && flips < 3*int(min(frame.Len, 8)) {
			t.telling++
		}
		t.frames, t.last = t.frames+1, value
	}
	return s
}

// junk spares an address claim: a device's name looks random, and all devices give theirs together.
func junk(frame *can.Frame) bool {
	if _, claims := j1939.Claimed(frame); claims || frame.Len < 4 {
		return false
	}
	return evidence.Noise(frame)*16 > float32(min(frame.Len, 8)) || payload.Word(&frame.Data, 0) == ^uint64(0)
}

func (t *tally) senseless() bool { return t.frames >= rushedFrames && t.telling*2 < t.frames }

func (t *tally) stray() bool { return t.frames <= 3 && t.junk }

func (s slot) noteworthy() bool {
	strays := 0
	for _, t := range s.ids {
		if t.senseless() {
			return true
		} else if t.stray() {
			strays++
		}
	}
	return strays >= fuzzedIDs
}

func (s slot) judge(present, rushed map[can.Key]int, strongest uint32, slots int) (reason string) {
	flood, strays, leader := 0, 0, ^can.Key(0)
	for key, t := range s.ids {
		// A message that comes that fast all along is the vehicle's own, unless its ID is the one that wins against any.
		// Any other may be a message of some state, unless it outranks the vehicle's own, or no bus could afford it.
		if t.senseless() && (rushed[key]*10 < slots*9 || key.ID() == 0) && (key.Priority() <= strongest || t.frames > floodingFrames && t.telling*16 < t.frames) {
			flood, leader = flood+t.frames, min(leader, key)
		} else if t.stray() && present[key]*seldom <= max(slots, 2*seldom) {
			strays++
		}
	}
	switch {
	case float64(flood) >= load.FloodRate*slotTime.Seconds()/2:
		return fmt.Sprintf("ID %v comes hundreds of times a second, mostly unchanged or random, as in a flood", leader)
	case strays >= fuzzedIDs:
		return "rare IDs with random payloads pour in, as in fuzzing"
	}
	return ""
}
