package diagnostic_test

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	rig "github.com/canward/canward/internal/engine/evidence/protocol/protocoltest"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/wire/wiretest"
)

const ms, fullSpeed = time.Millisecond, 300 * time.Microsecond

var (
	frames = wiretest.Frames
	car    = evidencetest.Learn(rig.Car.Drive())

	obd   = link(0x7E0, 0x7E8)
	links = map[string]wiretest.Link{
		"OBD":           obd,
		"plain 750":     link(0x750, 0x758),
		"Toyota":        link(0x750, 0x758, 0x0F, 0x0F),
		"BMW":           link(0x6F1, 0x607, 0x07, 0xF1),
		"BMW's 12":      link(0x6F1, 0x612, 0x12, 0xF1),
		"BMW's 21":      link(0x6F1, 0x621, 0x21, 0xF1),
		"Volkswagen":    link(0x17FC007B, 0x17FE007B),
		"fixed":         link(0x18DA10F1, 0x18DAF110),
		"mixed":         link(0x18CE10F1, 0x18CEF110, 1, 1),
		"GM":            link(0x241, 0x641),
		"a maker's own": link(0x3E1, 0x4E9),
		"and addressed": link(0x1E340000, 0x1E340001, 0x40, 0xF1),
	}
)

func link(tester, ecu uint32, addresses ...byte) wiretest.Link {
	l := wiretest.Link{Tester: wiretest.End{ID: tester}, ECU: wiretest.End{ID: ecu}, Padded: true}
	if addresses != nil {
		l.Tester.Address, l.ECU.Address = addresses[:1], addresses[1:]
	}
	return l
}

func check(bus *profile.Bus, traffic ...[]can.Frame) rig.Result {
	return rig.Check(bus, rig.Car.Drive(traffic...))
}

func TestRequests(t *testing.T) {
	for traffic, want := range map[string][]string{
		"750#0F03280301":       {"diagnostic: the ECU at ID 750, address 0F, was asked for communication control (service 28)"},
		"6F1#40021101":         {"diagnostic: the ECU at ID 6F1, address 40, was asked for ECU reset"},
		"6F1#1202110100000000": {"address 12, was asked for ECU reset"},
		"17FC007B#021101":      {"diagnostic: the ECU at ID 17FC007B was asked for ECU reset"},
		"18CE10F1#01021101":    {"diagnostic: the ECU at ID 18CE10F1, address 01, was asked for ECU reset"},
		"241#0128":             {"diagnostic: the ECU at ID 241 was asked for communication control"},
		"101#FE0128":           {"diagnostic: the ECU at ID 101, address FE, was asked for communication control"},
		"7E0#021085":           {"diagnostic: the ECU at ID 7E0 was asked for programming session"},
		"7E0#043101FF00":       {"diagnostic: the ECU at ID 7E0 was asked for routine control"},
		"7E0#1000000010042EF1": {"diagnostic: the ECU at ID 7E0 was asked for write data"},
		"7E0#0211019A3F5C01E7": {"ECU reset"},

		"7E0##000082EF1900102030405CCCC":                   {"write data"},
		"7E0#021101 7E8#037F1178 7E8#025101":               {"accepted ECU reset (service 11), answering on ID 7E8"},
		"7E0#021101 7E8#037F1133":                          {"refused ECU reset (service 11): security access denied"},
		"7E0#03110100 7E8#025101":                          {"accepted ECU reset"},
		"3E1#021101 4E9#025101":                            {"the ECU at ID 3E1 accepted ECU reset"},
		"3E1#0322F190 4E9#0462F19001 3E1#021101":           {"the ECU at ID 3E1 was asked for ECU reset"},
		"714#10142EF190010203 77E#300000":                  {"the ECU at ID 714 was asked for write data"},
		"714#10142EF190010203 714#2100000000000000":        {"the ECU at ID 714 was asked for write data"},
		"7DF#02010C 7E8#04410C0FA0 7E9#04410C0FA0":         nil,
		"7E0#021003 7E8#065003003201F4 7E0#023E80":         nil,
		"7E0#043103FF00 7E8#057103FF0000":                  nil,
		"3E1#021101":                                       nil,
		"6A0#0104000000000000":                             nil,
		"6A0#102E310000000000":                             nil,
		"241#03A98112 541#8101230000120000 541#81000000FF": nil,
	} {
		t.Run(traffic, func(t *testing.T) { check(car, rig.Text(traffic)).Expect(t, want...) })
	}
}

