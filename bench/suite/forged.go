package main

import (
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/attack/forge"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/score"
	"github.com/canward/canward/internal/wire/payload"
)

// drivingSignal is a field whose meaning is model-labelled, from public DBC files or from its traffic.
type drivingSignal struct {
	name   string
	id     uint32
	field  payload.Field
	signed bool
}

func little(firstByte, width uint8) payload.Field {
	return payload.Field{Shift: 8 * firstByte, Width: width}
}

func big(lastByte, shift, width uint8) payload.Field {
	return payload.Field{Shift: 56 - 8*lastByte + shift, Width: width, BigEndian: true}
}

var drivingSignals = []struct {
	vehicle, learn, check string
	signals               []drivingSignal
}{
	{"forester", forester + "attack-free-4.csv", forester + "standstill-1.csv@45- " + forester + "masquerade-timed-4.csv@10- " + forester + "untargeted_payload_fuzzing-3.csv@70-", []drivingSignal{
		{"speed", 0x0D1, little(0, 16), false}, {"wheel", 0x0D4, little(0, 16), false}, {"engine speed", 0x140, little(2, 14), false},
		{"steering", 0x002, big(1, 0, 16), true}, {"yaw", 0x070, little(0, 16), false}, {"acceleration", 0x080, little(4, 16), false},
	}},
	{"v40", "daga/clean-V40_03.csv@0-90", "daga/clean-V40_03.csv@90-", []drivingSignal{
		{"speed", 0x130, little(3, 16), false}, {"wheel", 0x0F5, little(0, 15), false}, {"engine speed", 0x065, little(0, 13), false},
		{"steering", 0x008, little(0, 15), false}, {"yaw", 0x080, little(0, 13), false}, {"acceleration", 0x130, little(1, 10), false},
	}},
	{"crysys", "crysys/trace-48.csv crysys/trace-1.log.zst", "crysys/trace-2.log.zst crysys/S-1-1-benign.log", []drivingSignal{
		{"speed", 0x410, big(2, 0, 16), false}, {"wheel", 0x280, big(1, 0, 16), false}, {"engine speed", 0x110, big(2, 0, 16), false},
		{"steering", 0x180, big(3, 3, 13), true},
	}},
	{"truck", "remora-truck/highway2.log.zst", "remora-truck/highway1.log.zst remora-truck/highway3.log.zst@0-40 remora-truck/yard.log.zst@0-130", []drivingSignal{
		{"speed", 0x18FEF100, little(1, 16), false}, {"engine speed", 0x0CF00400, little(3, 16), false},
	}},
	{"race car", "uwfe-2025-newmotor/038.log.zst uwfe-2025-newmotor/052.log.zst uwfe-2025-newmotor/087.log.zst uwfe-2025-newmotor/089.log.zst",
		"uwfe-2025-newmotor/079.log.zst uwfe-2025-newmotor/091.log.zst uwfe-2025-newmotor/094.log.zst", []drivingSignal{
			{"motor speed", 0x0CFFA501, little(2, 16), true},
		}},
}

// Each forgery has this much traffic before it, and they start this far apart.
const forgeryLead, forgeryEvery = 5 * time.Second, 17 * time.Second

// catch counts forgeries.
type catch struct {
	tried, caught int
	atEnd         int // of those, by the leap back that ended them
	delays        []time.Duration
}

func (c *catch) add(other catch) {
	c.atEnd += other.atEnd
	c.tried, c.caught, c.delays = c.tried+other.tried, c.caught+other.caught, append(c.delays, other.delays...)
}

// forged makes the six standard forgeries of each driving signal, in traffic that was not learned.
func (b *bench) forged() {
	columns := []string{"Vehicle", "Signal"}
	for _, kind := range forge.Kinds {
		columns = append(columns, string(kind))
	}
	header(columns...)
	totals := make([]catch, len(forge.Kinds))
	for _, row := range drivingSignals {
		if !strings.Contains(row.vehicle, b.only) {
			continue
		}
		m, learned, checked := b.learn(row.learn), b.readAll(row.learn), b.readAll(row.check)
		for _, driving := range row.signals {
			signal, cells := driving.over(m, learned), []any{row.vehicle, driving.name}
			for k, kind := range forge.Kinds {
				var c catch
				for _, recording := range checked {
					c.add(b.forgeAll(m, recording, forge.Forgery{Kind: kind, Signal: signal}))
				}
				totals[k].add(c)
				cells = append(cells, c)
			}
			line(cells...)
		}
	}
	cells, leaps := []any{"**all**", ""}, catch{}
	for k, c := range totals {
		if cells = append(cells, c); k < 3 {
			leaps.add(c)
		}
	}
	line(cells...)
	cells = []any{"only as they ended", ""}
	for _, c := range totals {
		cells = append(cells, c.atEnd)
	}
	line(cells...)
	fmt.Printf("\nMedian time to detect the first three kinds: %v.\n", score.Median(leaps.delays).Round(time.Millisecond))
}

