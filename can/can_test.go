package can_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/canward/canward/can"
)

func TestFrameIsEightyBytes(t *testing.T) {
	if size := unsafe.Sizeof(can.Frame{}); size != 80 {
		t.Errorf("Frame takes %d bytes, want 80", size)
	}
}

func TestKeyTellsWidthsAndBusesApart(t *testing.T) {
	standard, extended := can.NewKey(2, 0x123, false), can.NewKey(2, 0x123, true)
	if standard == extended || standard == can.NewKey(1, 0x123, false) {
		t.Error("different messages share a key")
	}
	if standard.String() != "123" || extended.String() != "00000123" || extended.Bus() != 2 {
		t.Errorf("keys read back as %v and %v on bus %d", standard, extended, extended.Bus())
	}
}

func TestClassNamesReadBack(t *testing.T) {
	for class := range can.Class(can.ClassCount) {
		if got, err := can.ParseClass(strings.ToUpper(class.String())); err != nil || got != class {
			t.Errorf("ParseClass(%v) = %v, %v", class, got, err)
		}
	}
	if _, err := can.ParseClass("gremlins"); err == nil {
		t.Error("an unknown name was accepted")
	}
}
