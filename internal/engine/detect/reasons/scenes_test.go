package reasons

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/forge"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/protocol/protocoltest"
	"github.com/canward/canward/internal/wire/wiretest"
)

var rounds = flag.Int("rounds", 30, "how often each vehicle gets each kind of attack and forgery")

// A scene is a few seconds of a drive, and the same with an attack.
type scene struct {
	name             string
	genuine, traffic log
}

func (v *vehicle) scenes(yield func(scene) bool) {
	random := rand.New(rand.NewPCG(1, v.seed))
	for round := range *rounds {
		for _, class := range inject.Classes {
			if !yield(v.injection(class, random, round)) {
				return
			}
		}
		for _, kind := range forge.Kinds {
			if !yield(v.forgery(kind, random)) {
				return
			}
		}
	}
	for _, s := range v.scripted() {
		if !yield(s) {
			return
		}
	}
}

// excerpt returns some of the drive, and a time in it by which a detector has settled.
func (v *vehicle) excerpt(random *rand.Rand, length int64) (frames log, from int64) {
	start := v.drive[0].Time + random.Int64N(int64(v.drive.length())-length)
	return v.drive.between(start, start+length), start + 3*second
}

func (v *vehicle) injection(class can.Class, random *rand.Rand, round int) scene {
	s := inject.Scene{Bus: v.model.Profile.Buses[0], BitTime: 2 * time.Microsecond, Random: random}
	s.Traffic, s.From = v.excerpt(random, 7*second)
	for s.To = s.From + 3*second; s.Target == nil || !inject.Suits(class, s.Bus, s.Target); {
		s.Target = &s.Bus.Messages[random.IntN(len(s.Bus.Messages))]
	}
	return scene{fmt.Sprintf("%v %d", class, round), s.Traffic, s.Attack(class)}
}

func (v *vehicle) forgery(kind forge.Kind, random *rand.Rand) scene {
	var signals []forge.Signal
	for bus := v.model.Profile.Buses[0]; len(signals) == 0; {
		signals = forge.SignalsOf(bus, &bus.Messages[random.IntN(len(bus.Messages))])
	}
	forgery := forge.Forgery{Kind: kind, Signal: signals[random.IntN(len(signals))]}
	forgery.Recorded, _ = v.excerpt(random, 11*second)
	genuine, from := v.excerpt(random, 11*second)
	traffic := slices.Clone(genuine)
	forgery.From = from
	forgery.Apply(traffic)
	return scene{fmt.Sprintf("%v of %v %v", kind, forgery.Signal.Key, forgery.Signal.Field), genuine, traffic}
}

// scripted returns the attacks that the injector does not make.
func (v *vehicle) scripted() (scenes []scene) {
	genuine, from := v.drive.between(0, v.drive[0].Time+16*second), time.Duration(v.drive[0].Time+8*second)
	add := func(name string, base log, s script) {
		frames := evidencetest.Forged(wiretest.Paced(slices.Clone(s.frames), from, s.gap))
		scenes = append(scenes, scene{name, base, evidencetest.Merge(base, frames)})
	}
	silenced := func(by func(simulate.Message) bool) log {
		var ids []uint32
		for _, m := range v.messages {
			if by(m) {
				ids = append(ids, m.ID)
			}
		}
		return evidencetest.Without(genuine, from+ms, from+5*time.Second, ids...)
	}
	add("a silenced ECU", silenced(func(m simulate.Message) bool { return m.ECU == "Brakes" }), script{})
	add("two silenced IDs", silenced(func(m simulate.Message) bool { return m.ECU == "Engine" && m.Period == 10*ms }), script{})
	scripts := truckScripts
	if v.Truck {
		add("a claim that silences", silenced(func(m simulate.Message) bool { return m.ECU == "Engine" }), say("18EEFF00#0000000000000000"))
	} else {
		scripts = carScripts
		scenes = append(scenes, v.takeovers()...)
		device := evidencetest.Every(0x6A0, 50*ms, from-5*time.Second+22*ms, from+5*time.Second, evidencetest.Constant(0x51, 2))
		add("a new device's forger", evidencetest.Merge(genuine, device), again(60, 50*ms, "6A0#F102"))
		add("a wrong length", genuine, again(300, 7*ms, fmt.Sprintf("%03X#0102", v.messages[0].ID)))
		add("remote frames", genuine, script{400 * time.Microsecond, slices.Repeat([]can.Frame{{ID: v.messages[0].ID, Flags: can.Remote}}, 3000)})
	}
	for name, s := range scripts {
		add(name, genuine, s)
	}
	return scenes
}

