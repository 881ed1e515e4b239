package live

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/rule"
)

// quietAfter is far longer than any pause on a bus that is awake.
const quietAfter = 2 * time.Second

// Status is what a watcher has counted so far.
type Status struct {
	Buses      []BusStatus           // the watched ones
	Far        *BusStatus            // a gateway's other side, or nil
	Alerts     [can.ClassCount]int64 // by their class when they opened
	OpenAlerts int64
	Unheard    int64 // openings and closings that OnAlert had no room for
	Withheld   int64
	Account    *detect.Account // once the run is over: its frames, and the IDs of its last model
	Rules      []rule.Count    // since the last reload
}

// BusStatus counts one bus's frames.
type BusStatus struct {
	Name      string
	Up, Quiet bool

	Frames, Flagged, Unchecked int64 // received from a watched bus
	Lost                       int64 // before they could be received
	Sent, Unsent               int64 // to it, by a gateway

	heard time.Time
}

// Total sums the counts of all buses.
func (s *Status) Total() (total BusStatus) {
	for _, b := range s.All() {
		total.Frames += b.Frames
		total.Flagged += b.Flagged
		total.Unchecked += b.Unchecked
		total.Lost += b.Lost
		total.Sent += b.Sent
		total.Unsent += b.Unsent
	}
	return total
}

// All returns the watched buses and the far one.
func (s *Status) All() []BusStatus {
	if s.Far == nil {
		return s.Buses
	}
	return append(slices.Clip(s.Buses), *s.Far)
}

// board is where the bus's goroutine posts counts for the others.
type board struct {
	mutex   sync.Mutex
	status  Status
	link    Link
	gateway *gateway
}

func (b *board) attach(link Link, g *gateway) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.link, b.gateway = link, g
}

func (b *board) addBuses(names []string, now time.Time) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, name := range names[len(b.status.Buses):] {
		b.status.Buses = append(b.status.Buses, BusStatus{Name: name, heard: now})
	}
}

func (b *board) count(frames []can.Frame, verdicts []detect.Verdict, checked bool, now time.Time) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := range frames {
		bus := &b.status.Buses[frames[i].Bus]
		bus.Frames++
		bus.heard = now
		if !checked || verdicts[i].Unchecked {
			bus.Unchecked++
		} else if verdicts[i].Class != can.Normal {
			bus.Flagged++
		}
	}
}

func (b *board) countAlert(alert *detect.Alert) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if alert.Open {
		b.status.Alerts[alert.Class]++
		b.status.OpenAlerts++
	} else {
		b.status.OpenAlerts--
	}
}

func (w *Watcher) postRuleCounts() {
	counts := w.checker.current.RuleCounts()
	w.board.mutex.Lock()
	defer w.board.mutex.Unlock()
	w.board.status.Rules = counts
}

func (b *board) postAccount(account detect.Account, missed int64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	account.Frames = b.status.Total().Frames - account.ErrorFrames
	account.Checked = max(account.Frames-missed, 0)
	b.status.Account = &account
}

// noticeQuiet raises no alert, since a whole bus falls silent whenever the vehicle sleeps.
func (b *board) noticeQuiet(now time.Time, notice func(string)) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for i := range b.status.Buses {
		bus := &b.status.Buses[i]
		if quiet := now.Sub(bus.heard) > quietAfter; quiet == bus.Quiet {
			continue
		}
		if bus.Quiet = !bus.Quiet; bus.Quiet {
			notice(fmt.Sprintf("%s is silent: no frame for %v; the vehicle is asleep, or the bus is cut off", bus.Name, quietAfter))
		} else {
			notice(bus.Name + " has traffic")
		}
	}
}

// Status returns a copy of the counts.
func (w *Watcher) Status() Status {
	b := &w.board
	b.mutex.Lock()
	defer b.mutex.Unlock()
	status := b.status
	status.Buses, status.Unheard = slices.Clone(status.Buses), w.alerts.refused.Load()
	for i := range status.Buses {
		status.Buses[i].Up, status.Buses[i].Lost = b.link.Status(i)
	}
	if g := b.gateway; g != nil && len(status.Buses) > 0 {
		status.Far, status.Withheld = &BusStatus{Name: g.lanes[farSide].name}, g.withheld.Load()
		status.Far.Up, status.Far.Lost = b.link.Status(farSide)
		for side, bus := range []*BusStatus{&status.Buses[watchedSide], status.Far} {
			bus.Sent, bus.Unsent = g.lanes[side].sent.Load(), g.lanes[side].unsent.Load()
		}
	}
	return status
}
