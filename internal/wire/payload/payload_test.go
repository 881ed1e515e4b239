package payload_test

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/canward/canward/internal/wire/payload"
)

func series(count int, fill func(i int, data *payload.Data)) (s payload.Series) {
	for i := range count {
		s = append(s, new(payload.Data))
		fill(i, s[i])
	}
	return s
}

func wave(i int, size float64) uint32 { return uint32(size * (1 + math.Sin(float64(i)/90)) / 2) }

func TestFieldReadsWhatItWrote(t *testing.T) {
	for _, tc := range []struct {
		field payload.Field
		bytes []byte
		name  string
	}{
		{payload.Field{Shift: 8, Width: 12}, []byte{0, 0xBC, 0x0A}, "bytes 1-2 mask FF0F, little-endian"},
		{payload.Field{Shift: 44, Width: 12, BigEndian: true}, []byte{0, 0xAB, 0xC0}, "bytes 1-2 mask FFF0, big-endian"},
		{payload.Field{Word: 1, Shift: 4, Width: 4}, []byte{8: 0xC0}, "byte 8 mask F0"},
	} {
		var data payload.Data
		tc.field.Set(&data, 0xABC)
		if got := data[:len(tc.bytes)]; !slices.Equal(got, tc.bytes) || tc.field.Get(&data) != 0xABC&tc.field.Max() || tc.field.String() != tc.name {
			t.Errorf("%v wrote % X and read %X, want %s and % X", tc.field, got, tc.field.Get(&data), tc.name, tc.bytes)
		}
	}
}

func TestFindCounters(t *testing.T) {
	for _, tc := range []struct {
		name  string
		value func(i int) int
		width uint8
		cycle int
	}{
		{"a nibble", func(i int) int { return i % 16 }, 4, 16},
		{"one that leaves out 15", func(i int) int { return i % 15 }, 4, 15},
		{"two bits, counting down", func(i int) int { return 3 - i%4 }, 2, 4},
		{"one with a frame lost now and then", func(i int) int { return (i + i/100) % 16 }, 4, 16},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := series(500, func(i int, data *payload.Data) { data[0], data[3] = byte(wave(i, 255)), byte(tc.value(i)<<4) })
			want := payload.Field{Shift: 28, Width: tc.width}
			if got := payload.FindCounters(s, 8, payload.Mask{}); len(got) != 1 || got[0].Field != want || len(got[0].Cycle) != tc.cycle {
				t.Errorf("found %+v, want %v with %d values", got, want, tc.cycle)
			}
		})
	}
}

// bitwiseCRC is the textbook form, so that the tables are checked against something else.
func bitwiseCRC(data []byte, polynomial, crc uint8, reflected bool) uint8 {
	for _, value := range data {
		crc ^= value
		for range 8 {
			if reflected {
				crc = crc>>1 ^ bits.Reverse8(polynomial)*(crc&1)
			} else {
				crc = crc<<1 ^ polynomial*(crc>>7)
			}
		}
	}
	return crc
}

func TestFindChecksum(t *testing.T) {
	sum := func(data []byte) (total byte) {
		for _, value := range data {
			total += value
		}
		return total
	}
	for method, seal := range map[string]func(d *payload.Data){
		"sum":                            func(d *payload.Data) { d[7] = sum(d[:7]) + 0x5A },
		"negated sum":                    func(d *payload.Data) { d[7] = ^sum(d[:7]) },
		"XOR":                            func(d *payload.Data) { d[7] = d[0] ^ d[1] ^ d[2] ^ d[3] ^ d[4] ^ d[5] ^ d[6] },
		"CRC-8, polynomial 1D":           func(d *payload.Data) { d[0] = ^bitwiseCRC(d[1:8], 0x1D, 0xFF, false) },
		"CRC-8, polynomial 2F":           func(d *payload.Data) { d[7] = bitwiseCRC(d[:7], 0x2F, 0x37, false) },
		"reflected CRC-8, polynomial 31": func(d *payload.Data) { d[7] = bitwiseCRC(d[:7], 0x31, 0, true) },
	} {
		t.Run(method, func(t *testing.T) {
			random := rand.New(rand.NewPCG(1, 1))
			s := series(400, func(i int, data *payload.Data) {
				data[1], data[2], data[4], data[6] = byte(wave(i, 255)), byte(random.Uint32()), byte(random.IntN(9)), byte(i%16)
				seal(data)
			})
			found := payload.FindChecksum(s, 0, 8)
			if found == nil || found.Method() != method {
				t.Fatalf("found %+v", found)
			}
			forged := *s[9]
			if forged[2] ^= 0x10; found.Matches(&forged) {
				t.Error("a changed payload still matches")
			}
			want := forged
			seal(&want)
			if found.Fix(&forged); forged != want {
				t.Errorf("fixed to % X, want % X", forged[:8], want[:8])
			}
		})
	}
}

