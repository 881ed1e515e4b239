package sendable

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/profile"
)

// scene is one episode's part of a capture.
type scene struct {
	bus     uint8
	attack  []can.Frame
	traffic []can.Frame // of the attacked bus, as NewGoal takes it
	others  []can.Frame // of other buses
}

func loadScene(capture tape.Clip, c cut) (*scene, error) {
	frames, err := capture.Slice(c.start, c.end).Frames()
	if err != nil {
		return nil, err
	}
	s := new(scene)
	if s.sort(frames); c.clean.Len() == 0 || len(s.traffic) == 0 {
		return s, nil
	}
	clean, err := c.clean.Frames()
	s.traffic = slices.DeleteFunc(clean, func(frame can.Frame) bool { return frame.Bus != s.bus })
	return s, err
}

// sort takes the commonest bus and class of attack frames for the attack. Any others stay as they are.
func (s *scene) sort(frames []can.Frame) {
	var counts [256][can.ClassCount]int
	class := can.Normal
	for i := range frames {
		if frame := &frames[i]; isAttack(frame) {
			if counts[frame.Bus][frame.Label]++; counts[frame.Bus][frame.Label] > counts[s.bus][class] {
				s.bus, class = frame.Bus, frame.Label
			}
		}
	}
	s.traffic = make([]can.Frame, 0, len(frames))
	for i := range frames {
		frame := &frames[i]
		if frame.Bus != s.bus {
			s.others = append(s.others, *frame)
			continue
		}
		attacks := frame.Label == class && isAttack(frame)
		if attacks {
			s.attack = append(s.attack, *frame)
		}
		if !attacks || class == can.Masquerade {
			s.traffic = append(s.traffic, *frame)
		}
	}
	slices.SortStableFunc(s.attack, byTime)
}

func byTime(a, b can.Frame) int { return cmp.Compare(a.Time, b.Time) }

// among returns the attacked bus's frames among those of other buses.
func among(others, frames []can.Frame) []can.Frame {
	if len(others) > 0 {
		frames = slices.Concat(frames, others)
		slices.SortStableFunc(frames, byTime)
	}
	return frames
}

// witnesses returns the other buses' frames if a forged signal is held against one of them. Else they only cost time.
func (s *scene) witnesses(g *Goal) []can.Frame {
	for _, v := range g.victims {
		if v.signal != nil && slices.ContainsFunc(v.signal.Sensors, func(sensor profile.Sensor) bool { return sensor.Bus != 0 }) {
			return s.others
		}
	}
	return nil
}

// Classes are the attacks that can be injected, in turn. A suppression has no frames to disguise.
var Classes = []can.Class{can.Spoofing, can.Flooding, can.Masquerade, can.Fuzzing, can.Replay}

// mostInjected bounds the time that a long capture takes.
const mostInjected = 24

// injectInto fills a capture with as many attacks as it has room for.
func injectInto(capture tape.Clip, options Options) (tape.Clip, error) {
	classes := options.Classes
	if classes == nil {
		classes = Classes
	}
	attacked, _, err := inject.IntoClip(capture, inject.Options{Classes: classes, Count: mostInjected, OrFewer: true, Seed: options.Seed})
	if err != nil {
		return attacked, fmt.Errorf("it has no labelled attacks, and none can be injected: %w", err)
	}
	return attacked, nil
}
