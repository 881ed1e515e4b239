package mdf

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"testing"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format/formattest"
)

var canedge = style{unsorted: true, unfinalised: true, apart: true}

var styles = map[string]style{
	"sorted":                     {},
	"sorted, payloads apart":     {apart: true},
	"sorted, unfinalised":        {unfinalised: true},
	"in lists":                   {apart: true, blockSize: 1001},
	"compressed":                 {packed: true},
	"transposed, in lists":       {apart: true, packed: true, transposed: true, blockSize: 7001},
	"unsorted":                   {unsorted: true},
	"unsorted, compressed":       {unsorted: true, apart: true, packed: true, blockSize: 7001},
	"as a CANedge writes":        canedge,
	"unfinalised, in lists":      {unsorted: true, unfinalised: true, blockSize: 5000},
	"unfinalised, offsets unset": {unsorted: true, unfinalised: true, apart: true, staleOffsets: true},
}

func TestEveryKindOfFrameInEveryStyle(t *testing.T) {
	frames := formattest.Traffic(5000)
	for name, s := range styles {
		t.Run(name, func(t *testing.T) {
			r := formattest.Decode(Format, s.build(frames))
			if r.Want(t, frames, nil); !slices.Equal(r.Buses, []string{"can0", "can1", "can2"}) {
				t.Errorf("buses %q", r.Buses)
			}
		})
	}
}

func TestFramesComeInTimeOrder(t *testing.T) {
	frames := formattest.Traffic(20_000) // ten seconds
	delayed := func(delay func(*can.Frame) int64) []can.Frame {
		return slices.SortedFunc(slices.Values(frames), func(a, b can.Frame) int { return cmp.Compare(a.Time+delay(&a), b.Time+delay(&b)) })
	}
	t.Run("layouts interleaved with any delay", func(t *testing.T) {
		stored := delayed(func(f *can.Frame) int64 { return int64(kindOf(f)) * 7e9 })
		formattest.Decode(Format, canedge.build(stored)).Want(t, frames, nil)
	})
	t.Run("buses a second apart in one layout", func(t *testing.T) {
		stored := delayed(func(f *can.Frame) int64 { return int64(f.Bus) * 5e8 })
		formattest.Decode(Format, style{}.build(stored)).Want(t, frames, nil)
	})
	t.Run("beyond repair, with a warning and no loss", func(t *testing.T) {
		stored := delayed(func(f *can.Frame) int64 { return int64(f.Bus) * 7e9 })
		if r := formattest.Decode(Format, style{}.build(stored)); len(r.Warnings) != 1 || len(r.Frames) != len(frames) || r.Err != nil {
			t.Errorf("%d frames, warnings %q, error %v", len(r.Frames), r.Warnings, r.Err)
		}
	})
}

func TestChannelsCountedFromZero(t *testing.T) {
	frames := []can.Frame{{Time: formattest.Start, Bus: 0}, {Time: formattest.Start, Bus: 255}} // channels 1 and 0
	if r := formattest.Decode(Format, style{}.build(frames)); !slices.Equal(r.Buses, []string{"can1", "can0"}) {
		t.Errorf("buses %q, error %v", r.Buses, r.Err)
	}
}

func TestCutOffAnywhereInTheData(t *testing.T) {
	frames := formattest.Traffic(12)
	for _, s := range []style{canedge, {unsorted: true, apart: true}} {
		var ends []int
		for i := range frames {
			ends = append(ends, len(s.build(frames[:i+1])))
		}
		file := s.build(frames)
		for size := bytes.Index(file, []byte("##DT")); size < len(file); size++ {
			whole, between := slices.BinarySearch(ends, size)
			if empty := s.unfinalised && size == len(s.build(nil)); !between && !empty {
				formattest.Decode(Format, file[:size]).Want(t, frames[:whole], io.ErrUnexpectedEOF)
			}
		}
	}
	formattest.Decode(Format, append(canedge.build(frames), make([]byte, 1<<20)...)).Want(t, frames, io.ErrUnexpectedEOF)
}

