package trc

import (
	"testing"

	"github.com/canward/canward/capture/internal/lines/linestest"
)

func FuzzFastWay(f *testing.F) {
	linestest.FuzzFastWay(f, Recognise,
		";\n     1)     17535  00000100  2  00 0A\n",
		";$FILEVERSION=1.1\n     3)     17700.3  Tx         0100  8  00 01 02 03 04 05 06 07 \r\n",
		";$FILEVERSION=2.1\n;$STARTTIME=45000.75\n      1         1.500 DT 2      0210 Rx -  3    01 02 03\n",
	)
}