func TestOrdinaryMessagesAreNoRequests(t *testing.T) {
	every := func(gap time.Duration, text string) []can.Frame {
		return rig.At(gap, slices.Repeat(frames("%s", text), 40))
	}
	for name, tc := range map[string]struct{ training, traffic []can.Frame }{
		"periodic":                {every(100*ms, "6A0#0200010000000000"), every(100*ms, "6A0#0211010000000000")},
		"periodic, and all alike": {every(100*ms, "6A0#0201010000000000"), every(100*ms, "6A0#0211010000000000")},
		"on events":               {rig.Text("6A0#0000000000000000 6A0#0100000000000000"), rig.Text("6A0#0128000000000000")},
		"unknown":                 {nil, rig.Text("6A0#0000000000000000 6A0#0128000000000000")},
	} {
		t.Run(name, func(t *testing.T) {
			check(evidencetest.Learn(rig.Car.Drive(tc.training)), tc.traffic).Lacks(t, "diagnostic")
		})
	}
}

func TestAPolledIDIsAChannel(t *testing.T) {
	for name, tc := range map[string]struct{ poll, attack string }{
		"answered":         {"7D0#0322F190 7D8#0462F19001", "7D0#03288301"},
		"unanswered":       {"7D0#023E800000000000", "7D0#03288301"},
		"on a maker's own": {"3E1#0322F190 4E9#0462F19001", "3E1#03288301"},
	} {
		t.Run(name, func(t *testing.T) {
			polls := rig.At(50*ms, slices.Repeat(frames("%s", tc.poll), 200))
			bus := evidencetest.Learn(rig.Car.Drive(polls))
			check(bus, rig.Text(tc.attack)).Expect(t, "diagnostic: ", "communication control")
			rig.Check(bus, slices.DeleteFunc(rig.Car.Drive(polls), func(f can.Frame) bool { return f.Len != 2 && f.ID > 0x3C1 && f.Time > 5e9 })).Expect(t)
		})
	}
}

func TestServicesAreAllowedForEachECU(t *testing.T) {
	bus := evidencetest.Learn(rig.Car.Drive(rig.Text("7E0#021101 6F1#40021101")))
	check(bus, rig.Text("7E0#021103 6F1#40021101")).Expect(t)
	for _, other := range []string{"7E1#021101", "6F1#41021101", "7E0#03280301"} {
		check(bus, rig.Text(other)).Expect(t, "diagnostic: ")
	}
	bus.Protocols, bus.Services = profile.Protocols{}, []uint8{0x11} // as in a model of format 1
	check(bus, rig.Text("7E0#021101 7E1#021101")).Expect(t)
	check(bus, rig.Text("7E0#03280301")).Expect(t, "communication control")
}

func TestReadingRaisesNothing(t *testing.T) {
	for name, l := range links {
		t.Run(name, func(t *testing.T) {
			result := check(car, rig.At(fullSpeed, rig.Repeat(100, func(i int) []can.Frame { return l.Read(uint16(i), 62) }), l.Read(0xF190, 4095)))
			if result.Expect(t); len(result.Notices) != 1 {
				t.Errorf("notices: %q", result.Notices)
			}
		})
	}
	t.Run("one side alone", func(t *testing.T) {
		check(car, slices.DeleteFunc(rig.At(fullSpeed, obd.Read(0xF190, 4095)), func(f can.Frame) bool { return f.ID == 0x7E0 })).Expect(t)
	})
	t.Run("a megabyte", func(t *testing.T) { check(car, rig.At(fullSpeed, obd.Read(0xF190, 1<<20))).Expect(t) })
}

