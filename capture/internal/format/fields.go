package format

import "github.com/canward/canward/can"

// SetID stores an ID whose top bit marks it as extended. So does being too long for 11 bits.
func SetID(f *can.Frame, word uint32) {
	f.ID = word & can.MaxExtendedID
	if word>>31 != 0 || f.ID > can.MaxStandardID {
		f.Flags |= can.Extended
	}
}

// SetFD makes f a CAN FD frame of that length.
func SetFD(f *can.Frame, length uint8, bitRateSwitch, errorPassive bool) {
	f.Flags, f.Len = f.Flags|can.FD, length
	if bitRateSwitch {
		f.Flags |= can.BitRateSwitch
	}
	if errorPassive {
		f.Flags |= can.ErrorPassive
	}
}
