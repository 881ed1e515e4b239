package j1939_test

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/evidence/builtin"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	rig "github.com/canward/canward/internal/engine/evidence/protocol/protocoltest"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/wiretest"
)

const ms, fullSpeed = time.Millisecond, 550 * time.Microsecond // at 250 kbit/s

var (
	frames     = wiretest.Frames
	truck, car = evidencetest.Learn(rig.Truck.Drive()), evidencetest.Learn(rig.Car.Drive())
)

func every(gap time.Duration, count int, text string) []can.Frame {
	return rig.At(gap, slices.Repeat(frames("%s", text), count))
}

func TestTraffic(t *testing.T) {
	const (
		offer    = "18EA00F9#E3FE00 18ECF900#101C0004FFE3FE00 "
		firstTwo = "18EC00F9#110201FFFFE3FE00 18EBF900#0100000000000000 18EBF900#0200000000000000 "
		hold     = "18EC00F9#1100FFFFFFE3FE00 "
	)
	long := wiretest.Transfer{From: 0, To: 0xF9, Group: 0xFEE3, Size: 1785}
	for name, tc := range map[string]struct {
		traffic []can.Frame
		want    []string
	}{
		"a CTS for more than was offered":  {rig.Text(offer + "18EC00F9#110C01FFFFE3FE00"), []string{"diagnostic: 0xF9 sent a CTS for 12 packets from number 1 of PGN 65251, where 0x00 had offered 4"}},
		"a memory leak":                    {rig.Text(offer + "18EC00F9#11FF06FFFFE3FE00 18EBF900#0600000000000000"), []string{"0x00 is leaking memory to 0xF9"}},
		"the same packets again and again": {rig.Text(offer + strings.Repeat(firstTwo, 5)), []string{"0xF9 holds its connection with 0x00 open"}},
		"holds without end":                {rig.At(400*ms, frames("%s", offer+strings.Repeat(hold, 30))), []string{"0xF9 holds its connection with 0x00 open"}},
		"packets of no session":            {every(fullSpeed, 3000, "1CEBFF00#0100000000000000"), []string{"flooding: floods the bus"}},
		"offers without end":               {every(fullSpeed, 3000, "1CECFF00#20090002FFCAFE00"), []string{"flooding: floods the bus"}},
		"broadcasts without end":           {rig.At(fullSpeed, slices.Repeat(wiretest.Transfer{From: 0, To: 0xFF, Group: 0xFEE3, Size: 1785}.Frames(), 20)), []string{"flooding: floods the bus"}},
		"claims without end":               {every(fullSpeed, 3000, "18EEFF80#0100000000000080"), []string{"flooding: floods the bus"}},
		"request overload":                 {every(5*ms, 200, "1CEA00F9#EBFE00"), []string{"flooding: request overload: 0xF9 asks 0x00 for PGN 65259"}},
		"request overload, of many groups": {rig.At(ms, rig.Repeat(1000, func(i int) []can.Frame { return frames("1CEA00F9#%02XFF00", i%256) })), []string{"request overload"}},
		"TSC1 from the brakes":             {rig.Text("0C00000B#C97070DDFFF0FFFF"), []string{"spoofing: 0x0B sends 0x00 a command that it never sent in training: TSC1"}},
		"a brake request":                  {rig.Text("0C040B2A#0070F0FFFFFFFFFF"), []string{"XBR"}},
		"clearing fault codes":             {rig.Text("18EA00F9#D3FE00"), []string{"DM11"}},
		"a commanded address":              {rig.At(50*ms, wiretest.Transfer{From: 0xF9, To: 0xFF, Group: 65240, Size: 9}.Frames()), []string{"commanded address"}},

		"eight of the longest transfers":    {rig.At(fullSpeed, slices.Repeat(long.Frames(), 8)), nil},
		"eight of the longest broadcasts":   {rig.At(ms, slices.Repeat(wiretest.Transfer{From: 0, To: 0xFF, Group: 0xFEE3, Size: 1785}.Frames(), 8)), nil},
		"extended transport":                {rig.At(fullSpeed, wiretest.Transfer{From: 0x80, To: 0x26, Group: 0xE700, Size: 500_000}.Frames()), nil},
		"packets sent twice":                {rig.Text(offer + strings.Repeat(firstTwo, 3)), nil},
		"a busy receiver":                   {rig.At(400*ms, frames("%s", offer+strings.Repeat(hold, 12)+firstTwo)), nil},
		"a tool that polls":                 {every(25*ms, 400, "18EA00F9#E5FE00 18FEE500#DF5D02004E550000"), nil},
		"a tool that asks for everything":   {rig.At(2*ms, rig.Repeat(200, func(i int) []can.Frame { return frames("18EAFFF9#%02XFD00 18FD%02[1]X00#%016X", i, int64(i*i*i)*7919) })), nil},
		"answers between a message's turns": {wiretest.Paced(slices.Repeat(frames("18EA00F9#F1FE00 18FEF100#FF0000FCFF001FCF"), 50), rig.Start+7*ms, 60*ms), nil},
		"TSC1 that overrides nothing":       {rig.Text("0C00000B#FCFFFFFFFFFFFFFF"), nil},
		"TSC1 to another ECU":               {rig.Text("0C000B03#C97070DDFFF0FFFF"), nil},
	} {
		t.Run(name, func(t *testing.T) {
			drive := rig.Truck.Drive(tc.traffic)
			rig.Check(truck, drive).Expect(t, tc.want...)
			if trained := rig.Check(evidencetest.Learn(drive), drive); trained.Convicted > 0 {
				t.Errorf("once trained on: %q", trained.Alerts)
			}
		})
	}
}

