package evidencetest

import (
	"math"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
)

// A drive of the car lasts until End, and what a test does to it goes on between From and To.
const (
	From = 10 * time.Second
	To   = 16 * time.Second
	End  = 30 * time.Second
)

const ms = time.Millisecond

// Message is one that the car sends.
type Message struct {
	ID            uint32
	Period, Phase time.Duration
	// Data gives the payload at a time, and a speed from 0 to about 5000.
	Data  func(at time.Duration, speed float64) []byte
	drift float64 // of its ECU's clock
}

// The ECUs, by how far their clocks are off.
const engine, brakes, body = 100e-6, -70e-6, 230e-6

// The car's messages. The first three come from its engine, the next three from its brakes, and the rest from its body.
var (
	Flags   = Message{0x100, 10 * ms, 0, fixed(1, 0, 0, 0), engine}
	Counted = Message{0x110, 20 * ms, ms, counted, engine}
	Speed   = Message{0x120, 20 * ms, 2 * ms, scaled(1), engine}
	Wheel   = Message{0x130, 20 * ms, 3 * ms, scaled(1.25), brakes}
	Summed  = Message{0x140, 20 * ms, 6 * ms, summed, brakes}
	Brake   = Message{0x150, 50 * ms, 7 * ms, fixed(0, 0x20), brakes}
	Dash    = Message{0x300, 50 * ms, 5 * ms, scaled(0.5), body}
	Lights  = Message{0x310, 100 * ms, 8 * ms, fixed(0, 0, 4), body}
	Doors   = Message{0x400, 500 * ms, 4 * ms, fixed(5, 0, 0, 0), body}

	messages = []Message{Flags, Counted, Speed, Wheel, Summed, Brake, Dash, Lights, Doors, Pedal[0], Pedal[1], Pedal[2]}
)

// Pedal is three more messages, each with a flag for the brake pedal, which is down from 8 s until 17 s. The second says the opposite.
var Pedal = []Message{{0x200, 20 * ms, 9 * ms, pedal(0, 4), engine}, {0x210, 50 * ms, 11 * ms, pedal(0x10, 0), brakes}, {0x220, 100 * ms, 13 * ms, pedal(0, 1), body}}

func pedal(released, pressed byte) func(time.Duration, float64) []byte {
	return func(at time.Duration, _ float64) []byte {
		if at%(17*time.Second) > 8*time.Second {
			return []byte{3, pressed}
		}
		return []byte{3, released}
	}
}

func fixed(data ...byte) func(time.Duration, float64) []byte {
	return func(time.Duration, float64) []byte { return data }
}

// counted has a counter in byte 0.
func counted(at time.Duration, _ float64) []byte { return []byte{byte(at / (20 * ms) % 16), 7, 0, 0} }

// summed has a counter in byte 0, a pressure in byte 1 and their checksum in byte 3.
func summed(at time.Duration, speed float64) []byte {
	count, pressure := byte(at/(20*ms)%16), byte(min(speed, 1)*(100+90*math.Sin(at.Seconds()*1.7)))
	return []byte{count, pressure, 0, count + pressure + 0x41}
}

// scaled has the speed in bytes 0 and 1, big-endian.
func scaled(gain float64) func(time.Duration, float64) []byte {
	return func(_ time.Duration, speed float64) []byte {
		value := int(gain * speed)
		return []byte{byte(value >> 8), byte(value), 0, 0}
	}
}

// Driving is the car's speed as it drives. It moves from the start until after To.
func Driving(at time.Duration) float64 {
	return max(0, 2000+3000*math.Sin(at.Seconds()/7)+300*math.Sin(at.Seconds()/1.3))
}

// Frames returns the message's frames from its first turn after one time, up to another.
func (m Message) Frames(from, to time.Duration, speed func(time.Duration) float64) []can.Frame {
	frames := Every(m.ID, m.Period, (from + m.Period - 1).Truncate(m.Period), to, func(at time.Duration) []byte { return m.Data(at, speed(at)) })
	for i := range frames {
		frames[i].Time += int64(m.Phase) + int64(m.drift*float64(frames[i].Time))
	}
	return frames
}

// Traffic returns all the car's frames up to a time.
func Traffic(length time.Duration, speed func(time.Duration) float64) []can.Frame {
	var streams [][]can.Frame
	for _, m := range messages {
		streams = append(streams, m.Frames(0, length, speed))
	}
	return Merge(streams...)
}

// Car returns the profile of three minutes of driving.
var Car = sync.OnceValue(func() *profile.Bus { return Learn(Traffic(3*time.Minute, Driving)) })

// Drive returns ordinary driving, with other frames among it.
func Drive(others ...[]can.Frame) []can.Frame {
	return Merge(append([][]can.Frame{Traffic(End, Driving)}, others...)...)
}

// Stopping returns a drive in which the car has come to rest well before From.
func Stopping() []can.Frame {
	return Traffic(End, func(at time.Duration) float64 { return Driving(at) * max(0, 1-at.Seconds()/4) })
}

// Extras returns forged frames of an ID that start a moment after From.
func Extras(id uint32, interval time.Duration, data func(time.Duration) []byte) []can.Frame {
	return Forged(Every(id, interval, From+interval*2/5, To, data))
}

// Changed passes the frames of some messages between two times through a function.
func Changed(frames []can.Frame, from, to time.Duration, change func(frame *can.Frame), of ...Message) []can.Frame {
	for i := range frames {
		for _, m := range of {
			if f := &frames[i]; f.ID == m.ID && f.Time >= int64(from) && f.Time < int64(to) {
				change(f)
			}
		}
	}
	return frames
}

// Masquerade returns a drive in which a forger sends a message in its own turns, between From and To.
func Masquerade(m Message, forge func(frame *can.Frame)) []can.Frame {
	return Changed(Drive(), From, To, func(f *can.Frame) {
		forge(f)
		f.Label = can.Attack
	}, m)
}

// Batched stamps the frames from a time on as a logger does that polls.
func Batched(frames []can.Frame, from, every time.Duration) []can.Frame {
	for i := range frames {
		if at := time.Duration(frames[i].Time); at >= from {
			frames[i].Time = int64(at.Truncate(every) + every)
		}
	}
	return frames
}

// Noise is data of random bytes.
func Noise(length int) func(time.Duration) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	return func(time.Duration) (data []byte) {
		for range length {
			data = append(data, byte(random.Uint32()))
		}
		return data
	}
}
