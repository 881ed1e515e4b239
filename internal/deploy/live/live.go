// Package live runs a detector on traffic as it happens, and forwards it as a gateway.
//
// One goroutine reads, checks and forwards, and never waits for anything but
// frames. Whatever can stall, such as a pipe or a disk, is behind an outbox.
package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/base/console"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/rule"
	"github.com/canward/canward/internal/scan/extract"
	"github.com/canward/canward/internal/wire/socketcan"
)

const (
	// tick is the longest wait for a frame, and so how soon silence and signals are noticed.
	tick = 100 * time.Millisecond
	// DefaultMaxDelay is Options.MaxDelay if that is zero.
	DefaultMaxDelay = 250 * time.Millisecond

	waitingAlerts, waitingNotices = 10_000, 256
)

// Options adjust a Watcher. Each callback has a goroutine of its own, and may be slow.
type Options struct {
	Sensitivity float64
	Rules       *rule.Set
	// AllBuses says that nobody chose the buses, so that one of the model's without frames is unchecked.
	AllBuses bool
	// Forward names the far side of a gateway. It follows the one watched bus in the Link.
	Forward string
	// Drop keeps flagged frames from the far side.
	Drop bool
	// MaxDelay is how late a slow detector may make a gateway's frames, before they go unchecked.
	MaxDelay time.Duration
	// Extract, if set, saves the traffic around each alert. Its History should be ExtractHistory.
	Extract *extract.Extractor
	// OnAlert hears of each alert when it opens and when it closes. Numbers run on across reloads.
	OnAlert func(detect.Alert)
	// OnNews hears of what is new but no attack, and of each stretch that was not checked, once it is over. It may be nil.
	OnNews func(detect.Notice)
	// OnNotice hears how the watch itself is doing.
	OnNotice func(message string)
}

// Link is where frames come from, and where a gateway sends them. See socketcan.Conn.
type Link interface {
	// Receive returns io.EOF if the traffic has an end.
	Receive(wait time.Duration) (socketcan.Batch, error)
	Send(bus int, frames []can.Frame) (int, error)
	Status(bus int) (up bool, lost int64)
	// Buses names the watched buses so far, as the model knows them.
	Buses() []string
	Close()
}

// Watcher checks one link. Notice, Reload and Status may be called from any goroutine.
type Watcher struct {
	options Options
	link    Link
	checker *checker
	gateway *gateway // or nil
	keeper  *keeper  // or nil
	alerts  *outbox[*detect.Alert]
	news    *outbox[detect.Notice]
	notices *outbox[string]
	reloads chan reload
	board   board
	source  atomic.Pointer[capture.Info] // of a capture that is followed

	verdicts  []detect.Verdict
	lastStamp int64     // of the latest watched frame
	lastHeard time.Time // when it was read
	nextChore time.Time
	unheard   complaint
}

type reload struct {
	model *model.Model
	rules *rule.Set
	name  string
}

// New returns a watcher, which must be closed.
func New(m *model.Model, options Options) (*Watcher, error) {
	w := &Watcher{options: options, reloads: make(chan reload, 1)}
	var err error
	if w.checker, err = newChecker(m, options, w.announce, w.tellNews, w.Notice); err != nil {
		return nil, err
	}
	w.alerts = newOutbox(waitingAlerts, func(alert *detect.Alert) { options.OnAlert(*alert) })
	w.news = newOutbox(waitingNotices, options.OnNews)
	w.notices = newOutbox(waitingNotices, options.OnNotice)
	if options.Extract != nil {
		w.keeper = newKeeper(options.Extract, w.Notice)
	}
	return w, nil
}

// Notice passes a message to OnNotice without waiting.
func (w *Watcher) Notice(message string) { w.notices.offer(message) }

func (w *Watcher) tellNews(notice detect.Notice) {
	if w.options.OnNews != nil {
		w.news.offer(notice)
	}
}

// Reload puts a model and its rules on trial beside the one in use. It takes over once it has
// recognised the traffic, so that there is no blind spot and a wrong model does no harm.
func (w *Watcher) Reload(ctx context.Context, m *model.Model, rules *rule.Set, name string) {
	select {
	case w.reloads <- reload{m, rules, name}:
	case <-ctx.Done():
	}
}

