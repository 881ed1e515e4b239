package evidence

import (
	"math/bits"
	"reflect"
	"slices"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
)

const (
	// TickEvery is how much traffic passes between two calls of a Ticker.
	TickEvery = 50 * time.Millisecond
	// MaxKinds is how many analyzers a panel can have.
	MaxKinds = 32
	// MaxReports is how many findings one frame can have. Any more are dropped.
	MaxReports = 64
)

// analyzers is a set of a panel's analyzers.
type analyzers uint32

func (a analyzers) first() uint8 { return uint8(bits.TrailingZeros32(uint32(a))) }

// Panel is a tracker and the analyzers of its bus. It hands each step to those that asked for it.
type Panel struct {
	*track.Tracker
	Disturbance
	// OnReading, if set, hears each value that an analyzer held against a band.
	OnReading func(Reading)

	// What came of the last frame.
	Suspected bool      // the classifier is to weigh Measures
	Certain   bool      // see Bus.Certain
	Insisted  bool      // see Bus.Insist
	Guessed   bool      // see Bus.Guess
	Measures  []float32 // by Columns
	Reports   []Report

	kinds     []Kind
	analyzers []Analyzer
	screeners []Screener // by analyzer, or nil
	tickers   []Ticker
	screening analyzers
	byRole    [8]analyzers
	// By message.
	always, attention      []analyzers
	alwaysScreens, screens []analyzers

	renamer  Renamer
	renaming bool
	renamed  can.Frame

	ticked time.Duration // on the Busy clock
	turn   Turn
	state  []any
}

// Columns returns the columns of a panel of some kinds, in the order of its Measures.
func Columns(kinds []Kind) []Column {
	columns := slices.Clone(contextColumns)
	for _, kind := range kinds {
		for _, column := range kind.Columns {
			if IndexOf(columns, column.Name) < 0 {
				columns = append(columns, column)
			}
		}
	}
	return columns
}

