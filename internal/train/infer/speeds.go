package infer

import (
	"math"
	"slices"
	"time"

	"gonum.org/v1/gonum/floats"

	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/j1939"
)

const (
	// A copy of a signal fits it this well, in its levels and in its moves. Any two ramps fit each other's levels.
	copyFit, copyMoveFit = 0.99, 0.8
	// In one gear the engine's speed fits the wheels' too, but not this well.
	exactFit = 0.9995
	// A speed changes by less than this share of its range in a second, and takes at least so many values.
	maxInertialRate, leastSpeedRange = 0.45, 100
	promptPeriod                     = 65 * time.Millisecond
	// A speed without copies must take this many values, and this many of its largest steps.
	loneSpeedRange, loneSpeedSteps = 1000, 25
	// A vehicle has stood if its speed was exactly nothing in this share of the rows.
	standingShare = 0.02
)

// markSpeeds sets Inertial, and returns the finest of those signals, or -1. In a parked
// vehicle a torque or a temperature is slow and has copies too, so a speed must also
// be one of four wheels in a message, or stand at nothing with its copies. Some buses have only one.
func markSpeeds(s *sampling, levels []*candidate) (finest int32) {
	for _, own := range levels {
		signal := &s.bus.Signals[own.Signal]
		copies, wheels, prompt := s.copiesOf(own, levels), 1, s.prompt(signal)
		for _, other := range copies {
			if prompt = prompt || s.prompt(&s.bus.Signals[other.Signal]); s.bus.Signals[other.Signal].Message == signal.Message {
				wheels++
			}
		}
		stands := s.stands(own.Signal)
		speed := standardSpeed(s.bus, signal) || prompt && (wheels >= 4 && s.prompt(signal) || len(copies) >= 2 && stands) && s.massive(own)
		if !speed {
			continue
		}
		signal.Inertial = true
		for _, other := range copies {
			if known := &s.bus.Signals[other.Signal]; stands || floats.Dot(own.values, other.values) >= exactFit {
				known.Inertial = known.Inertial || s.massive(other)
			}
		}
	}
	if finest = s.finest(levels, func(c *candidate) bool { return s.bus.Signals[c.Signal].Inertial }); finest >= 0 {
		return finest
	}
	if finest = s.finest(levels, s.loneSpeed); finest >= 0 {
		s.bus.Signals[finest].Inertial = true
	}
	return finest
}

// finest returns the signal with the widest range among some, or -1.
func (s *sampling) finest(levels []*candidate, among func(*candidate) bool) int32 {
	finest := int32(-1)
	for _, level := range levels {
		if (finest < 0 || s.bus.Signals[level.Signal].Range() > s.bus.Signals[finest].Range()) && among(level) {
			finest = level.Signal
		}
	}
	return finest
}

func (s *sampling) stands(signal int32) bool {
	return s.bus.Signals[signal].Low == 0 && quantile(s, signal, standingShare) == 0
}

// loneSpeed reports whether a signal that has no copies can hardly be anything but a speed: it is fine, and rises from nothing again and again.
func (s *sampling) loneSpeed(c *candidate) bool {
	signal := &s.bus.Signals[c.Signal]
	return s.prompt(signal) && signal.Range() >= max(loneSpeedRange, loneSpeedSteps*float32(signal.MaxStep)) && s.stands(c.Signal) && s.massive(c) && s.swings(c.Signal) >= provingSwings
}

func (s *sampling) copiesOf(own *candidate, levels []*candidate) (copies []*candidate) {
	for _, other := range levels {
		if other != own && floats.Dot(own.values, other.values) >= copyFit && fitOf(s.moves(own.values), s.moves(other.values)) >= copyMoveFit {
			copies = append(copies, other)
		}
	}
	return copies
}

// massive reports whether a signal moves as something heavy does.
func (s *sampling) massive(c *candidate) bool {
	signal := &s.bus.Signals[c.Signal]
	slow := s.briskRate(c.Signal) < maxInertialRate*float64(signal.Range())
	return slow && !signal.Signed && signal.Measured() && signal.Range() >= leastSpeedRange && s.gathersPace(s.moves(c.values))
}

// prompt reports whether a signal is sent as often as those that a vehicle is driven by, which no temperature needs to be.
func (s *sampling) prompt(signal *profile.Signal) bool {
	m := &s.bus.Messages[signal.Message]
	return m.Period*time.Duration(m.Multiplexer.Pages()) <= promptPeriod
}

// gathersPace reports whether one move foretells the next, as it does for a mass and not for noise.
func (s *sampling) gathersPace(moves []float64) bool {
	span := max(1, int(moveSpan/s.step))
	return len(moves) > span && fitOf(moves[span:], moves[:len(moves)-span]) > 0.5
}

// standardSpeed reports whether a signal is the vehicle's speed by J1939-71: bytes 2 and 3 of Cruise Control/Vehicle Speed.
func standardSpeed(bus *profile.Bus, signal *profile.Signal) bool {
	const group, bytes = 65265, 0xFFFF00
	key := bus.Messages[signal.Message].Key
	return key.Extended() && j1939.ID(key.ID()).PGN() == group && signal.Mask()&^bytes == 0 && bus.SpeaksJ1939()
}

// briskRate returns a large move of a signal, per second: one in twenty is larger.
func (s *sampling) briskRate(signal int32) float64 {
	span, moves := max(1, int(moveSpan/2/s.step)), []float64{0}
	for row := span; row < len(s.rows); row++ {
		if !slices.Contains(s.follows[row-span+1:row+1], false) && s.valid[row][signal] && s.valid[row-span][signal] {
			moves = append(moves, math.Abs(float64(s.rows[row][signal].Level-s.rows[row-span][signal].Level)))
		}
	}
	slices.Sort(moves)
	return moves[len(moves)*19/20] / (time.Duration(span) * s.step).Seconds()
}

// swings counts the moves of a quarter of a signal's range, up and down in turn.
func (s *sampling) swings(signal int32) (count int) {
	low, high, rising := float32(math.MaxFloat32), float32(-math.MaxFloat32), 0
	for row := range s.rows {
		if !s.valid[row][signal] {
			continue
		}
		level, quarter := s.rows[row][signal].Level, s.bus.Signals[signal].Range()/4
		switch low, high = min(low, level), max(high, level); {
		case rising <= 0 && level-low > quarter:
			count, rising, high = count+1, 1, level
		case rising >= 0 && high-level > quarter:
			count, rising, low = count+1, -1, level
		}
	}
	return count
}
