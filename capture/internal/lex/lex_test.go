package lex

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/canward/canward/internal/kernel/kerneltest"
)

func TestWordTricksAgreeWithTheStandardLibrary(t *testing.T) {
	const alphabet = "0123456789012345678901234567890123456789abcdefABCDEF/:@G`g\x00\x10\xB0\xE1\xFF"
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		backing := make([]byte, random.IntN(20))
		for i := range backing {
			backing[i] = alphabet[random.IntN(len(alphabet))]
		}
		text := backing[:random.IntN(len(backing)+1)]

		want, err := strconv.ParseUint(string(text), 16, 32)
		if got, ok := Hex(text); ok != (err == nil && len(text) <= 8) || ok && uint64(got) != want {
			t.Fatalf("Hex(%q) = %X, %v", text, got, ok)
		}
		want, err = strconv.ParseUint(string(text), 10, 32)
		if got, ok := Decimal(text); ok != (err == nil && len(text) <= 16) || ok && uint64(got) != want {
			t.Fatalf("Decimal(%q) = %d, %v", text, got, ok)
		}
		var data, wantData [64]byte
		wantSize, err := hex.Decode(wantData[:], text)
		if size, ok := HexBytes(&data, text); ok != (err == nil) || ok && (size != wantSize || !bytes.Equal(data[:], wantData[:])) {
			t.Fatalf("HexBytes(%q) = %X, %v", text, data[:size], ok)
		}
	}
}

func TestTimeIsExact(t *testing.T) {
	for text, want := range map[string]int64{
		"1672531200.000023": 1672531200_000023000, "1,5": 15e8, "7": 7e9, "7.": 7e9, ".5": 5e8, "-0.25": -25e7, "9e-06": 9000,
		"1.672531200000023E+09": 1672531200_000023000, "0.30000000000000004": 3e8, "0.2999999999999": 3e8,
	} {
		if got, ok := Time([]byte(text), Seconds); !ok || got != want {
			t.Errorf("Time(%q) = %d, %v; want %d", text, got, ok, want)
		}
	}
	for _, text := range []string{"", ".", "-", "1.2.3", "1e", "e5", "1x", "99999999999", "1e99", "1,234.5"} {
		if got, ok := Time([]byte(text), Seconds); ok {
			t.Errorf("Time(%q) = %d, want a refusal", text, got)
		}
	}
}

func TestAppendAgreesWithFmt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100000 {
		time := random.Int64() >> random.IntN(64)
		if got, want := string(AppendSeconds(nil, time, 9)), fmt.Sprintf("%d.%09d", time/1e9, time%1e9); got != want {
			t.Fatalf("AppendSeconds gives %s, want %s", got, want)
		}
		if got, want := string(AppendHex(nil, uint32(time), 8)), fmt.Sprintf("%08X", uint32(time)); got != want {
			t.Fatalf("AppendHex gives %s, want %s", got, want)
		}
	}
	if got := string(AppendSeconds(nil, -1999999500, 6)); got != "-2.000000" {
		t.Errorf("rounded to %s", got)
	}
}

func TestHexPayloadStopsAtAnyOtherCharacter(t *testing.T) {
	kerneltest.EachLevel(t, func(t *testing.T) {
		const digits, at = "0123456789abcdefABCDEF", Reach - 9
		for place := range 17 {
			for stop := range 256 {
				var w Window
				copy(w[at:], digits[stop%7:][:16])
				w[at+place] = byte(stop)
				text := w[at:][:16]
				count := len(text) - len(bytes.TrimLeft(text, digits))
				want, _ := hex.DecodeString(string(text[:count&^1]))
				if data, n := w.HexPayload(at); int(n) != count || data != Word(want) {
					t.Fatalf("%q gave %016X and %d digits", text, data, n)
				}
			}
		}
	})
}
