package stray_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
)

const ms = time.Millisecond

// mixedUp writes a report of two small numbers after one frame in every so many, under that frame's ID.
func mixedUp(frames []can.Frame, every int) (logged []can.Frame) {
	random := rand.New(rand.NewPCG(uint64(every), 1))
	for _, frame := range frames {
		if logged = append(logged, frame); random.IntN(every) == 0 {
			frame.Data, frame.Label = [can.MaxLen]byte{0xA0 | byte(random.IntN(8)), byte(random.IntN(16))}, can.Normal
			logged = append(logged, frame)
		}
	}
	return logged
}

func blames(panel *evidence.Panel) bool { return panel.Suspected || panel.Convicts() }

func TestStraysAreNoSecondSender(t *testing.T) {
	mixing := car.Learn(mixedUp(car.Traffic(time.Minute, car.Driving), 10))
	if s := mixing.Strays; s == nil || s.Share < 0.08 || s.Share > 0.1 || car.Car().Strays != nil {
		t.Fatalf("the faulty logger has the strays %+v, and the sound one %+v", s, car.Car().Strays)
	}
	drive := mixedUp(car.Drive(), 3)
	if _, genuine := car.Count(mixing, drive, blames); genuine > 0 {
		t.Errorf("%d frames are blamed, with more strays than training had", genuine)
	}
	if _, genuine := car.Count(car.Car(), drive, blames); genuine < 1000 {
		t.Errorf("only %d frames are blamed, where training had no strays", genuine)
	}
}

func TestTheFramesOfALongMessageAreNoStrays(t *testing.T) {
	frames := car.Traffic(time.Minute, car.Driving)
	for device := range uint32(4) {
		for number := range time.Duration(2) {
			frames = car.Merge(frames, car.Every(0x500+device, 100*ms, 3*ms+time.Duration(device)*10*ms+number*1000, time.Minute, func(at time.Duration) []byte {
				return []byte{byte(at/(100*ms))<<5 | byte(number), byte(at/time.Second) % 8, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF, 0xFF}
			}))
		}
	}
	if strays := car.Learn(frames).Strays; strays != nil {
		t.Errorf("like devices that send the same packets give the strays %+v", strays)
	}
}

func TestTheExcuseEnds(t *testing.T) {
	mixing := car.Learn(mixedUp(car.Traffic(time.Minute, car.Driving), 10))
	shadow := car.Flags.Frames(car.From, car.To, car.Driving)
	for i := range shadow {
		shadow[i].Time, shadow[i].Data = shadow[i].Time+1000, [can.MaxLen]byte{0xA1, 2}
	}
	for name, attack := range map[string][]can.Frame{
		"a forger that looks like one": car.Forged(shadow),
		"a flood of them":              car.Extras(car.Flags.ID, ms/50, func(at time.Duration) []byte { return []byte{0xA0, byte(at / (ms / 50) % 16), 0, 0} }),
	} {
		if forged, _ := car.Count(mixing, car.Drive(attack), blames); forged*2 < len(attack) {
			t.Errorf("%s: %d of %d frames are blamed", name, forged, len(attack))
		}
	}
}
