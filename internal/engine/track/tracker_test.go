package track_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/canward/canward/can"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/track"
)

const ms, second = time.Millisecond, time.Second

// follow returns each frame's role, with no analyzer to help.
func follow(frames []can.Frame) (roles []track.Role) {
	tracker := track.New(car.Car())
	for i := range frames {
		tracker.Advance(frames[i].Time)
		roles = append(roles, tracker.Follow(&frames[i], tracker.Find(&frames[i]), false))
	}
	return roles
}

// mistakes counts the genuine frames that are put out of their streams, and the forged ones that are taken in.
func mistakes(frames []can.Frame) (rejected, trusted, forged int) {
	for i, role := range follow(frames) {
		switch genuine := role&track.Genuine != 0; {
		case frames[i].Label != can.Normal:
			if forged++; genuine {
				trusted++
			}
		case !genuine:
			rejected++
		}
	}
	return rejected, trusted, forged
}

// after passes the frames from car.From on through a logger's fault, which may drop them.
func after(frames []can.Frame, fault func(at *time.Duration) (keep bool)) (logged []can.Frame) {
	for _, frame := range frames {
		if at := time.Duration(frame.Time); at < car.From || fault(&at) {
			frame.Time = int64(at)
			logged = append(logged, frame)
		}
	}
	return logged
}

func faults() map[string]func(at *time.Duration) bool {
	random, last := rand.New(rand.NewPCG(1, 1)), time.Duration(0)
	return map[string]func(at *time.Duration) bool{
		"none": func(*time.Duration) bool { return true },
		"jitter": func(at *time.Duration) bool {
			last = max(last, *at+time.Duration(random.Int64N(int64(2*ms))))
			*at = last
			return true
		},
		"batches":            func(at *time.Duration) bool { *at = at.Truncate(60*ms) + 60*ms; return true },
		"a stall":            func(at *time.Duration) bool { *at = max(*at, car.From+700*ms); return true },
		"lost frames":        func(at *time.Duration) bool { return track.Scatter(uint32(*at/ms))%10 > 0 },
		"a pause":            func(at *time.Duration) bool { return *at > car.From+3003*ms },
		"a night's sleep":    func(at *time.Duration) bool { *at += 8*time.Hour + 3*ms; return true },
		"a step back":        func(at *time.Duration) bool { *at -= 37 * ms; return true },
		"a restarting clock": func(at *time.Duration) bool { *at -= car.From; return true },
		"a fast clock":       func(at *time.Duration) bool { *at -= (*at - car.From) / 50; return true },
	}
}

func TestALoggersFaultsMakeNoRunOfExtras(t *testing.T) {
	for name, fault := range faults() {
		if rejected, _, _ := mistakes(after(car.Drive(), fault)); rejected > 1 {
			t.Errorf("%s: %d extras", name, rejected)
		}
	}
}

func TestTheGenuineStreamIsKeptThroughAnInjection(t *testing.T) {
	for name, tc := range map[string]struct {
		id   uint32
		data func(time.Duration) []byte
	}{
		"by its counter":  {car.Counted.ID, car.Constant(3, 8, 0, 0)},
		"by its checksum": {car.Summed.ID, car.Noise(4)},
		"by its signal":   {car.Speed.ID, car.Constant(0, 0, 0, 0)},
		"by its flags":    {car.Flags.ID, car.Constant(9, 0, 0x30, 0)},
	} {
		for _, interval := range []time.Duration{ms, 3 * ms, 7 * ms, 20 * ms, 53 * ms} {
			// One that comes just before its turn passes until the genuine frame claims that back.
			if rejected, trusted, forged := mistakes(car.Drive(car.Extras(tc.id, interval, tc.data))); rejected > 2 || trusted*10 > forged {
				t.Errorf("%s, every %v: rejects %d genuine frames, and trusts %d of %d forged", name, interval, rejected, trusted, forged)
			}
		}
	}
}

// Breaks are left out: the first frame after one is taken on trust, whoever sent it.
func TestAFaultOfTheLoggerHandsNoStreamToAForger(t *testing.T) {
	attacked := car.Drive(car.Forged(car.Every(car.Counted.ID, 7*ms, car.From-2*second, car.To, car.Constant(3, 8, 0, 0))))
	for _, name := range []string{"jitter", "batches", "lost frames", "a step back", "a fast clock"} {
		if rejected, trusted, forged := mistakes(after(attacked, faults()[name])); rejected*20 > forged || trusted*20 > forged {
			t.Errorf("%s: rejects %d genuine frames, and trusts %d of %d forged", name, rejected, trusted, forged)
		}
	}
}

func TestAStreamIsFoundAgainWhenItsSenderChanges(t *testing.T) {
	shift := func(by time.Duration) func(*can.Frame) { return func(f *can.Frame) { f.Time += int64(by) } }
	for name, change := range map[string]func(*can.Frame){
		"it slips its phase": shift(9 * ms),
		"it jumps ahead":     shift(-13 * ms),
		"it reboots": func(f *can.Frame) {
			f.Time, f.Data[0], f.Data[1], f.Data[2] = f.Time+int64(9*ms), (f.Data[0]+7)%16, 0xF8, 0xFF
		},
		"its counter restarts":   func(f *can.Frame) { f.Data[0] = (f.Data[0] + 7) % 16 },
		"its payload is all new": func(f *can.Frame) { f.Data[1], f.Data[2], f.Data[3] = 0xF8, 0xFF, 0xFF },
	} {
		if rejected, _, _ := mistakes(car.Merge(car.Changed(car.Drive(), car.From, 2*car.End, change, car.Counted))); rejected > 3 {
			t.Errorf("%s: %d extras", name, rejected)
		}
	}
}

func TestFramesOfNoStream(t *testing.T) {
	for name, frame := range map[string]can.Frame{
		"a new ID":                       {ID: 0x555, Len: 2},
		"a known number with 29 bits":    {ID: car.Flags.ID, Flags: can.Extended, Len: 4},
		"a request that training lacked": {ID: car.Flags.ID, Flags: can.Remote},
	} {
		frame.Time = int64(second)
		if roles := follow(append(car.Traffic(second, car.Driving), frame)); roles[len(roles)-1] != track.Unknown {
			t.Errorf("%s has the role %d", name, roles[len(roles)-1])
		}
	}
}

// Routine frames reach no analyzer, which is what makes the detector fast.
func TestOrdinaryFramesAreRoutine(t *testing.T) {
	roles, routine := follow(car.Drive()), 0
	for _, role := range roles {
		if role == track.Routine {
			routine++
		}
	}
	if routine*100 < len(roles)*98 {
		t.Errorf("%d of %d are", routine, len(roles))
	}
}