func TestARequestExcusesNoForgery(t *testing.T) {
	for _, id := range []uint32{0x18FEF100, 0x0CFEF100, 0x18FEF1A0} { // the engine's own, at another priority, and a stranger's
		forged := wiretest.Paced(slices.Repeat(frames("18EAFFF9#F1FE00 %08X#00FFFF0300FFE030", id), 50), rig.Start+7*ms, 60*ms)
		panel := evidence.NewPanel(truck, builtin.Kinds, false)
		for _, frame := range rig.Truck.Drive(forged) {
			if role := panel.Observe(&frame); frame.ID == id && role == track.Vouched {
				t.Fatalf("%08X is vouched for", id)
			}
		}
	}
}

func TestASessionOutlastsLostFrames(t *testing.T) {
	panel := evidence.NewPanel(truck, builtin.Kinds, false)
	for i, frame := range rig.At(fullSpeed, wiretest.Transfer{From: 0x80, To: 0x26, Group: 0xE700, Size: 200_000, Window: 16}.Frames()) {
		if i%101 == 100 {
			panel.Break()
		} else if role := panel.Observe(&frame); role != track.Vouched || slices.ContainsFunc(panel.Reports, func(r evidence.Report) bool { return r.Effect != evidence.Noticed }) {
			t.Fatalf("frame %d: role %d, %+v", i, role, panel.Reports)
		}
	}
}

func TestAConversationHidesNoCommand(t *testing.T) {
	disguised := rig.Text("0C00000B#023E000000000000 0C000B00#027E000000000000" + strings.Repeat(" 0C00000B#023E000000000000", 20))
	if result := rig.Check(truck, rig.Truck.Drive(disguised)); result.Convicted < 21 {
		t.Errorf("%d frames convicted", result.Convicted)
	}
}

func TestAnotherBusHasNoCommandsOrClaims(t *testing.T) {
	result := rig.Check(car, rig.Car.Drive(rig.Text("0C00FF0B#C97070DDFFF0FFFF 18EEFFC1#0000000000000000 18EA00F9#D3FE00")))
	result.Lacks(t, "spoofing")
}

func TestEveryDeviceTellsItsProductInformation(t *testing.T) {
	answers := rig.Repeat(30, func(i int) []can.Frame { return wiretest.FastPacket(0x19F01440+uint32(i), i, 134) })
	rig.Check(truck, rig.Truck.Drive(rig.At(fullSpeed, slices.Repeat(append(frames("18EAFF4C#14F001"), answers...), 4)))).Expect(t)
}

func TestNoValidSessionRaisesAnything(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 5))
	for i := range 200 {
		gap := fullSpeed / 2 << random.IntN(11)
		var sessions []can.Frame
		for len(sessions) < random.IntN(int(min(10_000, 20*time.Second/gap))) {
			transfer := wiretest.Transfer{From: uint8(random.IntN(4)), To: 0xF9, Group: 0xFEE3, Window: random.IntN(256)}
			transfer.Size = 9 + random.IntN(min(8<<random.IntN(14), int(time.Minute/gap)))
			if gap > 2*ms {
				transfer.Holds = random.IntN(3)
			}
			if gap >= 10*ms && transfer.Size <= 1785 && random.IntN(2) == 0 { // the standard spaces a broadcast's packets
				transfer.To = 0xFF
			}
			sessions = append(sessions, transfer.Frames()...)
		}
		if i%2 == 0 {
			rig.Check(truck, rig.Truck.Drive(rig.At(gap, sessions))).Expect(t)
		} else {
			rig.Check(car, rig.Car.Drive(rig.At(gap, sessions))).Expect(t)
		}
		if t.Failed() {
			t.Fatalf("round %d: %d frames %v apart", i, len(sessions), gap)
		}
	}
}

