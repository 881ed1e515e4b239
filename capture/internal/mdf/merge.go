package mdf

import (
	"cmp"
	"container/heap"
	"errors"
	"io"
	"math"
	"slices"
	"sort"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture/internal/format"
)

// maxWaiting bounds the frames that wait for earlier ones, to 40 MiB.
const maxWaiting = 1 << 19

// merger delivers all sources' frames in time order. Its queue holds sorted
// runs of frames, and each source at the time before which it has nothing more.
type merger struct {
	queue    queue
	runSize  int
	runs     int           // read so far
	waiting  int           // runs in the queue
	spare    [][]can.Frame // buffers for runs
	order    []timedIndex
	end      error
	channels format.Channels
	warn     func(string)

	delivered, warned bool
	lastTime          int64
}

type entry struct {
	time   int64
	rank   int // settles ties: runs in the order read, then sources
	source *source
	run    []can.Frame
	next   int // in run
}

func (e *entry) before(time int64, rank int) bool {
	return e.time < time || e.time == time && e.rank < rank
}

type queue []*entry

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return q[i].before(q[j].time, q[j].rank) }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(e any)        { *q = append(*q, e.(*entry)) }
func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = slices.Delete(*q, len(*q)-1, len(*q))
	return last
}

func newMerger(f *file, groups []*group, cut bool, input format.Input) *merger {
	m := &merger{end: io.EOF, channels: format.Channels{Buses: input.Buses}, warn: input.Warn, lastTime: math.MinInt64}
	if cut {
		m.end = io.ErrUnexpectedEOF
	}
	layouts := 0
	for _, g := range groups {
		layouts += len(g.layouts)
	}
	// The more there are to merge, the less memory each one gets.
	m.runSize = min(1024, maxWaiting/4/len(groups))
	bufferSize := max(maxFrameRecord+16, min(64<<10, (8<<20)/layouts))
	for i, g := range groups {
		s := &source{file: f, group: g, bufferSize: bufferSize, runSize: m.runSize}
		m.queue = append(m.queue, &entry{time: math.MinInt64, rank: math.MaxInt - len(groups) + i, source: s})
	}
	return m
}

func (m *merger) Read(dst []can.Frame) (n int, err error) {
	for n < len(dst) && err == nil {
		switch {
		case len(m.queue) == 0:
			return n, m.end
		case m.queue[0].source != nil:
			err = m.readRun()
		default:
			var delivered int
			delivered, err = m.deliver(dst[n:])
			n += delivered
		}
	}
	return n, err
}

// readRun has the source at the head of the queue add a run.
func (m *merger) readRun() error {
	head := m.queue[0]
	run, floor, err := head.source.readRun(m.newRun())
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		m.end = io.ErrUnexpectedEOF
	case err != nil && !errors.Is(err, io.EOF):
		return err
	}
	run = m.sorted(run)
	if err != nil {
		heap.Pop(&m.queue)
	} else {
		if head.time = floor; m.waiting*m.runSize >= maxWaiting {
			head.time = run[len(run)-1].Time // not to be read again until this run is out
		}
		heap.Fix(&m.queue, 0)
	}
	if len(run) == 0 {
		m.spare = append(m.spare, run)
		return nil
	}
	if !m.delivered && slices.ContainsFunc(run, func(f can.Frame) bool { return f.Bus == 0 }) {
		m.channels.FromZero = true // as python-can numbers them
	}
	heap.Push(&m.queue, &entry{time: run[0].Time, rank: m.runs, run: run})
	m.runs++
	m.waiting++
	return nil
}

func (m *merger) newRun() (run []can.Frame) {
	if len(m.spare) == 0 {
		return make([]can.Frame, 0, m.runSize)
	}
	run, m.spare = m.spare[len(m.spare)-1], m.spare[:len(m.spare)-1]
	return run[:0]
}

type timedIndex struct {
	time  int64
	index int
}

func (m *merger) sorted(run []can.Frame) []can.Frame {
	inOrder := 1
	for inOrder < len(run) && run[inOrder-1].Time <= run[inOrder].Time {
		inOrder++
	}
	if inOrder >= len(run) {
		return run
	}
	m.order = m.order[:0]
	for i := range run {
		m.order = append(m.order, timedIndex{run[i].Time, i})
	}
	slices.SortStableFunc(m.order, func(a, b timedIndex) int { return cmp.Compare(a.time, b.time) })
	sorted := m.newRun()
	for _, o := range m.order {
		sorted = append(sorted, run[o.index])
	}
	m.spare = append(m.spare, run)
	return sorted
}

// deliver takes from the run at the head of the queue all that precedes the rest of the queue.
func (m *merger) deliver(dst []can.Frame) (n int, err error) {
	head := m.queue[0]
	ready := head.run[head.next:min(len(head.run), head.next+len(dst))]
	for _, rival := range m.queue[1:min(3, len(m.queue))] {
		ready = ready[:sort.Search(len(ready), func(i int) bool { return rival.before(ready[i].Time, head.rank) })]
	}
	if ready[0].Time < m.lastTime && !m.warned {
		m.warn("some frames are stored too far out of time order to be put back in it")
		m.warned = true
	}
	m.delivered, m.lastTime = true, ready[len(ready)-1].Time
	channel, bus := -1, uint8(0)
	for i := range ready {
		if int(ready[i].Bus) != channel {
			channel = int(ready[i].Bus)
			if bus, err = m.channels.Bus(uint16(channel)); err != nil {
				return i, err
			}
		}
		dst[i] = ready[i]
		dst[i].Bus = bus
	}
	if head.next += len(ready); head.next < len(head.run) {
		head.time = head.run[head.next].Time
		heap.Fix(&m.queue, 0)
	} else {
		heap.Pop(&m.queue)
		m.spare = append(m.spare, head.run)
		m.waiting--
	}
	return len(ready), nil
}
