package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/internal/engine/detect"
)

// drive is one line of drives.tsv.
type drive struct{ vehicle, group, part, learn, check string }

func (b *bench) driveRows() (drives []drive) {
	for _, cells := range b.table("drives", "drives.tsv") {
		if d := (drive{cells[0], cells[1], cells[2], cells[3], cells[4]}); d.part == b.part && strings.Contains(d.vehicle+" "+d.group, b.only) {
			drives = append(drives, d)
		}
	}
	return drives
}

var quietColumns = []string{"Vehicle", "Group", "Hours", "False alerts", "False alarms", "Notices", "Logs with status 1", "Least share checked"}

// quiet sums up attack-free captures.
type quiet struct {
	time                            time.Duration
	alerts, slots, notices, refused int
	leastChecked                    float64
}

func (q *quiet) add(o outcome) {
	checked := float64(o.account.Checked) / float64(o.account.Frames)
	if q.time == 0 || checked < q.leastChecked {
		q.leastChecked = checked
	}
	q.time, q.alerts, q.slots, q.notices = q.time+o.QuietTime, q.alerts+o.Alerts, q.slots+o.FalseAlarms, q.notices+len(o.notices)
	if o.account.Err() != nil {
		q.refused++
	}
}

func (q *quiet) line(vehicle, group string) {
	line(vehicle, group, fmt.Sprintf("%.2f", q.time.Hours()), q.alerts, q.slots, q.notices, q.refused, q.leastChecked)
}

// drives checks hours of real, attack-free traffic.
func (b *bench) drives() { b.quietTable(b.driveRows()) }

// redrawn is drives on the long rows, with as many logs to learn from, but drawn by the seed.
func (b *bench) redrawn() {
	rows := slices.DeleteFunc(b.driveRows(), func(d drive) bool { return d.group != "long" })
	random := rand.New(rand.NewPCG(b.options.Seed, 0))
	for i, d := range rows {
		names, learned := strings.Fields(d.learn+" "+d.check), len(strings.Fields(d.learn))
		random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
		rows[i].learn, rows[i].check = strings.Join(names[:learned], " "), strings.Join(names[learned:], " ")
	}
	b.quietTable(rows)
}

func (b *bench) quietTable(rows []drive) {
	header(quietColumns...)
	groups := map[string]*quiet{"long": {}, "short": {}, "changed": {}}
	for _, d := range rows {
		m, own := b.learn(d.learn), quiet{}
		for name := range strings.FieldsSeq(d.check) {
			o := trialOf(b.read(name)).check(m, 0)
			own.add(o)
			groups[d.group].add(o)
			b.tell(name, o)
		}
		own.line(d.vehicle, d.group)
	}
	for _, group := range []string{"long", "short", "changed"} {
		if groups[group].time > 0 {
			groups[group].line("**all**", group)
		}
	}
}

// tell prints what was said of a capture, if asked to. The reserve's alerts are never to be studied.
func (b *bench) tell(name string, o outcome) {
	if !b.verbose || b.part == "reserve" {
		return
	}
	for _, a := range o.alerts {
		log.Printf("  %s %s %v %v for %v, %d frames: %s", name, detect.Seconds(a.Start), a.Severity, a.Class, time.Duration(a.End-a.Start).Round(time.Millisecond), a.Frames, a.Reason)
	}
	for _, n := range o.notices {
		log.Printf("  %s %s notice %s: %s", name, detect.Seconds(n.Start), n.Kind, n.Text)
	}
	if err := o.account.Err(); err != nil {
		log.Printf("  %s %v", name, err)
	}
}
