package candump

import (
	"testing"

	"github.com/canward/canward/capture/internal/lines/linestest"
)

func FuzzFastWay(f *testing.F) {
	linestest.FuzzFastWay(f, Recognise,
		"(1700000000.999999) can0 123#0011223344556677\n(1700000001.000001) can0 1FFFFFFF#aB\r\n",
		"(1700000001.000002) vcan12 7FF# R\n(0.000003) can0 000#00112233 \n",
	)
}
