package table

import (
	"testing"

	"github.com/canward/canward/capture/internal/lines/linestest"
)

func FuzzFastWay(f *testing.F) {
	linestest.FuzzFastWay(f, Recognise,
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
	)
}
