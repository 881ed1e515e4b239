package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Buses numbers a capture's buses in the order in which they appear. It is not
// safe for concurrent use.
type Buses struct {
	names []string
}

// Index returns the Frame.Bus of the bus with this name.
func (b *Buses) Index(name string) (uint8, error) {
	if index := slices.Index(b.names, name); index >= 0 {
		return uint8(index), nil
	}
	if len(b.names) > math.MaxUint8 {
		return 0, ErrTooManyBuses
	}
	// A parser reads these for every frame. In a cache line with something that another core writes, that would double its time.
	const cacheLine, perLine = 64, 4
	var own strings.Builder
	own.Grow(cacheLine)
	own.WriteString(name)
	b.names = append(slices.Grow(b.names, perLine), own.String())
	return uint8(len(b.names) - 1), nil
}

// Channel is Index for formats that number their buses: channel 0 is "can0".
// It allocates, so remember its answers.
func (b *Buses) Channel(number int) (uint8, error) { return b.Index(ChannelName(number)) }

// Names returns the names so far. Later calls to Index leave them as they are.
func (b *Buses) Names() []string { return slices.Clip(b.names) }

// ChannelName returns the name of a numbered bus, counted from 0.
func ChannelName(number int) string { return "can" + strconv.Itoa(number) }
