package circumstance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/forge"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/engine/profile"
)

const (
	leadIn     = 6 * time.Second // with room for another attack
	attackTime = 5 * time.Second // of all but forgeries
	leadOut    = time.Second
	sceneTime  = leadIn + forge.Duration + leadOut
	// A drive with a longer gap has a circumstance of its own there.
	longestGap = 150 * ms
)

// kind is a class of attack, or one of the standard forgeries.
type kind struct {
	class   can.Class
	forgery forge.Kind
}

func (k kind) String() string {
	if k.forgery != "" {
		return "forged-" + string(k.forgery)
	}
	return k.class.String()
}

func kinds() (all []kind) {
	for _, class := range inject.Classes {
		all = append(all, kind{class: class})
	}
	for _, forgery := range forge.Kinds {
		all = append(all, kind{can.Masquerade, forgery})
	}
	return all
}

// attack is some seconds of a drive with one attack in them.
type attack struct {
	bus                       *profile.Bus
	bitTime                   time.Duration
	traffic                   []can.Frame
	elsewhere                 []can.Frame // attack-free traffic of another time
	from, to                  int64
	target                    can.Key
	single, injected, silence bool // it is on the target alone; it adds frames; it removes them
	text                      string
}

// draw returns an attack of a kind, or nil if the one that it drew changes nothing.
func (v *Vehicle) draw(k kind, random *rand.Rand) *attack {
	a := &attack{bus: v.Model.Profile.Buses[0], traffic: v.scene(random), elsewhere: v.scene(random)}
	if a.traffic == nil || a.elsewhere == nil {
		return nil
	}
	a.from, a.bitTime = a.traffic[0].Time+int64(leadIn), inject.BitTime(a.traffic)
	if k.forgery != "" {
		a.forge(k.forgery, random)
	} else {
		a.inject(k.class, random)
	}
	if a.text == "" {
		return nil
	}
	return a
}

// scene returns a part of a drive, or nil if the one that it drew is too short or has a gap.
func (v *Vehicle) scene(random *rand.Rand) []can.Frame {
	drive := v.Drives[random.IntN(len(v.Drives))]
	starts := upTo(drive, drive[len(drive)-1].Time-int64(sceneTime))
	if len(starts) == 0 {
		return nil
	}
	frames := drive[random.IntN(len(starts)):]
	frames = upTo(frames, frames[0].Time+int64(sceneTime))
	for i := 1; i < len(frames); i++ {
		if time.Duration(frames[i].Time-frames[i-1].Time).Abs() > longestGap {
			return nil
		}
	}
	return frames
}

func upTo(frames []can.Frame, end int64) []can.Frame {
	return frames[:sort.Search(len(frames), func(i int) bool { return frames[i].Time >= end })]
}

// drawTarget returns a message that suits a class and is not attacked yet, or nil.
func (a *attack) drawTarget(class can.Class, random *rand.Rand) *profile.Message {
	for _, i := range random.Perm(len(a.bus.Messages)) {
		if m := &a.bus.Messages[i]; m.Regular() && inject.Suits(class, a.bus, m) && (!a.single || m.Key != a.target) {
			return m
		}
	}
	return nil
}

func (a *attack) inject(class can.Class, random *rand.Rand) {
	a.to = a.from + int64(attackTime)
	genuine := upTo(a.traffic, a.to+int64(leadOut))
	scene := inject.Scene{Bus: a.bus, Traffic: genuine, Target: a.drawTarget(class, random), From: a.from, To: a.to, BitTime: a.bitTime, Random: random}
	if scene.Target == nil {
		return
	}
	switch a.traffic = scene.Attack(class); class {
	case can.Suppression:
		if a.target, a.single, a.silence = scene.Target.Key, true, true; len(a.traffic) < len(genuine) {
			a.text = fmt.Sprintf("%v, whose period is %v", a.target, scene.Target.Period.Round(ms))
		}
	case can.Masquerade:
		a.label(func(i int) bool { return a.traffic[i].Data != genuine[i].Data })
	default:
		a.injected = true
		a.label(func(int) bool { return true })
	}
}

func (a *attack) forge(kind forge.Kind, random *rand.Rand) {
	var signals []forge.Signal
	for i := range a.bus.Messages {
		if m := &a.bus.Messages[i]; m.Regular() {
			signals = append(signals, forge.SignalsOf(a.bus, m)...)
		}
	}
	if len(signals) == 0 {
		return
	}
	genuine, s := a.traffic, signals[random.IntN(len(signals))]
	a.traffic, a.to = slices.Clone(genuine), a.from+int64(forge.Duration)
	forge.Forgery{Kind: kind, Signal: s, From: a.from, Recorded: a.elsewhere}.Apply(a.traffic)
	a.label(func(i int) bool {
		return forge.Result{Error: math.Abs(s.Value(&a.traffic[i])-s.Value(&genuine[i])) / s.Range()}.Counts()
	})
	if a.text != "" {
		a.text += fmt.Sprintf(", signal %v", s.Field)
	}
}

// label leaves a label only on those of the attack's frames that give it away.
func (a *attack) label(telling func(index int) bool) {
	for i := range a.traffic {
		if f := &a.traffic[i]; f.Label != can.Normal {
			if f.Label = can.Normal; telling(i) {
				f.Label = can.Attack
			}
		}
	}
	if found := footprintOf(a.traffic, can.Attack); found.frames > 0 {
		a.target, a.single, a.text = found.first.Key(), !found.scattered, found.String()
	}
}

// footprint sums up the frames that have one label.
type footprint struct {
	frames    int
	first     can.Frame
	scattered bool // over more than one ID
}

func footprintOf(frames []can.Frame, label can.Class) (p footprint) {
	for i := range frames {
		if f := &frames[i]; f.Label == label {
			if p.frames++; p.frames == 1 {
				p.first = *f
			}
			p.scattered = p.scattered || f.Key() != p.first.Key()
		}
	}
	return p
}

func (p footprint) String() string {
	switch {
	case p.frames == 0:
		return "no frames"
	case p.scattered:
		return fmt.Sprintf("%d frames on several IDs", p.frames)
	}
	return fmt.Sprintf("%d frames from %v#%X", p.frames, p.first.Key(), p.first.Payload())
}
