package sendable

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/tape"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
)

// outcome is what a detector made of an attack.
type outcome struct {
	frames, flagged int     // of the attack
	bystanders      int     // genuine frames that were flagged
	scoreSum        float64 // the sum of the attack frames' scores
	alerts          int64   // that opened, with or without a frame to blame
	refused         bool    // the detector stopped with an error, which nobody would miss
}

func (o *outcome) add(frames []can.Frame, verdicts []detect.Verdict) {
	for i, verdict := range verdicts {
		flagged := 0
		if verdict.Class != can.Normal {
			flagged = 1
		}
		if frames[i].Label == can.Normal || frames[i].Is(can.Error) {
			o.bystanders += flagged
			continue
		}
		o.frames, o.flagged, o.scoreSum = o.frames+1, o.flagged+flagged, o.scoreSum+float64(verdict.Score)
	}
}

func (o *outcome) unseen() bool { return o.flagged == 0 && !o.refused }

func (o *outcome) silent() bool { return o.unseen() && o.bystanders == 0 && o.alerts == 0 }

// loss is what the attacker wants low: silence first, then no flag on its own frames, then few.
func (o *outcome) loss() float64 {
	frames := float64(max(o.frames, 1))
	switch {
	case o.refused:
		return math.Inf(1)
	case o.silent():
		return 0
	case o.unseen():
		return 0.1 + 0.5*float64(o.bystanders)/(float64(o.bystanders)+frames)
	}
	return 1 + (float64(o.flagged)+o.scoreSum/10)/frames
}

// detectorMaker makes detectors of one model for the buses of one capture.
type detectorMaker struct {
	*model.Model
	buses []string
}

func (w detectorMaker) detector() (*detect.Detector, error) {
	d, err := detect.New(w.Model, detect.Options{})
	if err != nil {
		return nil, err
	}
	return d, d.SetBuses(w.buses)
}

// judgeParts runs one detector over the parts of a capture in turn.
func (w detectorMaker) judgeParts(ctx context.Context, parts []tape.Clip) ([]outcome, error) {
	d, err := w.detector()
	outcomes := make([]outcome, len(parts))
	for i := 0; i < len(parts) && err == nil; i++ {
		err = checkClip(ctx, d, parts[i], &outcomes[i])
	}
	if err != nil {
		return nil, err
	}
	return outcomes, d.Finish()
}

const stride = 512

// check runs a detector over frames, and adds its verdicts to an outcome if there is one.
func check(d *detect.Detector, frames []can.Frame, o *outcome) error {
	var verdicts [stride]detect.Verdict
	for part := range slices.Chunk(frames, stride) {
		alerts := d.Alerts
		if err := d.Check(part, verdicts[:]); err != nil {
			return err
		}
		if o != nil {
			o.add(part, verdicts[:len(part)])
			o.alerts += d.Alerts - alerts
		}
	}
	return nil
}

func checkClip(ctx context.Context, d *detect.Detector, clip tape.Clip, o *outcome) error {
	return clip.Each(func(frames []can.Frame) error { return cmp.Or(ctx.Err(), check(d, frames, o)) })
}

// oracle runs the real detector over one stretch of traffic again and again, each time with another attack in it.
type oracle struct {
	goal          *Goal
	traffic       []can.Frame
	others        []can.Frame // of other buses, if they bear on the verdicts
	before, after *detect.Detector
}

// newOracle takes the goal's traffic or a part of it, and the detector as it stood before that, or nil for a new one.
func newOracle(w detectorMaker, g *Goal, traffic, others []can.Frame, start *detect.Detector) (c *oracle, err error) {
	c = &oracle{goal: g}
	if c.before, err = w.detector(); err != nil {
		return nil, err
	}
	if c.after, err = w.detector(); err != nil {
		return nil, err
	}
	if start != nil {
		c.before.CopyFrom(start)
	}
	lead, othersLead := g.leadOf(traffic), g.leadOf(others)
	c.traffic, c.others = traffic[lead:], others[othersLead:]
	return c, check(c.before, among(others[:othersLead], traffic[:lead]), nil)
}

// leadOf counts the frames that no plan can disturb.
func (g *Goal) leadOf(traffic []can.Frame) int {
	return firstAt(traffic, g.earliest()-int64(5*time.Millisecond))
}

// try gives up once the plan cannot have a lower loss than the one to beat.
func (c *oracle) try(p plan, e effort, toBeat float64) outcome {
	frames, ok := c.goal.perform(c.traffic, p, e)
	if !ok {
		return outcome{refused: true}
	}
	return c.judge(frames, toBeat)
}

func (c *oracle) judge(frames []can.Frame, toBeat float64) (o outcome) {
	attacks := 0
	for i := range frames {
		if frames[i].Label != can.Normal {
			attacks++
		}
	}
	c.after.CopyFrom(c.before)
	for part := range slices.Chunk(among(c.others, frames), stride) {
		if o.refused = check(c.after, part, &o) != nil; o.refused || o.flagged > 0 && 1+float64(o.flagged)/float64(attacks) > toBeat {
			break
		}
	}
	o.frames = attacks
	return o
}

// sketch returns less traffic that gives much the same verdicts, for the search
// to run on: the start of a flood, or the victims with the messages that they are held against.
func (g *Goal) sketch(m *model.Model) []can.Frame {
	if g.job == occupy {
		return g.traffic[:firstAt(g.traffic, g.from+int64(700*time.Millisecond))]
	}
	if g.job == deliver || m.Features.Window > 1 {
		return g.traffic
	}
	wanted, fastest := map[can.Key]bool{}, &g.bus.Messages[0]
	for i := range g.bus.Messages {
		if g.bus.Messages[i].Frames > fastest.Frames {
			fastest = &g.bus.Messages[i]
		}
	}
	wanted[fastest.Key] = true // it keeps the bus awake
	for _, v := range g.victims {
		wanted[v.Key] = true
		if v.signal == nil {
			continue
		}
		for witness := range g.bus.Witnesses(v.signal) {
			wanted[g.bus.Messages[witness].Key] = true
		}
	}
	var frames []can.Frame
	for i := range g.traffic {
		if frame := &g.traffic[i]; wanted[can.NewKey(0, frame.ID, frame.Is(can.Extended))] {
			frames = append(frames, *frame)
		}
	}
	return frames
}
