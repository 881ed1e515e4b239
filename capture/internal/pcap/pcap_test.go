package pcap

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/format/formattest"
)

var busNames = []string{"can0", "powertrain", "vcan7"}

func written(tb testing.TB, frames []can.Frame) []byte {
	var file bytes.Buffer
	encoder := NewEncoder(&file)
	if err := encoder.Write(frames, busNames); err != nil || encoder.Close() != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func oneBus(frames []can.Frame) []can.Frame {
	for i := range frames {
		frames[i].Bus = 0
	}
	return frames
}

// recording is a way to write a pcap file.
type recording struct {
	order, idOrder binary.ByteOrder
	link           uint32
	nano           bool
}

// write also returns where each record ends.
func (r recording) write(frames []can.Frame) (file []byte, ends []int) {
	magic, tick := uint32(microMagic), int64(1000)
	if r.nano {
		magic, tick = nanoMagic, 1
	}
	file = formattest.Pack(r.order, magic, uint16(2), uint16(4), uint64(0), uint32(65535), r.link)
	for i := range frames {
		f := &frames[i]
		data := appendFrame(nil, f)
		r.idOrder.PutUint32(data, be.Uint32(data))
		data[5] &^= fdFlag // as before Linux 6.1
		protocol := uint16(classic) + uint16(formattest.Bit(f, can.FD, uint8(1)))
		switch r.link {
		case linkCooked:
			data = formattest.Pack(be, uint16(1), uint16(280), [10]byte{}, protocol, data)
		case linkCooked2:
			data = formattest.Pack(be, protocol, uint16(0), uint32(f.Bus)+3, uint16(280), [10]byte{}, data)
		}
		file = append(file, formattest.Pack(r.order, uint32(f.Time/1e9), uint32(f.Time%1e9/tick), uint32(len(data)), uint32(len(data)), data)...)
		ends = append(ends, len(file))
	}
	return file, ends
}

func TestEveryWayToRecord(t *testing.T) {
	for name, r := range map[string]recording{
		"SocketCAN":                  {le, be, linkSocketCAN, false},
		"big-endian, in nanoseconds": {be, be, linkSocketCAN, true},
		"IDs in the wrong order":     {le, le, linkSocketCAN, false},
		"cooked":                     {le, le, linkCooked, false},
		"cooked on a big-endian CPU": {be, be, linkCooked, false},
		"cooked, version 2":          {le, le, linkCooked2, false},
	} {
		t.Run(name, func(t *testing.T) {
			frames := formattest.Traffic(9000)
			frames[0] = can.Frame{Time: formattest.Start, ID: 0x180} // a valid ID in either order
			if r.link != linkCooked2 {
				oneBus(frames)
			}
			file, _ := r.write(frames)
			formattest.Decode(Format, file).Want(t, frames, nil)
		})
	}
}

func TestWrittenFileReadsBack(t *testing.T) {
	frames := formattest.Traffic(9000)
	frames[100].Time, frames[103].Time = -5, -9e18
	r := formattest.Decode(FormatNG, written(t, frames))
	if r.Want(t, frames, nil); !slices.Equal(r.Buses, busNames) {
		t.Errorf("buses %q", r.Buses)
	}
}

func TestTsharkReadsWrittenFile(t *testing.T) {
	if _, err := exec.LookPath("tshark"); err != nil {
		t.Skip("skipped: tshark is not installed")
	}
	frames := slices.DeleteFunc(formattest.Traffic(300), func(f can.Frame) bool { return f.Is(can.Error | can.Remote) })
	tshark := exec.Command("tshark", "-r", "-", "--disable-protocol", "autosar-nm", "-T", "fields", "-e", "frame.time_epoch", "-e", "frame.interface_name", "-e", "can.id", "-e", "can.len", "-e", "data.data")
	tshark.Stdin = bytes.NewReader(written(t, frames))
	output, err := tshark.Output()
	lines := strings.Split(string(output), "\n")
	if err != nil || len(lines) != len(frames)+1 {
		t.Fatalf("tshark printed %d lines: %v", len(lines), err)
	}
	for i, f := range frames {
		if want := fmt.Sprintf("%d.%09d\t%s\t%d\t%d\t%x", f.Time/1e9, f.Time%1e9, busNames[f.Bus], f.ID, f.Len, f.Payload()); lines[i] != want {
			t.Fatalf("got  %s\nwant %s", lines[i], want)
		}
	}
}

func TestOtherSectionsInterfacesAndBlocks(t *testing.T) {
	block := func(kind uint32, fields ...any) []byte {
		body := formattest.Pack(be, fields...)
		return formattest.Pack(be, kind, uint32(len(body)+minBlock), body, uint32(len(body)+minBlock))
	}
	first := formattest.Traffic(1)
	last := can.Frame{Time: 101.5e9, ID: 0x123, Bus: 1}
	file := slices.Concat(
		written(t, first),
		block(sectionBlock, uint32(byteOrderMagic), uint16(1), uint16(0), int64(-1)),
		block(interfaceBlock, uint16(1), [6]byte{}),
		block(interfaceBlock, uint16(linkSocketCAN), [6]byte{},
			[]uint16{nameOption, 4}, []byte("a\x1b b"), []uint16{resolutionOption, 1}, [4]byte{0x80 | 10}, []uint16{epochOption, 8}, int64(100)),
		block(0xBAD, make([]byte, 1<<20)),
		block(packetBlock, []uint32{0, 0, 0, 16, 16}, appendFrame(nil, &last)),
		block(packetBlock, []uint32{1, 0, 1536, 16, 16}, appendFrame(nil, &last)),
	)
	r := formattest.Decode(FormatNG, file)
	if r.Want(t, append(first, last), nil); !slices.Equal(r.Buses, []string{"can0", "a_b"}) {
		t.Errorf("buses %q", r.Buses)
	}
}

func TestCutOffAnywhere(t *testing.T) {
	frames := oneBus(formattest.Traffic(8))
	plain, plainEnds := recording{le, be, linkSocketCAN, false}.write(frames)
	var blockEnds []int
	for i := range frames {
		blockEnds = append(blockEnds, len(written(t, frames[:i+1])))
	}
	check := func(binary format.Binary, file []byte, ends []int) {
		for size := ends[0] - 20; size < len(file); size++ {
			if whole, between := slices.BinarySearch(ends, size); !between {
				formattest.Decode(binary, file[:size]).Want(t, frames[:whole], io.ErrUnexpectedEOF)
			}
		}
		formattest.Decode(binary, append(file, make([]byte, 1<<20)...)).Want(t, frames, io.ErrUnexpectedEOF)
	}
	check(Format, plain, plainEnds)
	check(FormatNG, written(t, frames), blockEnds)
}

func TestPipeDeliversWhatHasArrived(t *testing.T) {
	file := written(t, formattest.Traffic(5))
	open, _ := io.Pipe()
	decoder, _ := FormatNG.Open(format.Input{Stream: io.MultiReader(bytes.NewReader(file[:len(file)-1]), open), Buses: new(format.Buses)})
	if n, err := decoder.Read(make([]can.Frame, 100)); n != 4 || err != nil {
		t.Errorf("Read = %d, %v", n, err)
	}
}

func TestRefusals(t *testing.T) {
	frames := slices.Repeat([]can.Frame{{ID: 0x123, Len: 8}}, 3)
	plain, _ := recording{le, be, linkSocketCAN, false}.write(frames)
	ng := written(t, frames)
	block := len(ng) - 3*(minBlock+packetFields+classicSize)
	patch := func(file []byte, at int, value uint32) []byte {
		return formattest.Patched(file, at, le.AppendUint32(nil, value)...)
	}
	for _, tc := range []struct {
		name, reason string
		format       format.Binary
		file         []byte
	}{
		{"huge record", "claims 4294967295 bytes", Format, patch(plain, fileHeader+8, 1<<32-1)},
		{"record longer than its packet", "claims 5000 bytes", Format, patch(plain, fileHeader+8, 5000)},
		{"false payload length", "payload of 100 bytes", Format, patch(plain, fileHeader+recordHeader+4, 100)},
		{"short snapshot", "4 were captured", Format, patch(plain, fileHeader+8, 12)},
		{"Ethernet", "link type 1", Format, patch(plain, 20, 1)},
		{"huge block", "claims 2147483648 bytes", FormatNG, patch(ng, block+4, 1<<31)},
		{"empty block", "claims 0 bytes", FormatNG, patch(ng, block+4, 0)},
		{"block whose lengths differ", "at its end", FormatNG, patch(ng, block+4, 52)},
		{"packet outside its block", "more bytes than its block", FormatNG, patch(ng, block+20, 1<<31)},
		{"unknown interface", "interface 9", FormatNG, patch(ng, block+8, 9)},
	} {
		t.Run(tc.name, func(t *testing.T) { formattest.WantRefusal(t, tc.format, tc.file, tc.reason) })
	}
}

func FuzzPcap(f *testing.F) {
	var seeds [][]byte
	for _, r := range []recording{{le, be, linkSocketCAN, false}, {be, be, linkCooked, true}, {le, le, linkCooked2, false}} {
		file, _ := r.write(formattest.Traffic(8))
		seeds = append(seeds, file)
	}
	formattest.Fuzz(f, Format, seeds...)
}

func FuzzPcapng(f *testing.F) {
	formattest.Fuzz(f, FormatNG, written(f, formattest.Traffic(8)), written(f, []can.Frame{{Time: -1}}))
}
