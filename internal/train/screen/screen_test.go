package screen_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
	"github.com/canward/canward/internal/train/screen"
)

const ms, second, length = time.Millisecond, time.Second, 90 * time.Second

func drive(others ...[]can.Frame) []can.Frame {
	return car.Merge(append(others, car.Traffic(length, car.Driving))...)
}

// during returns frames of an ID between car.From and car.To, with no label to give them away.
func during(id uint32, interval time.Duration, data func(time.Duration) []byte) []can.Frame {
	return car.Every(id, interval, car.From+interval*2/5, car.To, data)
}

var zeros = car.Constant(0, 0, 0, 0, 0, 0, 0, 0)

func TestAnAttackIsLeftOutAndLittleElse(t *testing.T) {
	fuzzing, random := during(0, 5*ms, car.Noise(8)), rand.New(rand.NewPCG(1, 1))
	for i := range fuzzing {
		fuzzing[i].ID = 0x401 + random.Uint32N(0x2FF)
	}
	for name, tc := range map[string]struct {
		frames []can.Frame
		reason string
	}{
		"a flood":          {drive(during(0, ms/2, zeros)), "ID 000 comes hundreds of times a second"},
		"fuzzing":          {drive(fuzzing), "as in fuzzing"},
		"a second sender":  {drive(during(car.Flags.ID, 10*ms, car.Constant(9, 0, 0, 0))), "ID 100 "},
		"a replayed frame": {drive(during(car.Counted.ID, 7*ms, car.Constant(3, 7, 0, 0))), "ID 110 "},
		"a masquerade":     {car.Changed(drive(), car.From, car.To, func(f *can.Frame) { f.Data[0] = 3 }, car.Counted), "ID 110 has its counter"},
		"a silenced ID":    {car.Without(drive(), car.From, car.To, car.Flags.ID), "ID 100 silent"},
	} {
		t.Run(name, func(t *testing.T) {
			stretches := []infer.Stretch{car.Traffic(5*second, car.Driving), tc.frames}
			suspects := screen.Find(&profile.Bus{}, stretches)
			if len(suspects) != 1 || suspects[0].Stretch != 1 || !strings.Contains(suspects[0].Reason, tc.reason) {
				t.Fatalf("got %+v", suspects)
			}
			left := slices.Concat(screen.Without(stretches, suspects)...)
			if len(left) != 3 || len(left[0]) != len(stretches[0]) {
				t.Fatalf("%d stretches are left", len(left))
			}
			from, to := time.Duration(left[1][len(left[1])-1].Time), time.Duration(left[2][0].Time)
			if from > car.From || from < car.From-2*second || to < car.To || to > car.To+3*second {
				t.Errorf("it leaves out %v to %v", from, to)
			}
		})
	}
}

func TestAVehiclesOwnWaysAreKept(t *testing.T) {
	counting := func(at time.Duration) []byte { return []byte{byte(at / (2 * ms)), 0, 0, 0, 0, 0, 0, 0} }
	var claims []can.Frame
	for source := range uint8(16) {
		claims = append(claims, can.Frame{
			Time: int64(car.From + time.Duration(source)*10*ms), ID: 0x18EEFF00 | uint32(source), Flags: can.Extended,
			Len: 8, Data: [64]byte{0x80 + source, 0x46, 0x6C, 0x4A, 0x01, 0x87, 0x32, 0xC9},
		})
	}
	for name, frames := range map[string][]can.Frame{
		"a round of address claims":        drive(claims),
		"ordinary driving":                 drive(),
		"a fast message all along":         drive(car.Every(0x020, 2*ms, 0, length, zeros)),
		"a fast message that tells things": drive(during(0x020, 2*ms, counting)),
		"a device for a while":             drive(during(0x500, 20*ms, car.Constant(1, 2))),
		"a message that speeds up":         car.Merge(car.Without(drive(), car.From, car.To, car.Doors.ID), during(car.Doors.ID, 50*ms, car.Constant(5, 0, 0, 0))),
		"a workshop's reset":               drive(during(0x7E0, 200*ms, car.Constant(2, 0x11, 1))),
		"a message that comes and goes":    car.Without(car.Without(drive(), 5*second, 10*second, car.Flags.ID), 17*second, 22*second, car.Flags.ID),
		"a logger that pauses":             car.Without(drive(), car.From, car.To),
		"a logger that batches":            car.Batched(drive(), 40*second, 50*ms),
		"labelled attacks":                 drive(car.Forged(during(0, ms/2, zeros))),
	} {
		if suspects := screen.Find(&profile.Bus{}, []infer.Stretch{frames}); len(suspects) > 0 {
			t.Errorf("%s: %+v", name, suspects)
		}
	}
}

func TestAFloodAllAlongIsNotTheVehiclesOwn(t *testing.T) {
	stretches := []infer.Stretch{drive(car.Every(0, ms, 0, length, zeros))}
	if left := slices.Concat(screen.Without(stretches, screen.Find(&profile.Bus{}, stretches))...); len(left) > 0 {
		t.Errorf("%d frames are left", len(left))
	}
}

func TestAnEarlierProfileShowsAnAttackInAShortCapture(t *testing.T) {
	attack := car.Every(car.Counted.ID, 7*ms, 4*second, 5*second, car.Constant(3, 7, 0, 0))
	short := []infer.Stretch{car.Merge(car.Traffic(9*second, car.Driving), attack)}
	if suspects := screen.Find(&profile.Bus{}, short); len(suspects) > 0 {
		t.Errorf("with too little to go by, got %+v", suspects)
	}
	if suspects := screen.Find(car.Car(), short); len(suspects) != 1 {
		t.Errorf("got %+v", suspects)
	}
}