// IndexOf returns the place of the column of a name, or -1.
func IndexOf(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// NewPanel returns a panel of up to MaxKinds that has seen nothing yet. One that is learning widens the profile's bounds, and reports nothing.
func NewPanel(bus *profile.Bus, kinds []Kind, learning bool) *Panel {
	columns, messages := Columns(kinds), len(bus.Messages)
	p := &Panel{
		Tracker: track.New(bus), kinds: kinds, Measures: make([]float32, len(columns)), Reports: make([]Report, 0, MaxReports),
		always: make([]analyzers, messages), attention: make([]analyzers, messages),
		alwaysScreens: make([]analyzers, messages), screens: make([]analyzers, messages),
	}
	p.Learning = learning
	p.Disturbance = Disturbance{clock: &p.Clock, shares: make([]share, messages)}
	p.state = append(p.Tracker.State(), &p.levels, p.shares, p.attention, p.screens, &p.renaming, &p.ticked, &p.turn)
	for i, kind := range kinds {
		own := &Bus{Tracker: p.Tracker, Disturbance: &p.Disturbance, panel: p, own: 1 << i}
		for _, column := range kind.Columns {
			own.slots = append(own.slots, IndexOf(columns, column.Name))
		}
		p.add(kind.New(own), own.own)
	}
	return p
}

func (p *Panel) add(analyzer Analyzer, bit analyzers) {
	screener, screens := analyzer.(Screener)
	if screens {
		p.screening |= bit
	}
	if renamer, ok := analyzer.(Renamer); ok {
		p.renamer = renamer
	}
	if ticker, ok := analyzer.(Ticker); ok {
		p.tickers = append(p.tickers, ticker)
	}
	p.analyzers, p.screeners = append(p.analyzers, analyzer), append(p.screeners, screener)
	p.state = append(p.state, analyzer.State()...)
}

// Join introduces the panels of all of a profile's buses, which have the same kinds, to each other.
func Join(panels []*Panel) {
	for _, p := range panels {
		for kind, analyzer := range p.analyzers {
			if joiner, ok := analyzer.(Joiner); ok {
				peers := make([]Analyzer, len(panels))
				for i, other := range panels {
					peers[i] = other.analyzers[kind]
				}
				joiner.Join(peers)
			}
		}
	}
}

// State returns all that the panel remembers, as encoding/binary takes it. After writing through it, call CheckState.
func (p *Panel) State() []any { return slices.Clip(p.state) }

// CheckState reports a restored state that no panel of this profile can have had.
func (p *Panel) CheckState() error {
	for i := range p.attention {
		p.attention[i] &= 1<<len(p.analyzers) - 1
		p.screens[i] &= p.screening
	}
	p.renaming = p.renaming && p.renamer != nil
	return p.Tracker.CheckState()
}

// Reset forgets all traffic.
func (p *Panel) Reset() {
	for _, part := range p.state {
		if value := reflect.ValueOf(part); value.Kind() == reflect.Slice {
			value.Clear()
		} else {
			value.Elem().SetZero()
		}
	}
	copy(p.attention, p.always)
	copy(p.screens, p.alwaysScreens)
}

// Observe takes the next frame of any kind, and returns its role.
func (p *Panel) Observe(frame *can.Frame) (role track.Role) {
	p.Suspected, p.Certain, p.Insisted, p.Guessed, p.Reports = false, false, false, false, p.Reports[:0]
	if frame.Is(can.Error) {
		p.hand(p.Aside(frame, -1, track.Error), 0)
		return track.Error
	}
	if resumed := p.Advance(frame.Time); resumed || p.Busy-p.ticked >= TickEvery {
		p.tick(resumed)
	}
	if p.renaming && frame.Is(can.Extended) {
		p.renamed = *frame
		p.renamed.ID, frame = p.renamer.Rename(frame.ID), &p.renamed
	}
	index, attention, screens := p.Find(frame), analyzers(0), p.screening
	if index >= 0 {
		attention, screens = p.attention[index], p.screens[index]
	}
	if screens != 0 && p.screen(frame, index, screens) {
		p.hand(track.Vouched, attention)
		return track.Vouched
	}
	asked := attention|p.byRole[0] != 0
	if !asked && index >= 0 && p.Pass(frame, index) {
		return track.Routine
	}
	if role = p.Follow(frame, index, asked); role != track.Routine || asked {
		p.hand(role, attention)
	}
	return role
}

// Skim is Observe for as many of the first frames as are routine, of the first one's bus, wanted by no analyzer and before
// a time on the Busy clock. It returns how many. The next must go to Observe, since the clock may stand at it already.
func (p *Panel) Skim(frames []can.Frame, until time.Duration) int {
	if until = min(until, p.ticked+TickEvery); p.renaming || p.byRole[0] != 0 {
		return 0
	}
	for i := range frames {
		frame := &frames[i]
		if frame.Bus != frames[0].Bus || frame.Is(can.Error) || p.Breaks(frame.Time) {
			return i
		}
		p.Advance(frame.Time)
		if index := p.Find(frame); p.Busy >= until || index < 0 || p.attention[index]|p.screens[index] != 0 || !p.Pass(frame, index) {
			return i
		}
	}
	return len(frames)
}

// Skip passes over a frame that is known to be an attack's. What that displaced says nothing of normal traffic.
func (p *Panel) Skip(frame *can.Frame) {
	if resumed := p.Advance(frame.Time); resumed || p.Busy-p.ticked >= TickEvery {
		p.tick(resumed)
	}
	p.NoteFlood()
	if index := p.Find(frame); index >= 0 {
		p.Lose(index)
	}
}

func (p *Panel) tick(resumed bool) {
	if p.ticked = p.Busy; !resumed {
		p.turn = !p.turn
		for _, ticker := range p.tickers {
			ticker.Tick()
		}
		return
	}
	for _, analyzer := range p.analyzers {
		if resumer, ok := analyzer.(Resumer); ok {
			resumer.Resume()
		}
	}
}

func (p *Panel) screen(frame *can.Frame, index int32, screens analyzers) (vouched bool) {
	p.Aside(frame, index, track.Vouched)
	for ; screens != 0 && !vouched; screens &= screens - 1 {
		vouched = p.screeners[screens.first()].Screen(&p.Step)
	}
	return vouched
}

func (p *Panel) hand(role track.Role, to analyzers) {
	for to |= p.byRole[bits.TrailingZeros8(uint8(role))%8]; to != 0; to &= to - 1 {
		p.analyzers[to.first()].Observe(&p.Step)
	}
}

// Convicts reports whether the last frame is an attack's whatever a classifier might say.
func (p *Panel) Convicts() bool {
	return p.Insisted || slices.ContainsFunc(p.Reports, func(r Report) bool { return r.Effect == Convicted })
}

// End says that the traffic is over. Reports then holds what came of that.
func (p *Panel) End() {
	p.Reports = p.Reports[:0]
	for _, analyzer := range p.analyzers {
		if ender, ok := analyzer.(Ender); ok {
			ender.End()
		}
	}
}

// Conclude ends learning.
func (p *Panel) Conclude() {
	for _, analyzer := range p.analyzers {
		if concluder, ok := analyzer.(Concluder); ok {
			concluder.Conclude()
		}
	}
}

// Explain has a report's analyzer put it into words.
func (p *Panel) Explain(report *Report, exhibit Exhibit) Fact {
	exhibit.Finding, exhibit.index = report.Finding, -1
	if report.Effect <= Convicted {
		exhibit.index = report.Message
	}
	own := int(report.Analyzer) % len(p.analyzers)
	fact := p.analyzers[own].Explain(&exhibit)
	fact.Kind = p.kinds[own].Name
	if fact.Key, fact.Time = exhibit.Frame.Key(), exhibit.Frame.Time; report.HasKey {
		fact.Key = can.NewKey(exhibit.Frame.Bus, report.Key.ID(), report.Key.Extended())
	}
	return fact
}
