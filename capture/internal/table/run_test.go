package table

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/lines"
)

// commonTables each end in a row that the fast way must take.
var commonTables = []string{
	"timestamp,arbitration_id,data_field,attack\n1672531200.000023,1E9,0010000C00580000,1\r\n",
	"timestamp,id,data,label,bus,flags\n1.500000,00000123,AB,replay,can1,extended\n",
	"Timestamp,Arbitration_ID,DLC,Data,Class,SubClass\n1597708013.2,0A0,3,00 0A 10,Attack,Flooding\n",
	"Timestamp,CAN ID,DLC,DATA0,DATA1,DATA2,Flag\n1513920236.608807,0189,2,8F,FF,00,T\n",
	"1478198376.389636,018f,3,fe,5b,00,R\n",
	"Time Stamp,ID,Extended,Dir,Bus,LEN,D1,D2,D3\n1722777328,00000200,false,Rx,1,2,00,8A,00,\n",
	"timestamp,arbitration_id,extended,remote,error,dlc,data\n1.5,0x123,1,0,0,3,AQID\n",
	"1573221117.139279,can0,1B1,2,0110001100101000\n",
	"timestamp,iface,can_id,data,pgn,label\n0.0005,can1,217058307,EA03,,flood\n",
	"timestamp,CAN_ID,DLC,PAYLOAD_HEX,PAYLOAD_BIN,ANOMALY\n0.56,1D0,64,3933D9C3729E4D33,0,True\n",
}

// fastWay returns a check that whatever the fast way takes, the general way reads the same, and the table's row.
func fastWay(tb testing.TB, table string) (check func(*testing.T, []byte) bool, row []byte) {
	sample := &lines.Sample{Lines: bytes.Split([]byte(strings.ReplaceAll(table, "\r", "")), []byte("\n")), Final: true, Attack: can.Spoofing}
	syntax, err := Recognise(sample)
	if syntax == nil {
		tb.Fatalf("%q: %v", table, err)
	}
	return func(t *testing.T, text []byte) bool {
		p := syntax.NewParser(new(lines.Buses)).(*parser)
		text = slices.Grow(append(slices.Clone(text), '\n'), lines.Slack)
		got := []can.Frame{{Label: can.Attack, Data: [can.MaxLen]byte{20: 1}}}
		n, size := p.ParseRun(got, text)
		if n == 0 {
			return false
		}
		var want can.Frame
		if err := p.Parse(&want, bytes.TrimRight(text[:size], "\r\n")); err != nil || got[0] != want || bytes.IndexByte(text, '\n') != size-1 {
			t.Fatalf("%q: the fast way gives %v, the general way %v, %v", text[:size], got[0], want, err)
		}
		return true
	}, []byte(table[strings.LastIndexByte(table[:len(table)-1], '\n')+1:])
}

func TestFastWayAgreesWithGeneralWay(t *testing.T) {
	const alphabet = ",,,,0019AFx.- \"'=RT\r\n\xC2"
	random := rand.New(rand.NewPCG(1, 2))
	for _, table := range commonTables {
		check, row := fastWay(t, table)
		if !check(t, row) {
			t.Errorf("the fast way does not take %q", row)
		}
		for range 8000 {
			text := slices.Clone(row)
			for range 1 + random.IntN(3) {
				at := random.IntN(len(text))
				text = slices.Replace(text, at, at+random.IntN(2), []byte{alphabet[random.IntN(len(alphabet))]}[:random.IntN(2)]...)
			}
			check(t, text)
		}
	}
}

func FuzzFastWay(f *testing.F) {
	var checks []func(*testing.T, []byte) bool
	for i, table := range commonTables {
		check, row := fastWay(f, table)
		checks = append(checks, check)
		f.Add(uint8(i), row)
	}
	f.Fuzz(func(t *testing.T, table uint8, row []byte) { checks[int(table)%len(checks)](t, row) })
}