// Run watches a link until ctx or its traffic ends, and closes it. It calls
// ready once it is sure that the model fits the link's buses.
func (w *Watcher) Run(ctx context.Context, link Link, ready func()) error {
	defer link.Close()
	if err := w.attach(link); err != nil {
		return err
	}
	ready()
	defer w.postRuleCounts()
	var err error
	for err == nil && ctx.Err() == nil {
		_, err = w.step(w.gateway.patience(tick))
	}
	if err == nil {
		err = w.drain()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	w.gateway.finish()
	if err != nil {
		w.checker.retire()
		return err
	}
	return w.finish()
}

// finish posts how much of the whole run was checked.
func (w *Watcher) finish() error {
	account, err := w.checker.finish()
	shed := w.gateway.shedFrames()
	w.board.postAccount(account, w.checker.missed+shed)
	if err == nil && shed > 0 {
		return fmt.Errorf("%s forwarded, but %w, while the detector was overloaded", console.Plural(shed, "frame"), detect.ErrUnchecked)
	}
	return err
}

func (w *Watcher) attach(link Link) error {
	w.link = link
	if w.options.Forward != "" {
		w.gateway = newGateway(link, link.Buses()[0], w.options, w.Notice)
	}
	w.board.attach(link, w.gateway)
	return w.learnBuses(time.Now())
}

func (w *Watcher) learnBuses(now time.Time) error {
	names := w.link.Buses()
	if len(names) == len(w.checker.buses) {
		return nil
	}
	w.board.addBuses(names, now)
	return w.checker.setBuses(slices.Clone(names))
}

// drain takes the frames that came before now.
func (w *Watcher) drain() error {
	for begun := time.Now(); ; {
		frames, err := w.step(0)
		end := time.Now().Add(-time.Since(begun)) // which follows a step of the clock, as the frames do
		if err != nil || len(frames) == 0 || frames[0].Time > end.UnixNano() {
			return err
		}
	}
}

// step receives one batch, and deals with it.
func (w *Watcher) step(wait time.Duration) ([]can.Frame, error) {
	batch, err := w.link.Receive(wait)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if err := w.learnBuses(now); err != nil {
		return nil, err
	}
	if batch.Gap && int(batch.Frames[0].Bus) < len(w.checker.buses) {
		w.checker.gap(w.lastStamp, batch.Frames[0].Time)
	}
	if watched := w.gateway.sort(batch.Frames, now); len(watched) > 0 {
		if err := w.watch(watched, now); err != nil {
			return nil, err
		}
	} else if !w.lastHeard.IsZero() {
		w.checker.advance(w.lastStamp + int64(now.Sub(w.lastHeard)))
	}
	if now.After(w.nextChore) {
		w.nextChore = now.Add(tick)
		w.chores(now)
	}
	return batch.Frames, nil
}

func (w *Watcher) watch(frames []can.Frame, now time.Time) error {
	w.lastStamp, w.lastHeard = frames[len(frames)-1].Time, now
	w.verdicts = slices.Grow(w.verdicts[:0], len(frames))[:len(frames)]
	checked, err := false, error(nil)
	if w.gateway.overloaded(frames[0].Time, now) {
		w.checker.gap(w.lastStamp, w.lastStamp)
	} else {
		err = w.checker.check(frames, w.verdicts)
		checked = err == nil
	}
	w.gateway.pass(frames, w.verdicts, checked && w.checker.recognises(), now)
	w.keeper.add(frames, w.verdicts, checked, w.checker.buses)
	w.checker.tell()
	w.board.count(frames, w.verdicts, checked, now)
	return err
}

func (w *Watcher) announce(alert detect.Alert) {
	w.alerts.offer(&alert)
	w.keeper.mark(alert, w.checker.current.model)
	w.board.countAlert(&alert)
}

func (w *Watcher) chores(now time.Time) {
	select {
	case r := <-w.reloads:
		w.checker.try(r.model, r.rules, r.name)
	default:
	}
	w.board.noticeQuiet(now, w.Notice)
	w.postRuleCounts()
	w.checker.remind(now)
	w.gateway.complain(now)
	w.keeper.chores(now, now.Sub(w.lastHeard))
	if count := w.unheard.due(w.alerts.refused.Load(), now); count > 0 {
		w.Notice(unheardAlerts(count))
	}
}

func unheardAlerts(count int64) string {
	return fmt.Sprintf("%s not written, because nothing is reading the output", console.Plural(count, "alert line"))
}

// Close finishes the files and delivers what is waiting. Once ctx has ended, it
// gives a stalled callback only a moment. It is an error if an alert went unheard.
func (w *Watcher) Close(ctx context.Context) error {
	err := w.keeper.close()
	if count := w.alerts.close(ctx); count > 0 {
		err = errors.Join(err, errors.New(unheardAlerts(count)))
	}
	w.news.close(ctx)
	w.notices.close(ctx)
	return err
}