func TestClaims(t *testing.T) {
	const (
		fixed, movable = "#1000000000000020 ", "#10000000000000A0 " // the engine's name
		lower, higher  = "#0100000000000010 ", "#FF000000000000F0 "
		silent, stays  = -1, 0
	)
	for name, tc := range map[string]struct {
		training, traffic string
		engine            int // its address afterwards
		want              []string
	}{
		"by the name zero":             {"", "18EEFF00#0000000000000000", silent, []string{"spoofing: the name 0000000000000000 claimed address 0x00", "was silenced"}},
		"from an ECU of unknown name":  {"", "18EEFF00" + lower, silent, []string{"spoofing: the ECU at address 0x00 was silenced by a claim"}},
		"from one that cannot move":    {"18EEFF00" + fixed, "18EEFF00" + fixed + "18EEFF00" + lower, silent, []string{"claimed address 0x00"}},
		"and the thief speaks for it":  {"18EEFF00" + fixed, "18EEFF00" + lower + "18EEFFFE" + fixed, stays, []string{"was silenced"}},
		"from one that does not move":  {"18EEFF00" + movable, "18EEFF00" + movable + "18EEFF00" + lower, silent, []string{"was silenced"}},
		"repeated on request":          {"", "18EAFFF9#00EE00 18EEFF00" + fixed + "18EEFFFE" + higher, stays, nil},
		"by a replaced ECU":            {"18EEFF00" + fixed, "18EEFF00" + lower, stays, nil},
		"defended":                     {"", "18EEFF00" + higher + "18EEFF00" + fixed + "18EEFFFE" + higher, stays, nil},
		"lost, and the loser moves":    {"18EEFF00" + movable, "18EEFF00" + lower + "18EEFF80" + movable, 0x80, nil},
		"and its name was never heard": {"", "18EEFF00" + lower + "18EEFF80" + movable, 0x80, nil},
		"of another address, unforced": {"18EEFF00" + movable, "18EEFF80" + movable, 0x80, nil},
	} {
		t.Run(name, func(t *testing.T) {
			claims := rig.Text(tc.traffic)
			var drive []can.Frame
			for _, frame := range rig.Truck.Drive(claims, wiretest.Paced(frames("18E8FFF9#00FFFFFFFF00EE00"), 15*time.Second, 0)) {
				if frame.ID&0xFF == 0 && frame.ID>>16 != 0x18EE && frame.Time > claims[len(claims)-1].Time {
					if tc.engine == silent {
						continue
					}
					frame.ID |= uint32(tc.engine)
				}
				drive = append(drive, frame)
			}
			rig.Check(evidencetest.Learn(rig.Truck.Drive(rig.Text(tc.training))), drive).Expect(t, tc.want...)
		})
	}
}

func TestABorrowedNameMovesNoDeviceForLong(t *testing.T) {
	bus := evidencetest.Learn(rig.Truck.Drive(rig.Text("18EEFF00#10000000000000A0")))
	result := rig.Check(bus, rig.Truck.Drive(rig.Text("18EEFF80#10000000000000A0"), wiretest.Paced(frames("18E8FFF9#00FFFFFFFF00EE00"), 15*time.Second, 0)))
	if result.Lacks(t, "suppression"); slices.ContainsFunc(result.Suspects, func(f can.Frame) bool { return f.Time > int64(rig.Start+time.Second) }) {
		t.Errorf("%d frames are suspected", len(result.Suspects))
	}
}

func TestRandomFramesAreNoCommands(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	result := rig.Check(truck, rig.Truck.Drive(rig.At(ms, rig.Repeat(200_000, func(int) []can.Frame {
		frame := can.Frame{ID: random.Uint32N(1 << 29), Flags: can.Extended, Len: 8}
		binary.LittleEndian.PutUint64(frame.Data[:], random.Uint64())
		return []can.Frame{frame}
	}))))
	for _, phrase := range []string{"command", "diagnostic", "claim"} {
		result.Lacks(t, phrase)
	}
}

func TestAMillionHalfOpenSessionsAllocateNothing(t *testing.T) {
	rig.OpenAMillionSessions(t, truck, "18EC0000#101C0004FFE3FE00", fullSpeed)
}

func FuzzAnalyzer(f *testing.F) {
	f.Add([]byte("\x00\x08\x10\x1C\x00\x04\xFF\xE3\xFE\x00\x01\x08\x11\xFF\x06\xFF\xFF\xE3\xFE\x00\x04\x08\x01\x00\x00\x00\x00\x00\x00\x80"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		traffic := wiretest.Cut(data, 0x18ECF900, 0x18EC00F9, 0x18EBF900, 0x18EAFFF9, 0x18EEFF00, 0x18EEFF80, 0x18EEFFFE, 0x0CF00400, 0x0CF00480, 0x0C00000B, 0x19F01423)
		rig.Check(truck, traffic)
		rig.Check(evidencetest.Learn(traffic), traffic)
	})
}
