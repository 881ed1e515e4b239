package track_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/attack/inject"
	"github.com/canward/canward/internal/attack/simulate"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

// If this fails after a change to Follow, have Pass do the same, or leave such frames to Follow.
func TestPassLeavesTheStateThatFollowWould(t *testing.T) {
	bus := evidencetest.Learn(simulate.Frames(simulate.Options{Duration: time.Minute}))
	traffic := simulate.Frames(simulate.Options{Duration: 15 * time.Second, Trip: 1})
	passed, all := 0, 0
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		scene := inject.Scene{
			Bus: bus, Traffic: slices.Clone(traffic), Target: &bus.Messages[random.IntN(len(bus.Messages))], BitTime: inject.BitTime(traffic),
			Random: random, From: traffic[0].Time + int64(2*time.Second), To: traffic[0].Time + int64(5*time.Second),
		}
		var frames []can.Frame
		if class := []can.Class{can.Normal, can.Fuzzing, can.Replay, can.Spoofing}[seed%4]; class == can.Normal {
			frames = scene.Harmless()
		} else {
			frames = scene.Attack(class)
		}
		passed, all = passed+followBothWays(t, bus, roughened(frames, random)), all+len(frames)
	}
	if passed < all/2 {
		t.Errorf("only %d of %d frames took the short cut", passed, all)
	}
}

// roughened adds, now and then, each thing that ends a routine.
func roughened(frames []can.Frame, random *rand.Rand) []can.Frame {
	var pauses int64
	for i := range frames {
		frame := &frames[i]
		switch frame.Time += pauses; random.IntN(4000) {
		case 0:
			pauses += random.Int64N(int64(400 * time.Millisecond))
		case 1:
			frame.Flags |= can.Remote
		case 2:
			frame.Len /= 2
		case 3, 4, 5:
			frame.Data[random.IntN(8)] ^= 1 << random.IntN(8)
		case 6, 7, 8:
			frame.ID = can.MaxStandardID // lost to its stream
		}
	}
	return frames
}

func followBothWays(t *testing.T, bus *profile.Bus, frames []can.Frame) (passed int) {
	t.Helper()
	quick, full := track.New(bus), track.New(bus)
	for i := range frames {
		frame := &frames[i]
		quick.Advance(frame.Time)
		full.Advance(frame.Time)
		index := full.Find(frame)
		role := full.Follow(frame, index, false)
		if index < 0 || !quick.Pass(frame, index) {
			quick.Follow(frame, index, false)
		} else if passed++; role != track.Routine || quick.Streams[index] != full.Streams[index] || quick.Clock != full.Clock {
			t.Fatalf("frame %d, of role %d, left\n%+v\nand not\n%+v", i, role, quick.Streams[index], full.Streams[index])
		}
		if (i%1000 == 0 || i == len(frames)-1) && !reflect.DeepEqual(quick.State(), full.State()) {
			t.Fatalf("the states differ by frame %d", i)
		}
	}
	return passed
}
