package fastpacket_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/wire/wiretest"
)

const (
	ms                  = time.Millisecond
	satellites, heading = 0x19FA0409, 0x09F11203
	period              = 250 * ms
)

// packets returns a fast packet at each interval, of a size and with random data.
func packets(interval, from, to time.Duration, size int) (frames []can.Frame) {
	random := rand.New(rand.NewPCG(uint64(from), 1))
	for at := from; at < to; at += interval {
		for number, frame := range wiretest.FastPacket(satellites, int(at/interval), size) {
			for i := 2; i < int(frame.Len) && number > 0; i++ {
				frame.Data[i] = byte(random.Uint32())
			}
			frame.Time = int64(at + time.Duration(number)*ms/4)
			frames = append(frames, frame)
		}
	}
	return frames
}

func blames(panel *evidence.Panel) bool { return panel.Suspected || panel.Convicts() }

func TestTheFirstFrameStandsForTheWhole(t *testing.T) {
	boat := car.Learn(car.Merge(car.Traffic(time.Minute, car.Driving), packets(period, 0, time.Minute, 40)))
	if m := boat.Find(can.NewKey(0, satellites, true)); !m.FastPackets || m.Period != period {
		t.Fatalf("it learned %+v", m)
	}
	usual := packets(period, 0, car.End, 40)
	for name, frames := range map[string][]can.Frame{
		"as in training":           usual,
		"longer packets":           slices.Concat(packets(period, 0, car.From, 40), packets(period, car.From, car.End, 200)),
		"a log that starts within": usual[2:],
		"lost frames":              slices.DeleteFunc(slices.Clone(usual), func(f can.Frame) bool { return f.Data[0] == 0x40 || f.Data[0] == 0x82 }),
	} {
		if _, genuine := car.Count(boat, car.Drive(frames), blames); genuine > 0 {
			t.Errorf("%s: %d frames are blamed", name, genuine)
		}
	}

	replayed := packets(50*ms, car.From+9*ms, car.From+2*time.Second, 30)
	for i := range replayed {
		replayed[i].Data = replayed[i%5].Data
	}
	intruder := slices.Repeat(usual[3:4], 100)
	for i := range intruder {
		intruder[i].Time = int64(car.From + time.Duration(i)*20*ms)
	}
	for name, attack := range map[string]struct {
		frames []can.Frame
		least  int
	}{
		"a packet, repeated":      {replayed, 30},
		"a later frame, repeated": {intruder, 50},
		"a flood of packets":      {packets(10*ms, car.From+3*ms, car.From+2*time.Second, 200), 4000},
	} {
		if forged, _ := car.Count(boat, car.Drive(usual, car.Forged(attack.frames)), blames); forged < attack.least {
			t.Errorf("%s: only %d of %d frames are blamed", name, forged, len(attack.frames))
		}
	}
}

func TestASingleFrameThatStartsWithACounterIsNoFastPacket(t *testing.T) {
	frames := car.Every(heading, 100*ms, 0, time.Minute, func(at time.Duration) []byte { return []byte{byte(at / (100 * ms)), 223, 0, 0, 0, 0, 0, 0} })
	for i := range frames {
		frames[i].Flags |= can.Extended
	}
	if m := car.Learn(frames).Find(can.NewKey(0, heading, true)); m.FastPackets {
		t.Errorf("it learned %+v", m)
	}
}
