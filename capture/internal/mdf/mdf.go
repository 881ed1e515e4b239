// Package mdf reads CAN frames from ASAM MDF 4 files that follow the standard
// for bus logging.
//
// A file has data groups, each with one stream of records. A group's channel
// groups give the layouts of those records: one if it is sorted, several if not.
// A source decodes one data group, and the merger puts all of them in time order.
package mdf

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/canward/canward/capture/internal/format"
	"github.com/canward/canward/capture/internal/inflate"
)

// Format reads MDF 4 files. It also knows CANedge's packed files, to say what to do with them.
var Format = format.Binary{
	Name: "MDF4",
	Match: func(head []byte) bool {
		return slices.ContainsFunc([]string{finalisedMagic, unfinalisedMagic, canedgeMagic}, func(magic string) bool {
			return bytes.HasPrefix(head, []byte(magic))
		})
	},
	Open: open,
}

const (
	finalisedMagic   = "MDF     "
	unfinalisedMagic = "UnFinMF "
	canedgeMagic     = "Generic File\x00"

	identificationSize = 64
	maxGroups          = 8192
)

var (
	errCANedge = errors.New("this is a compressed or encrypted CANedge log (.MFC, .MFE or .MFM): " +
		"convert it to .MF4 with CSS Electronics' mdf2finalized (mdf2finalized -i FILE; add -p passwords.json if it is encrypted)")
	errNoFrames = errors.New("this MDF file has no CAN_DataFrame channels: it holds decoded signals or another bus, not logged CAN frames")
	errNoLayout = errors.New("this MDF file is cut off before the blocks that describe its records, so no frame can be read")
)

func open(input format.Input) (format.Decoder, error) {
	content, err := input.File()
	if err != nil {
		return nil, err
	}
	f := &file{content: content, pages: map[int64][]byte{}, budget: inflate.NewBudget(content.Size())}
	start := f.readHeader()
	groups := f.readGroups(start)
	err = f.takeError()
	cut := errors.Is(err, io.ErrUnexpectedEOF)
	switch {
	case cut && len(groups) == 0:
		return nil, errNoLayout
	case err != nil && !cut:
		return nil, err
	case len(groups) == 0:
		return nil, errNoFrames
	}
	slices.Sort(f.starts)
	return newMerger(f, groups, cut, input), nil
}

// readHeader returns the time that the records count from.
func (f *file) readHeader() (start int64) {
	if string(f.read(0, len(canedgeMagic))) == canedgeMagic {
		f.err = errCANedge
	}
	identification := f.read(0, identificationSize)
	if f.err == nil && identification[8] != '4' {
		f.err = fmt.Errorf("this is MDF version %q, and only version 4 logs CAN frames in a standard way: export it as MF4, BLF or ASC",
			bytes.TrimRight(identification[8:16], " \x00"))
	}
	if f.unfinalised = string(identification[:8]) == unfinalisedMagic; f.unfinalised {
		f.stale = le.Uint16(identification[60:])
	}
	return int64(le.Uint64(f.fields(f.block(identificationSize, "HD"), 8)))
}

// group is a data group that holds CAN frames.
type group struct {
	data    int64
	idSize  int // of the number before each record that says its layout; 0 if there is one layout
	layouts []*layout
}

// readGroups returns the groups that hold frames, as far as it could read them whole.
func (f *file) readGroups(start int64) (groups []*group) {
	layouts := 0
	for b := range f.chain(f.link(f.block(identificationSize, "HD"), 0), "DG") {
		g := &group{data: f.link(b, 2), idSize: int(f.fields(b, 1)[0])}
		f.starts = append(f.starts, g.data)
		for channelGroup := range f.chain(f.link(b, 1), "CG") {
			g.layouts = append(g.layouts, f.readLayout(channelGroup, start))
			if layouts+len(g.layouts) > maxGroups {
				f.fail(b.at, "more than %d channel groups", maxGroups)
			}
		}
		if !slices.ContainsFunc(g.layouts, (*layout).holdsFrames) {
			continue
		}
		if g.idSize > 8 || g.idSize == 0 && len(g.layouts) > 1 {
			f.fail(b.at, "record IDs of %d bytes cannot tell %d channel groups apart", g.idSize, len(g.layouts))
		}
		if f.err == nil {
			groups, layouts = append(groups, g), layouts+len(g.layouts)
		}
	}
	return groups
}
