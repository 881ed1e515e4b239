package j1939_test

import (
	"slices"
	"testing"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/base/samples"
	"github.com/canward/canward/internal/engine/evidence/evidencetest"
	"github.com/canward/canward/internal/engine/evidence/j1939"
	rig "github.com/canward/canward/internal/engine/evidence/protocol/protocoltest"
	"github.com/canward/canward/internal/wire/wiretest"
)

func sample(t *testing.T, name, span string) []can.Frame {
	t.Helper()
	recording, err := capture.ReadAll(samples.Path(t, name)+span, capture.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return recording.Frames
}

func TestRealAttacks(t *testing.T) {
	for name, tc := range map[string]struct {
		before string
		want   []string
	}{
		"BAM_Block_attack.txt.gz":             {"@0-4.9", []string{"CTS for 12 packets", "holds its connection with 0x00 open"}},
		"Connection_Exhaustion_attack.txt.gz": {"@0-9.5", []string{"CTS for another PGN", "holds its connection with 0x00 open"}},
		"memory_leak_attack.log.gz":           {"@0-4", []string{"CTS for 255 packets", "0x00 is leaking memory"}},
		"tsc1.log.gz":                         {"@0-14.5", []string{"0x0B sends 0x00 a command that it never sent in training: TSC1"}},
	} {
		t.Run(name, func(t *testing.T) {
			bus := evidencetest.Learn(sample(t, "data/j1939/"+name, tc.before))
			rig.Check(bus, sample(t, "data/j1939/"+name, "")).Expect(t, tc.want...)
		})
	}
}

func TestARealEngineIsSilencedByAClaim(t *testing.T) {
	const at = 15 * time.Second
	normal := sample(t, "data/j1939/normal.log.gz", "")
	rest := slices.DeleteFunc(slices.Clone(normal), func(f can.Frame) bool { return f.ID&0xFF == 0 && f.Time > int64(at) })
	for _, claim := range []string{"18EEFF00#0000000000000000", "18EEFF00#0100000000000000"} {
		attacked := evidencetest.Merge(rest, wiretest.Paced(frames("%s", claim), at, 0))
		rig.Check(evidencetest.Learn(normal), attacked).Expect(t, "spoofing: the ECU at address 0x00 was silenced")
	}
}

func TestAToolSurveysARealBoat(t *testing.T) {
	const voyage, productInformation = "drives/boat-neac/voyage.log.zst", 0x19F014
	bus, survey := evidencetest.Learn(sample(t, voyage, "@0-200")), sample(t, voyage, "@6900-")
	result := rig.Check(bus, survey)
	if slices.Contains(result.Accusers, j1939.Kind.Name) {
		t.Errorf("%q", result.Alerts)
	}
	isAnswer := func(f can.Frame) bool { return f.ID>>8 == productInformation }
	if !slices.ContainsFunc(survey, isAnswer) || slices.ContainsFunc(result.Suspects, isAnswer) {
		t.Error("product information is missing, or suspected")
	}
}
