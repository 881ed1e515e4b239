package newid

import (
	"fmt"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/track"
)

const (
	unknownID = iota
	extra
	otherNewIDs
	interval
	period
	even
	sightings
	churn
	repeats
	cohort
	arrival
	noise
	remote
)

var columns = []evidence.Column{
	unknownID:   {Name: "unknown-id"},
	extra:       {Name: "extra"},
	otherNewIDs: {Name: "new-ids", Half: 8},
	interval:    {Name: "interval", Half: 10},
	period:      {Name: "period", Half: 50}, // its mean interval
	even:        {Name: "even", Half: 4},
	sightings:   {Name: "sightings", Half: 8}, // its frames so far
	churn:       {Name: "churn"},              // the share of its bits that flip from frame to frame
	repeats:     {Name: "repeats", Half: 4},
	cohort:      {Name: "cohort", Half: 2},    // other messages that started when it did
	arrival:     {Name: "arrival", Half: 1.5}, // seconds after the bus woke that it came
	noise:       {Name: "noise"},
	remote:      {Name: "odd-length"},
}

// What a finding is of.
const (
	unknown = iota
	contested
	device
)

func (a *analyzer) describe(step *track.Step, s *stranger, gap time.Duration, newIDs float32) {
	a.Suspect()
	a.Set(unknownID, 1)
	a.Set(extra, 1)
	a.Set(otherNewIDs, newIDs)
	a.Set(interval, evidence.Milliseconds(gap))
	a.Set(period, evidence.Milliseconds(s.Interval))
	a.Set(even, float32(min(s.Even, track.LongRun)))
	a.Set(sightings, float32(min(s.Frames, track.LongRun)))
	a.Set(churn, s.Churn)
	a.Set(repeats, float32(min(s.Repeats, track.LongRun)))
	a.Set(cohort, float32(s.Cohort))
	a.Set(arrival, float32(s.Arrival)/float32(time.Second))
	a.Set(noise, evidence.Noise(step.Frame))
	a.Set(remote, track.Truth(step.Is(can.Remote)))
	a.Cite(evidence.Finding{Code: unknown})
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	unseen := "was never seen in training"
	if x.Message() != nil {
		unseen = "was not seen like this in training"
	}
	switch {
	case x.Code == device:
		return evidence.Fact{Alone: true, Text: "training lacked " + x.List() + ", which came as a device's messages do; to learn the device, record a drive with it switched on"}
	case x.Code == contested:
		return evidence.Fact{Text: fmt.Sprintf("came every %s as a new device's, and now has two senders that contradict each other, as in %s", evidence.Span(time.Duration(x.Expected)), x.Quote())}
	case x.Flagged <= 2:
		return evidence.Fact{Text: unseen + ": " + x.Quote()}
	}
	mean := x.Span / time.Duration(x.Flagged-1) // frames that were not flagged may lie between
	return evidence.Fact{
		Text:     fmt.Sprintf("%s, and is sent every %s or faster, as in %s", unseen, evidence.Span(mean), x.Quote()),
		Quantity: evidence.Interval, Value: float64(evidence.Milliseconds(mean)),
	}
}
