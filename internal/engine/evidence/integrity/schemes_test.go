package integrity_test

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	car "github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/integrity"
)

// crc is the textbook's, bit by bit. Go 1.26 miscompiles it for arm64 where it is inlined with a width of 32.
//
//go:noinline
func crc(width uint, polynomial, seed uint32, reflected bool, parts ...[]byte) uint32 {
	register := uint64(seed)
	for _, part := range parts {
		for _, value := range part {
			if reflected {
				value = bits.Reverse8(value)
			}
			register ^= uint64(value) << (width - 8)
			for range 8 {
				register = register<<1 ^ register>>(width-1)*(1<<width|uint64(polynomial))
			}
		}
	}
	if reflected {
		return bits.Reverse32(uint32(register)) >> (32 - width)
	}
	return uint32(register)
}

func TestTheReferenceGivesAUTOSARsCheckValues(t *testing.T) {
	digits := []byte("123456789")
	got := [...]uint32{crc(8, 0x1D, 0xFF, false, digits) ^ 0xFF, crc(8, 0x2F, 0xFF, false, digits) ^ 0xFF, crc(16, 0x1021, 0xFFFF, false, digits), ^crc(32, 0xF4ACFB13, math.MaxUint32, true, digits)}
	if want := [...]uint32{0x4B, 0xDF, 0x29B1, 0x1697D06A}; got != want {
		t.Errorf("got %X, want %X", got, want)
	}
}

func sum(data ...byte) (total int) {
	for _, value := range data {
		total += int(value)
	}
	return total
}

func j1939Sum(d []byte, id uint32) int {
	return sum(d[:7]...) + int(d[7]&15) + sum(binary.BigEndian.AppendUint32(nil, id)...)
}

var dataIDs = []byte{0x9A, 0x11, 0xE7, 0x40, 0x5C, 0xD3, 0x08, 0x76, 0xB1, 0x2E, 0xF9, 0x63, 0x85, 0xCA, 0x37, 0x4D}

const tsc1, xbr = 0x0C000003, 0x0C040B2A

// scheme is a message whose signals are in the three bytes from one on, and in its last but one. seal adds its counter and checksum.
type scheme struct {
	id            uint32
	length, first int
	seal          func(d []byte, count int)
}

var schemes = map[string]scheme{
	"E2E 1": {0x101, 8, 2, func(d []byte, n int) {
		d[1] = byte(n % 15)
		d[0] = byte(crc(8, 0x1D, 0, false, []byte{0x23, 0x01}, d[1:]))
	}},
	"E2E 1, alternating ID": {0x101, 8, 2, func(d []byte, n int) {
		d[1] = byte(n % 15)
		d[0] = byte(crc(8, 0x1D, 0, false, dataIDs[d[1]%2:][:1], d[1:]))
	}},
	"E2E 1, of some signals": {0x101, 8, 2, func(d []byte, n int) {
		d[1] = byte(n % 15)
		d[0] = byte(crc(8, 0x1D, 0, false, []byte{0x23, 0x01}, d[1:5]))
	}},
	"MQB, one ID": {0x101, 8, 2, func(d []byte, n int) {
		d[1] = byte(n % 16)
		d[0] = ^byte(crc(8, 0x2F, 0xFF, false, d[1:], []byte{0x86}))
	}},
	"MQB and E2E 2": {0x101, 8, 2, func(d []byte, n int) {
		d[1] = byte(n % 16)
		d[0] = ^byte(crc(8, 0x2F, 0xFF, false, d[1:], dataIDs[n%16:][:1]))
	}},
	"E2E 22, in a long frame": {0x101, 48, 18, func(d []byte, n int) {
		d[1] = byte(n % 16)
		d[0] = ^byte(crc(8, 0x2F, 0xFF, false, d[1:], dataIDs[n%16:][:1]))
	}},
	"E2E 22, at an offset": {0x101, 8, 0, func(d []byte, n int) {
		d[5] = byte(n % 16)
		d[4] = ^byte(crc(8, 0x2F, 0xFF, false, d[:4], d[5:], dataIDs[n%16:][:1]))
	}},
	"E2E 4": {0x101, 32, 12, func(d []byte, n int) {
		binary.BigEndian.PutUint64(d, 32<<48|uint64(uint16(n))<<32|0x0A0B0C0D)
		binary.BigEndian.PutUint32(d[8:], ^crc(32, 0xF4ACFB13, math.MaxUint32, true, d[:8], d[12:]))
	}},
	"E2E 5": {0x101, 8, 3, func(d []byte, n int) {
		d[2] = byte(n)
		binary.LittleEndian.PutUint16(d, uint16(crc(16, 0x1021, 0xFFFF, false, d[2:], []byte{0x34, 0x12})))
	}},
	"Hyundai": {0x1A0, 32, 8, func(d []byte, n int) {
		d[2] = byte(n)
		binary.LittleEndian.PutUint16(d, uint16(crc(16, 0x1021, 0, false, d[2:], []byte{0xA0, 0x01}))^0x9F5B)
	}},
	"Toyota": {0x2E4, 8, 1, func(d []byte, n int) { d[0], d[7] = byte(n%64), byte(sum(d[1:7]...)+n%64+0xEE) }},
	"Honda": {0x0E4, 8, 0, func(d []byte, n int) {
		d[7] = byte(n%4) << 4
		nibbles := 0xE + 0x4
		for _, value := range d {
			nibbles += sum(value>>4, value&15)
		}
		d[7] |= byte(8-nibbles) & 15
	}},
	"sum of some bytes": {0x101, 8, 0, func(d []byte, n int) { d[3], d[4] = byte(n%16), byte(sum(d[:3]...)+n%16) }},
	"Ford":              {0x415, 8, 0, func(d []byte, n int) { d[4], d[3] = 0xC0|byte(n%16)<<2, ^byte(sum(d[0], d[1], d[2]>>3, 3)+n%16) }},
	"TSC1": {tsc1, 8, 1, func(d []byte, n int) {
		d[0], d[7] = 0xF3, byte(n%8)
		s := j1939Sum(d, tsc1)
		d[7] |= byte(s>>6&3+s>>3+s) & 7 << 4
	}},
	"XBR": {xbr, 8, 0, func(d []byte, n int) {
		d[7] = byte(n % 16)
		s := j1939Sum(d, xbr)
		d[7] |= byte(s>>4+s) << 4
	}},
}