func TestCutOffInCompressedBlock(t *testing.T) {
	frames := formattest.Traffic(1000)
	file := style{unsorted: true, packed: true}.build(frames)
	r := formattest.Decode(Format, file[:len(file)-200])
	r.Want(t, frames[:max(len(r.Frames), 980)], io.ErrUnexpectedEOF)
}

func TestRefusals(t *testing.T) {
	frames := formattest.Traffic(100)
	plain, apart := style{}.build(frames), style{apart: true}.build(frames)
	packed, listed := style{packed: true}.build(frames), style{blockSize: 500}.build(frames)
	last := func(file []byte, kind string) int { return bytes.LastIndex(file, []byte("##"+kind)) }
	first := func(file []byte, kind string) int { return bytes.Index(file, []byte("##"+kind)) }
	patch := func(file []byte, at int, value int64) []byte { return formattest.Patched(file, at, pack(value)...) }
	for _, tc := range []struct {
		name, reason string
		file         []byte
	}{
		{"CANedge's packed file", "mdf2finalized", []byte("Generic File\x00\x00\x22\x01")},
		{"version 3", `version "3.30"`, formattest.Patched(plain, 8, []byte("3.30")...)},
		{"signals only", "no CAN_DataFrame", bytes.ReplaceAll(plain, []byte("CAN_"), []byte("LIN_"))},
		{"cut off before its layouts", "cut off before", plain[:500]},
		{"huge block", "DT block claims", patch(plain, last(plain, "DT")+8, 1<<62)},
		{"block past the end", "more bytes than its records", patch(plain, last(plain, "DT")+8, 1<<32)},
		{"block over its neighbour", "another starts", patch(plain, first(plain, "DT")+8, 1<<32)},
		{"too many links", "links", patch(plain, first(plain, "CN")+16, 1<<40)},
		{"huge record", "record claims", patch(plain, last(plain, "CG")+blockHeader+48+24, 1<<30)},
		{"channel outside its record", "outside its record", patch(plain, last(plain, "CG")+blockHeader+48+24, 7)},
		{"huge payload", "claims 1073741824 bytes", patch(apart, last(apart, "SD")+blockHeader, 1<<30)},
		{"groups in a loop", "loop", patch(plain, first(plain, "DG")+blockHeader, int64(last(plain, "DG")))},
		{"lists in a loop", "loop", patch(listed, last(listed, "DL")+blockHeader, int64(last(listed, "DL")))},
		{"bomb", "over the limit", patch(packed, last(packed, "DZ")+blockHeader+8, 1<<40)},
		{"bomb that hides its size", "more than the 76 bytes", patch(packed, last(packed, "DZ")+blockHeader+8, 76)},
		{"false compressed length", "claims to hold", patch(packed, last(packed, "DZ")+blockHeader+16, 1<<30)},
	} {
		t.Run(tc.name, func(t *testing.T) { formattest.WantRefusal(t, Format, tc.file, tc.reason) })
	}
}

func TestManyGroupsThatEachUnpackALargeBlockAreRefused(t *testing.T) {
	b := &builder{style: style{packed: true, transposed: true}, file: style{}.build(nil)}
	channels, _ := b.channelGroup(kindNames[0], 0, 0, 0)
	data := b.dataBlock("DT", bytes.Repeat(b.record(&can.Frame{Time: formattest.Start}, 0), 100_000))
	var first int64
	for range 100 {
		first = b.add("DG", []int64{first, channels, data, 0}, uint64(0))
	}
	b.setLink(identificationSize, 0, first)
	formattest.WantRefusal(t, Format, b.file, "must be open at once")
}

func FuzzDecode(f *testing.F) {
	var seeds [][]byte
	for _, s := range styles {
		if s.blockSize > 0 {
			s.blockSize = 200
		}
		seeds = append(seeds, s.build(formattest.Traffic(12)))
	}
	formattest.Fuzz(f, Format, seeds...)
}