func (b *bench) readAll(names string) (recordings []*capture.Recording) {
	for name := range strings.FieldsSeq(names) {
		recordings = append(recordings, b.read(name))
	}
	return recordings
}

// over returns the signal with the range that some traffic showed.
func (d drivingSignal) over(m *model.Model, recordings []*capture.Recording) forge.Signal {
	key := can.NewKey(0, d.id, d.id > can.MaxStandardID)
	s := forge.Signal{Key: key, Field: d.field, Signed: d.signed, Low: math.MaxInt32, High: math.MinInt32, Message: m.Profile.Buses[0].Find(key)}
	unavailable := d.field.Max()
	if d.signed {
		unavailable /= 2
	}
	for _, recording := range recordings {
		for i := range recording.Frames {
			if frame := &recording.Frames[i]; s.In(frame) && d.field.Get(&frame.Data) != unavailable {
				s.Low, s.High = min(s.Low, int64(s.Value(frame))), max(s.High, int64(s.Value(frame)))
			}
		}
	}
	return s
}

func (b *bench) forgeAll(m *model.Model, recording *capture.Recording, forgery forge.Forgery) (c catch) {
	all := recording.Frames
	last := all[len(all)-1].Time
	for forgery.From = all[0].Time + int64(forgeryLead); forgery.From+int64(forge.Duration) <= last; forgery.From += int64(forgeryEvery) {
		frames := slices.Clone(between(all, forgery.From-int64(forgeryLead), forgery.From+int64(forge.Duration+time.Second)))
		elsewhere := all[0].Time + (forgery.From-all[0].Time+(last-all[0].Time)/2)%(last-all[0].Time-int64(forge.Duration))
		forgery.Recorded = between(all, elsewhere, last)
		result := forgery.Apply(frames)
		if !result.Counts() {
			continue
		}
		c.tried++
		o := trialOf(&capture.Recording{Frames: frames, Buses: recording.Buses}).check(m, 0)
		if slices.ContainsFunc(o.alerts, func(a detect.Alert) bool {
			return a.End >= result.Start && a.Start <= result.End && slices.Contains(a.IDs, forgery.Signal.Key)
		}) {
			delay := o.Episodes[0].TimeToDetect
			if !o.Episodes[0].Caught {
				c.atEnd, delay = c.atEnd+1, forge.Duration
			}
			c.caught, c.delays = c.caught+1, append(c.delays, delay)
		} else if b.verbose {
			log.Printf("  missed %s of %v at %s", forgery.Kind, forgery.Signal.Key, detect.Seconds(forgery.From-all[0].Time))
		}
	}
	return c
}

func between(frames []can.Frame, from, to int64) []can.Frame {
	at := func(time int64) int {
		index, _ := slices.BinarySearchFunc(frames, time, func(f can.Frame, time int64) int { return int(min(max(f.Time-time, -1), 1)) })
		return index
	}
	return frames[at(from):at(to)]
}

// masquerades scores the public masquerades from every choice of training drives.
func (b *bench) masquerades() {
	const attacked = "crysys/S-1-1-malicious-CONST-msg-mod-0x410-0.4-0.6.log@11-"
	drives := []string{"crysys/trace-48.csv", "crysys/S-1-1-benign.log@0-11", "crysys/trace-1.log.zst", "crysys/trace-2.log.zst"}
	var rows []row
	for choice := 1; choice < 1<<len(drives); choice++ {
		var learn []string
		for i, drive := range drives {
			if choice>>i&1 != 0 {
				learn = append(learn, drive)
			}
		}
		rows = append(rows, row{vehicle: "crysys", learn: strings.Join(learn, " "), score: attacked})
	}
	road := []string{"correlated-2", "max-speedometer-2", "reverse-off-1", "reverse-off-2"}
	for _, name := range road {
		learn := "road/correlated_signal_attack_2.log@0-6.5 road/fuzzing_attack_2.log@0-9 road/reverse_light_off_attack_1.log@0-14"
		for _, other := range road {
			if other != name {
				learn += " road-estimated/head-" + other + ".log.zst"
			}
		}
		rows = append(rows, row{vehicle: "road", learn: learn, score: "road-estimated/masq-" + name + ".csv.zst"})
	}
	b.crossedTable(rows)
}