func TestNoValidSessionRaisesAnything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	for _, name := range slices.Sorted(maps.Keys(links)) {
		for range 25 {
			l := links[name]
			l.FrameLen, l.Padded = []int{8, 8, 12, 64}[random.IntN(4)], random.IntN(2) == 0
			l.Block = random.IntN(2) * random.IntN(20)
			gap := 100 * time.Microsecond << random.IntN(13)
			if gap > 2*ms {
				l.Waits = random.IntN(3)
			}
			var session []can.Frame
			for i := 0; i < 1+random.IntN(2000) && len(session) < int(min(20000, 20*time.Second/gap)); i++ {
				session = append(session, l.Read(uint16(random.Uint32()), 4+random.IntN(min(4<<random.IntN(15), int(time.Minute/gap))))...)
			}
			if check(car, rig.At(gap, session)).Expect(t); t.Failed() {
				t.Fatalf("%s: %+v, %d frames %v apart", name, l, len(session), gap)
			}
		}
	}
}

func TestSearches(t *testing.T) {
	asks := func(count int, format string, value func(int) int) []can.Frame {
		return rig.At(10*ms, rig.Repeat(count, func(i int) []can.Frame { return frames(format, value(i)) }))
	}
	upward := func(from int) func(int) int { return func(i int) int { return from + i } }
	scattered := func(i int) int { return i * 7919 % 65521 }
	const unlock = "7E0#022701 7E8#0467011234 7E0#042702%04X "
	unlocked := evidencetest.Learn(rig.Car.Drive(asks(1, unlock+"7E8#026702", scattered)))
	for name, tc := range map[string]struct {
		traffic []can.Frame
		want    []string
	}{
		"services":                  {asks(40, "7E0#01%02X 7E8#037F%02[1]X11", upward(0x88)), []string{"a scan of services"}},
		"identifiers":               {asks(64, "7E0#0322%04X 7E8#037F2231", upward(0x100)), []string{"a scan of identifiers"}},
		"identifiers, out of order": {asks(250, "7E0#0322%04X 7E8#037F2231", scattered), []string{"a scan of identifiers"}},
		"identifiers, unanswered":   {asks(64, "714#0322%04X", upward(0x100)), []string{"a scan of identifiers"}},
		"IDs":                       {asks(48, "%03X#0210010000000000", upward(0x700)), []string{"a scan of addresses"}},
		"IDs that no maker uses":    {asks(48, "%03X#023E000000000000", upward(0x500)), []string{"a scan of addresses"}},
		"targets":                   {asks(48, "18DA%02XF1#023E00", upward(0)), []string{"a scan of addresses"}},
		"addresses":                 {asks(48, "6F1#%02X023E00", upward(0)), []string{"a scan of addresses"}},
		"keys":                      {asks(5, unlock+"7E8#037F2735", scattered), []string{"guessing at security access"}},
		"seeds":                     {asks(25, "7E0#022701 7E8#046701%04X", scattered), []string{"guessing at security access"}},

		"a battery's cells":        {asks(200, "7E0#0322%04X 7E8#0462%04[1]X01", upward(0x1E40)), nil},
		"all of identification":    {asks(32, "7E0#0322%04X 7E8#037F2231", upward(0xF180)), nil},
		"polls of what is missing": {asks(500, "7E0#0322%04X 7E8#037F2231", func(i int) int { return i % 20 }), nil},
		"thousands, some missing": {rig.At(ms, rig.Repeat(6000, func(i int) []can.Frame {
			return frames("7E0#0322%04X 7E8#%s", scattered(i), []string{"037F2231", fmt.Sprintf("0462%04X01", scattered(i))}[min(i%4, 1)])
		})), nil},
		"all of OBD":             {asks(200, "7DF#0201%02X", upward(0)), nil},
		"a workshop's roll call": {asks(60, "%03X#0322F19000000000", func(i int) int { return 0x700 + 3*i }), nil},
		"three wrong keys":       {asks(3, unlock+"7E8#037F2735", scattered), nil},
		"many right keys":        {asks(30, unlock+"7E8#026702", scattered), nil},
	} {
		t.Run(name, func(t *testing.T) {
			check(unlocked, tc.traffic).Expect(t, tc.want...)
			check(evidencetest.Learn(rig.Car.Drive(tc.traffic)), tc.traffic).Lacks(t, "diagnostic")
		})
	}
}

