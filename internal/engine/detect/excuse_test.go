package detect_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/train/traintest"
)

// IDs of the simulated car.
const (
	countedID, summedID = 0x256, 0x210 // a counter in byte 7's upper half; a checksum in byte 7
	speedID             = 0x296
	slowID              = 0x300 // every 100 ms, and the top bit of its byte 2 never changes
)

// log is a drive being tampered with. Its times are seconds from the start.
type log []can.Frame

func second(at float64) int64 { return simulate.Start + int64(at*1e9) }

func during(f *can.Frame, from, to float64) bool {
	return f.Time >= second(from) && f.Time < second(to)
}

// without removes the frames of some IDs, or of all.
func (l log) without(from, to float64, ids ...uint32) log {
	return dropping(l, func(f can.Frame) bool { return during(&f, from, to) && (ids == nil || slices.Contains(ids, f.ID)) })
}

func (l log) forging(from, to float64, id uint32, forge func(*can.Frame)) log {
	l = slices.Clone(l)
	for i := range l {
		if l[i].ID == id && during(&l[i], from, to) {
			forge(&l[i])
		}
	}
	return l
}

func (l log) adding(from, to, interval float64, frame func(i int) can.Frame) log {
	extra := make([]can.Frame, int((to-from)/interval))
	for i := range extra {
		extra[i] = frame(i)
		extra[i].Time = second(from + float64(i)*interval)
	}
	return inject.Splice(l, extra, 2*time.Microsecond)
}

// starving puts a flood on some IDs in the place of all traffic.
func (l log) starving(from, to float64, ids int) log {
	return l.without(from, to).adding(from, to, 0.00025, func(i int) can.Frame { return can.Frame{ID: uint32(i % ids), Len: 8} })
}

func TestEveryExcuseHasAnEnd(t *testing.T) {
	drive := log(traintest.Drive(1, 90*time.Second))
	standing := drive.forging(10, 80, countedID, func(f *can.Frame) { f.Data[7] &= 0x0F })
	for name, tc := range map[string]struct {
		frames   log
		class    can.Class
		ids      []uint32
		from, to float64 // one alert must cover this
	}{
		"wrong checksums from the log's start": {
			drive.forging(66, 69, summedID, func(f *can.Frame) { f.Data[7]++ }).without(0, 67).without(75, 90), can.Masquerade, []uint32{summedID}, 67.5, 68.9,
		},
		"a counter that stands after a pause":  {standing.without(9.75, 10), can.Masquerade, []uint32{countedID}, 10.5, 79.9},
		"a counter that stands after a flood":  {standing.starving(9.9, 10, 1), can.Masquerade, []uint32{countedID}, 12, 79.9},
		"a counter that stands before a flood": {standing.without(20, 21).starving(21, 26, 8), can.Masquerade, []uint32{countedID}, 10.5, 19.9},
		"a counter that outlasts a flood":      {standing.without(20, 21).starving(21, 26, 8), can.Masquerade, []uint32{countedID}, 27, 79.9},
		"a silence across a pause":             {drive.without(10, 80, summedID, speedID).without(11, 11.25), can.Suppression, []uint32{summedID, speedID}, 10.5, 79.9},
		"a silence in the log's last 2.4 s":    {drive.without(87.6, 90, speedID), can.Suppression, []uint32{speedID}, 88, 89.9},
		"a starving flood from the start":      {drive.starving(0, 5, 8), can.Flooding, []uint32{0, 1, 2, 3, 4, 5, 6, 7}, 0.1, 4.9},
		"a starving flood after a pause":       {drive.without(20, 21).starving(21, 26, 8), can.Flooding, []uint32{0, 1, 2, 3, 4, 5, 6, 7}, 21.1, 25.9},
	} {
		t.Run(name, func(t *testing.T) {
			alerts := run(t, tc.frames).closed()
			if !slices.ContainsFunc(alerts, func(a detect.Alert) bool {
				named := slices.EqualFunc(slices.Sorted(slices.Values(a.IDs)), tc.ids, func(key can.Key, id uint32) bool { return key.ID() == id })
				return named && a.Class == tc.class && a.Start <= second(tc.from) && a.End >= second(tc.to)
			}) {
				t.Errorf("got %+v", alerts)
			}
		})
	}
}

func TestExtraFramesWithOneNewBitAreFlagged(t *testing.T) {
	drive := traintest.Drive(1, 40*time.Second)
	genuine := dropping(drive, func(f can.Frame) bool { return f.ID != slowID || f.Time < second(10) })
	for name, tc := range map[string]struct {
		every, least int // of the 300 genuine frames, and of their copies
		delay        time.Duration
	}{
		"one every 3 s":            {30, 6, 40 * time.Millisecond},
		"half a period after each": {1, 290, 50 * time.Millisecond},
	} {
		var extra []can.Frame
		for frames := range slices.Chunk(genuine, tc.every) {
			f := frames[0]
			f.Time, f.Data[2], f.Label = f.Time+int64(tc.delay), f.Data[2]^0x80, can.Spoofing
			extra = append(extra, f)
		}
		frames, flagged := inject.Splice(drive, extra, 2*time.Microsecond), map[can.Class]int{}
		for i, verdict := range run(t, frames).verdicts {
			if verdict.Class != can.Normal {
				flagged[frames[i].Label]++
			}
		}
		if flagged[can.Spoofing] < tc.least || flagged[can.Normal] > 1 {
			t.Errorf("%s: %d of %d are flagged, and %d genuine frames", name, flagged[can.Spoofing], len(extra), flagged[can.Normal])
		}
	}
}

func TestAFuzzingAlertEndsInTimeCountsItsIDsAndLeadsWithTheMostFlagged(t *testing.T) {
	const favourite = 0x555
	random := rand.New(rand.NewPCG(1, 1))
	frames := log(traintest.Drive(1, 30*time.Second)).adding(10, 19.8, 0.001, func(i int) can.Frame {
		f := can.Frame{ID: random.Uint32N(can.MaxStandardID + 1), Len: 8}
		if i > 1000 && i%10 == 0 { // long after the list is full
			f.ID = favourite
		}
		for b := range f.Payload() {
			f.Data[b] = uint8(random.Uint32())
		}
		return f
	})
	o, flagged := run(t, frames), map[can.Key]bool{}
	for i, verdict := range o.verdicts {
		if verdict.Class != can.Normal {
			flagged[frames[i].Key()] = true
		}
	}
	alerts := o.closed()
	if len(alerts) != 1 || alerts[0].End > second(20.3) || alerts[0].IDCount != len(flagged) || len(flagged) < 1900 || alerts[0].IDs[0].ID() != favourite {
		t.Errorf("frames of %d IDs are flagged, and the alerts are %+v", len(flagged), alerts)
	}
}

func TestASpoofListsNoBystander(t *testing.T) {
	drive := traintest.Drive(1, 20*time.Second)
	forged := drive[slices.IndexFunc(drive, func(f can.Frame) bool { return f.ID == speedID })]
	forged.Data[2] = 0x7F
	alerts := run(t, log(drive).adding(5, 15, 0.001, func(int) can.Frame { return forged })).closed()
	if len(alerts) != 1 || alerts[0].End > second(15.5) || !slices.Equal(alerts[0].IDs, []can.Key{forged.Key()}) {
		t.Errorf("got %+v", alerts)
	}
}