func (s scheme) drive(seed uint64, length time.Duration) []can.Frame {
	const period = 20 * time.Millisecond
	random := rand.New(rand.NewPCG(seed, 0))
	phase := 100 * random.Float64()
	frames := car.Every(s.id, period, 0, length, func(at time.Duration) []byte {
		d, x := make([]byte, s.length), at.Seconds()+phase
		binary.BigEndian.PutUint16(d[s.first:], uint16(3000+2500*math.Sin(x/9))+uint16(random.IntN(5)))
		d[s.first+2], d[s.length-2] = byte(120+100*math.Sin(x/2)), byte(60+50*math.Sin(x/3.3))
		s.seal(d, int(at/period))
		return d
	})
	return car.Merge(car.Traffic(length, car.Driving), frames)
}

func convicts(panel *evidence.Panel) bool {
	return slices.ContainsFunc(panel.Reports, func(r evidence.Report) bool {
		return r.Effect == evidence.Convicted && builtin.Kinds[r.Analyzer].Name == integrity.Kind.Name
	})
}

func TestEachSchemeIsLearnedAndAStaleChecksumCaught(t *testing.T) {
	for name, s := range schemes {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				if seed > 0 && testing.Short() {
					break
				}
				bus, frames := car.Learn(s.drive(seed, 3*time.Minute)), s.drive(seed+10, car.End)
				car.Changed(frames, car.From, car.To, func(f *can.Frame) { f.Data[s.first+1], f.Label = f.Data[s.first+1]+5, can.Attack }, car.Message{ID: s.id})
				// A sum that is folded into three bits is right by chance now and then.
				if forged, genuine := car.Count(bus, frames, convicts); forged < 150 || genuine > 0 {
					t.Errorf("seed %d: %d of 300 stale frames and %d genuine ones are convicted, by %+v", seed, forged, genuine, bus.Find(can.NewKey(0, s.id, s.id > can.MaxStandardID)).Checksum)
				}
			}
		})
	}
}

func TestWhatIsNoChecksum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, seal := range map[string]func(d []byte, count int){
		"a SecOC MAC":          func(d []byte, n int) { binary.BigEndian.PutUint32(d[4:], uint32(n)<<28|random.Uint32()>>4) },
		"a copy of a signal":   func(d []byte, _ int) { d[3], d[4] = d[0]<<4|d[1]>>4, d[1]<<4 },
		"two equal signals":    func(d []byte, _ int) { d[2], d[3], d[4], d[6] = 0, d[0], d[1], 0 },
		"two that keep a step": func(d []byte, _ int) { d[0], d[1], d[4], d[6] = 0, 0, d[2]+1, 0 },
	} {
		s := scheme{0x101, 8, 0, seal}
		if found := car.Learn(s.drive(1, time.Minute)).Find(can.NewKey(0, s.id, false)).Checksum; found != nil {
			t.Errorf("%s is taken for %+v", name, found)
		}
	}
}