func TestTwoTemperaturesThatHardlyPartAreNoChecksum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := series(2000, func(i int, data *payload.Data) {
		data[0], data[4] = byte(random.Uint32()), 0xC9
		if data[2] = data[0]; i == 30 {
			data[2]++
		}
	})
	if sum := payload.FindChecksum(s, 0x123, 8); sum != nil {
		t.Errorf("it found %v", sum)
	}
}

func TestASumOfACounterDoesNotTakeTheRestOfItsByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	s := series(2000, func(i int, data *payload.Data) {
		data[0], data[2], data[3] = byte(random.Uint32()), byte(random.Uint32()), byte(i<<4|7)
		data[6] = 0xF3 - data[0] - byte(i<<4)
	})
	if sum := payload.FindChecksum(s, 0x150, 8); sum == nil || sum.Unsure>>24&0xF != 0xF {
		t.Errorf("it found %#v", sum)
	}
}

func TestNoiseHasNoStructure(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	s := series(1000, func(_ int, data *payload.Data) { payload.SetWord(data, 0, random.Uint64()) })
	checksum, multiplexer := payload.FindChecksum(s, 0, 8), payload.FindMultiplexer(s, 8, payload.Mask{})
	counters, signals := payload.FindCounters(s, 8, payload.Mask{}), payload.FindSignals(s, 0, 0, 0)
	if checksum != nil || multiplexer != nil || counters != nil || signals != nil {
		t.Errorf("found %v, %v, %v and %v", checksum, multiplexer, counters, signals)
	}
}

func TestFindSignalsInEitherByteOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	for _, want := range [][]payload.Field{
		{{Shift: 0, Width: 12}, {Shift: 12, Width: 10}, {Shift: 40, Width: 13}},
		{{Shift: 52, Width: 12, BigEndian: true}, {Shift: 42, Width: 10, BigEndian: true}, {Shift: 8, Width: 13, BigEndian: true}},
	} {
		s := series(15_000, func(i int, data *payload.Data) {
			for k, field := range want {
				field.Set(data, uint32(float64(field.Max())*(1+math.Sin(float64(i+500*k)*4/float64(field.Max())))/2.01)+random.Uint32N(4))
			}
		})
		got := payload.FindSignals(s, 0, 0, 0)
		// The second and the third have room above them, which they take up to the end of their bytes.
		want[1], want[2].Width = want[1].Widened(want[0].Mask()), 16
		if len(got) != len(want) || slices.ContainsFunc(want, func(f payload.Field) bool { return !slices.Contains(got, f) }) {
			t.Errorf("found %v, want %v", got, want)
		}
	}
}

func TestFindMultiplexer(t *testing.T) {
	pages := []string{"\x001HGCM82", "\x01633A004", "\x02352\x00\x00\x00\x00"}
	s := series(200, func(i int, data *payload.Data) { copy(data[:], pages[i%3]) })
	found := payload.FindMultiplexer(s, 8, payload.Mask{})
	if found == nil || found.Shift != 0 || !slices.Equal(found.Values, []uint8{0, 1, 2}) {
		t.Fatalf("found %+v", found)
	}
	if page := found.Page(&payload.Data{3}); page != -1 {
		t.Errorf("an unknown value is page %d", page)
	}
}