func TestEveryExcuseHasAnEnd(t *testing.T) {
	consecutive := func(count int) []can.Frame {
		return slices.Repeat(rig.Repeat(16, func(i int) []can.Frame { return frames("7E8#2%X00000000000000", (i+1)%16) }), count/16)
	}
	for name, tc := range map[string]struct {
		flood   []can.Frame
		excused int
	}{
		"no first frame":       {consecutive(5000), 800},
		"past the end":         {append(obd.Read(1, 100), consecutive(5000)...), 800},
		"never granted":        {append(frames("7E8#1000000FFFFF62F1"), consecutive(5000)...), 800},
		"of four gigabytes":    {append(frames("7E8#1000FFFFFFFF62F1 7E0#300000"), consecutive(5000)...), 800},
		"one number":           {slices.Repeat(append(frames("7E8#1FFF62F190000000 7E0#300000"), slices.Repeat(frames("7E8#2100000000000000"), 36)...), 150), 1500},
		"tester present":       {slices.Repeat(frames("7DF#023E80"), 5000), 800},
		"flow controls":        {slices.Repeat(frames("7E0#300000"), 5000), 800},
		"on the strongest IDs": {slices.Repeat(link(0, 1).Read(1, 4095), 9), 800},
		"both sides, for ever": {slices.Repeat(obd.Read(1, 4095), 1600), 900_000},
	} {
		t.Run(name, func(t *testing.T) {
			result := check(car, rig.At(fullSpeed, tc.flood))
			if result.Expect(t, "flooding: floods the bus"); result.Convicted < len(tc.flood)-tc.excused {
				t.Errorf("%d of %d frames convicted", result.Convicted, len(tc.flood))
			}
		})
	}
}

func noise(random *rand.Rand, count int, fullLength bool) []can.Frame {
	return rig.Repeat(count, func(int) []can.Frame {
		frame := can.Frame{ID: random.Uint32N(0x800), Len: 8}
		if !fullLength {
			frame.Len = uint8(random.IntN(9))
		}
		binary.LittleEndian.PutUint64(frame.Data[:], random.Uint64()>>(64-8*frame.Len))
		return []can.Frame{frame}
	})
}

func TestRandomFramesAreNoRequestsAndHideNone(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, fullLength := range []bool{true, false} {
		fuzzing := rig.At(ms, noise(random, 100_000, fullLength))
		check(car, fuzzing).Lacks(t, "diagnostic")
		check(car, fuzzing[:5000], wiretest.Paced(frames("714#0211010000000000"), rig.Start+2*time.Second, 0)).Expect(t, "ECU reset")
	}
}

func TestUnknownMessagesOfRandomBytesNeverConverse(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	traffic := noise(random, 300_000, true)
	for i := range traffic {
		traffic[i].ID = []uint32{0x310, 0x318, 0x6A0, 0x6B1}[i%4]
	}
	check(car, rig.At(5*ms, traffic)).Lacks(t, "diagnostic")
}

// A sensor's pages, each with a number, a counter and a reading, take turns at looking like requests and answers.
func TestCountersAndReadingsNeverConverse(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 20 {
		start := random.IntN(16)
		traffic := rig.Repeat(8000, func(i int) []can.Frame {
			return frames("%03X#%02X%02X%04X00000000", 0x521+i%8, i%8, (start+i/8+i%8)%16, random.IntN(0x10000))
		})
		check(car, rig.At(10*ms, traffic)).Lacks(t, "diagnostic")
	}
}

func TestOtherProtocolsOverISOTPRaiseNothing(t *testing.T) {
	l := link(0x123, 0x321)
	l.Block = 8
	check(car, rig.At(fullSpeed, l.Ask(0x11, 0x22, 0x33), l.Ask(make([]byte, 4095)...), l.Tell(slices.Repeat([]byte{0x15}, 20000)...))).Lacks(t, ": ")
}

func TestAMillionHalfOpenSessionsAllocateNothing(t *testing.T) {
	rig.OpenAMillionSessions(t, car, "18DA0000#10142EF190010203", fullSpeed)
}

func FuzzAnalyzer(f *testing.F) {
	f.Add([]byte("\x00\x03\x02\x11\x01\x01\x04\x03\x7F\x11\x33"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		traffic := wiretest.Cut(data, 0x7E0, 0x7E8, 0x6F1, 0x607, 0x3E1, 0x541, 0x18CE10F1)
		rig.Check(car, traffic)
		rig.Check(evidencetest.Learn(traffic), traffic)
	})
}