// takeovers have a forger send one of a car's messages late, or turn a flag round that others carry too.
func (v *vehicle) takeovers() (scenes []scene) {
	add := func(name string, id uint32, forge func(*can.Frame)) {
		genuine := v.drive.between(v.drive[0].Time+15*second, v.drive[0].Time+40*second)
		from := time.Duration(genuine[0].Time + 15*second)
		forged := evidencetest.Changed(slices.Clone(genuine), from, from+time.Minute, func(f *can.Frame) {
			forge(f)
			f.Label = can.Masquerade
		}, evidencetest.Message{ID: id})
		scenes = append(scenes, scene{name, genuine, log(evidencetest.Merge(forged)).between(0, genuine.last().Time)})
	}
	bus := v.model.Profile.Buses[0]
	for _, m := range v.messages {
		if m.Period > 0 && m.Period <= 20*ms {
			add("a late "+m.Name, m.ID, func(f *can.Frame) { f.Time += int64(4 * ms) })
			add("a slow "+m.Name, m.ID, func(f *can.Frame) { f.Time += (f.Time - v.drive[0].Time - 30*second) / 200 })
		}
	}
	for _, flag := range slices.Concat(bus.Twins...) {
		add("a flag of "+flag.Key.String(), flag.Key.ID(), func(f *can.Frame) {
			if flag.Set(&f.Data, flag.Get(&f.Data)^1); bus.Find(flag.Key).Checksum != nil {
				bus.Find(flag.Key).Checksum.Fix(&f.Data)
			}
		})
	}
	return scenes
}

const ms = time.Millisecond

// A script is frames to add to a drive, a gap apart.
type script struct {
	gap    time.Duration
	frames []can.Frame
}

func say(text string) script { return again(1, 10*ms, text) }

func again(count int, gap time.Duration, text string) script {
	return script{gap, slices.Repeat(wiretest.Frames("%s", text), count)}
}

func counting(from, count int, format string) script {
	return script{10 * ms, protocoltest.Repeat(count, func(i int) []can.Frame { return wiretest.Frames(format, from+i) })}
}

var carScripts = map[string]script{
	"a reset":               say("7E0#021101 7E8#025101"),
	"a refusal":             say("750#0F03280301 758#0F037F2833"),
	"a scan of services":    counting(0x88, 40, "7E0#01%02X 7E8#037F%02[1]X11"),
	"a scan of identifiers": counting(0x100, 64, "7E0#0322%04X 7E8#037F2231"),
	"a scan of addresses":   counting(0x700, 48, "%03X#0210010000000000"),
	"guessed keys":          counting(1, 8, "7E0#022701 7E8#0467011234 7E0#042702%04X 7E8#037F2735"),
	"an ISO-TP flood":       again(4000, 600*time.Microsecond, "7DF#023E80"),
	"error frames":          again(40, 3*ms, "20000088#0000040000000000"),
	"errors and bus-off":    say(strings.Repeat("20000088#0000040000000000 ", 30) + "20000040#0000000000000000"),
	"error-passive":         say("20000204#0004000000000060 20000204#0010000000000080"),
}

const offer = "18EA00F9#E3FE00 18ECF900#101C0004FFE3FE00 "

var truckScripts = map[string]script{
	"a memory leak":     say(offer + "18EC00F9#11FF06FFFFE3FE00 18EBF900#0600000000000000"),
	"another group":     say(offer + "18EC00F9#110201FFFFE4FE00"),
	"a held session":    say(offer + strings.Repeat("18EC00F9#110201FFFFE3FE00 18EBF900#0100000000000000 18EBF900#0200000000000000 ", 5)),
	"request overload":  again(200, 5*ms, "1CEA00F9#EBFE00"),
	"a command":         say("0C00000B#C97070DDFFF0FFFF"),
	"cleared faults":    say("18EA00F9#D3FE00"),
	"a claim":           say("18EEFF00#0000000000000000"),
	"a transport flood": again(3000, ms, "1CEBFF55#0100000000000000"),
}
