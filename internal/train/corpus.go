package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/feature"
	"github.com/canward/canward/internal/engine/footprint"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/train/infer"
)

const (
	blockFrames  = 1 << 20 // in memory at once while profiling
	sampleFrames = 1 << 20 // kept for injecting attacks into
	pieceFrames  = 1 << 17
)

// corpus reads captures block by block. Each block goes into the profile, and
// an even sample of pieces stays behind.
type corpus struct {
	*trainer
	earlier                   *profile.Profile // before this training
	profile                   *profile.Profile
	block                     []*run
	size                      int
	spare                     []infer.Stretch // memory of past blocks
	several                   bool            // some capture has more than one bus
	pieces                    []piece
	cut                       int // pieces so far
	readFrames, leftOutFrames int
	random                    *rand.Rand
}

// run is the frames of one bus of one capture that are in the block.
type run struct {
	capture string
	source  int // counted from 0
	name    string
	index   uint8 // among its capture's buses
	frames  infer.Stretch
}

// piece is a part of the sample. Those with the lowest lots stay.
type piece struct {
	bus, order int
	lot        uint64
	frames     infer.Stretch
}

func newCorpus(t *trainer) *corpus {
	c := &corpus{trainer: t, earlier: new(profile.Profile), random: rand.New(rand.NewPCG(t.Seed, 3))}
	if t.Update != nil {
		c.earlier = t.Update.Profile
	}
	c.profile, c.several = &profile.Profile{Buses: slices.Clone(c.earlier.Buses)}, len(c.earlier.Buses) > 1
	return c
}

func (c *corpus) read(ctx context.Context, source Source) error {
	var runs [256]*run
	var clock int64
	var recorder footprint.Recorder
	for batch, err := range source.Batches {
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		recorder.Add(batch)
		for i := range batch {
			bus := batch[i].Bus
			if runs[bus] == nil {
				runs[bus] = c.startRun(source, bus)
			}
			r := runs[bus]
			r.frames = appendFrame(r.frames, &batch[i])
			if clock += int64(feature.UntimedStep); c.recipe.Untimed {
				r.frames[len(r.frames)-1].Time = clock
			}
			if c.size++; c.size == blockFrames {
				c.flush()
				clear(runs[:])
			}
		}
	}
	if clock == 0 {
		return fmt.Errorf("%s: no frames to learn from", source.Name)
	}
	c.card.Captures = append(c.card.Captures, filepath.Base(source.Name))
	c.card.Footprint = recorder.Extend(c.card.Footprint)
	return nil
}

// appendFrame grows faster than append does, since frames are large and many.
func appendFrame(frames infer.Stretch, frame *can.Frame) infer.Stretch {
	if len(frames) == cap(frames) {
		frames = slices.Grow(frames, min(3*len(frames)+1024, blockFrames-len(frames)))
	}
	return append(frames, *frame)
}

func (c *corpus) startRun(source Source, bus uint8) *run {
	r := &run{capture: source.Name, source: len(c.card.Captures), name: fmt.Sprint("can", bus), index: bus}
	if source.Buses != nil {
		if names := source.Buses(); int(bus) < len(names) {
			r.name = names[bus]
		}
	}
	if len(c.spare) > 0 {
		r.frames, c.spare = c.spare[0][:0], c.spare[1:]
	}
	c.several = c.several || bus > 0
	c.block = append(c.block, r)
	return r
}

// busFor takes captures of one bus each to be of the same bus, whatever their interfaces were called.
func (c *corpus) busFor(name string) int {
	buses := c.profile.Buses
	if index := slices.IndexFunc(buses, func(b *profile.Bus) bool { return b.Name == name || !c.several }); index >= 0 {
		return index
	}
	c.profile.Buses = append(c.profile.Buses, &profile.Bus{Name: name})
	return len(buses)
}

func (c *corpus) flush() {
	byBus := map[int][]*run{}
	slices.SortStableFunc(c.block, func(a, b *run) int { return cmp.Compare(a.index, b.index) })
	for _, r := range c.block {
		index := c.busFor(r.name)
		byBus[index] = append(byBus[index], r)
	}
	buses, bySource := c.profile.Buses, map[int]infer.Recording{}
	kept, hints := make([][]infer.Stretch, len(buses)), make([]func(can.Key) infer.Hint, len(buses))
	for index, bus := range buses {
		for i, stretches := range c.leaveOutAttacks(bus, byBus[index]) {
			source := byBus[index][i].source
			if bySource[source] == nil {
				bySource[source] = make(infer.Recording, len(buses))
			}
			bySource[source][index], kept[index] = append(bySource[source][index], stretches...), append(kept[index], stretches...)
		}
		hints[index] = c.hints(bus, kept[index])
	}
	var recordings []infer.Recording
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		recordings = append(recordings, bySource[source])
	}
	c.profile.Buses, c.spare = infer.Vehicle(buses, recordings, hints), nil
	for index, stretches := range kept {
		for _, stretch := range stretches {
			c.method.takeCaptured(c.profile.Buses[index], stretch)
			c.sample(index, stretch)
		}
		if runs := byBus[index]; len(runs) > 0 {
			c.spare = append(c.spare, runs[len(runs)-1].frames)
		}
	}
	c.block, c.size = nil, 0
}

func (c *corpus) sample(bus int, stretch infer.Stretch) {
	// Equal parts, so that no piece is a stub.
	parts := (len(stretch) + pieceFrames - 1) / pieceFrames
	for frames := range slices.Chunk(stretch, (len(stretch)+parts-1)/parts) {
		c.cut++
		c.pieces = append(c.pieces, piece{bus: bus, order: c.cut, lot: c.random.Uint64(), frames: frames})
	}
	slices.SortFunc(c.pieces, func(a, b piece) int { return cmp.Compare(a.lot, b.lot) })
	total := 0
	c.pieces = slices.DeleteFunc(c.pieces, func(p piece) bool {
		total += len(p.frames)
		return total > sampleFrames
	})
	for i := range c.pieces {
		if p := &c.pieces[i]; p.order > c.cut-parts {
			p.frames = slices.Clone(p.frames)
		}
	}
}

func (c *corpus) finish() error {
	c.flush()
	if err := c.checkLeftOut(); err != nil {
		return err
	}
	c.spare = nil
	slices.SortFunc(c.pieces, func(a, b piece) int { return cmp.Compare(a.order, b.order) })
	for _, bus := range c.profile.Buses {
		c.card.Frames += bus.Frames
		c.card.Duration = max(c.card.Duration, bus.Duration)
	}
	if c.card.Frames == 0 {
		return errors.New("the captures hold no normal traffic to learn from")
	}
	return nil
}

// sampleOf returns the pieces that stayed of a bus.
func (c *corpus) sampleOf(bus int) (sample []infer.Stretch) {
	for _, p := range c.pieces {
		if p.bus == bus {
			sample = append(sample, p.frames)
		}
	}
	return sample
}

// takeRows keeps the rows of a stretch as it is, and holds out the normal ones from a frame on.
func (t *trainer) takeRows(bus *profile.Bus, stretch infer.Stretch, heldFrom int) {
	extractor := feature.NewExtractor(t.recipe, bus)
	for i := range stretch {
		frame := &stretch[i]
		if frame.Is(can.Error) {
			continue
		}
		if row := extractor.Row(frame); row != nil && i >= heldFrom && frame.Label == can.Normal {
			t.held.offer(row, can.Normal, 1)
		} else if row != nil {
			t.rows.offer(row, frame.Label, 1)
		}
	}
}
