package detect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/canward/canward/can"
)

// Alert is one attack.
type Alert struct {
	Number     int   // counted from 1, in the order that alerts opened
	Open       bool  // the attack may still be going on
	Start, End int64 // nanoseconds on the frames' clock
	Class      can.Class
	Bus        string
	IDs        []can.Key // the most affected first, and 32 at most
	Frames     int       // flagged
	Score      float32   // the highest of its frames'
	Reason     string
}

// Record is an alert as the command line prints it in JSON. Embed it to add fields.
type Record struct {
	Start  json.Number `json:"start"`
	End    json.Number `json:"end"`
	Class  can.Class   `json:"class"`
	Bus    string      `json:"bus"`
	IDs    []string    `json:"ids"`
	Frames int         `json:"frames"`
	Score  float64     `json:"score"`
	Reason string      `json:"reason"`
}

// Record returns the alert's printed form.
func (a *Alert) Record() Record {
	ids := make([]string, len(a.IDs))
	for i, key := range a.IDs {
		ids[i] = key.String()
	}
	return Record{
		Start: seconds(a.Start), End: seconds(a.End), Class: a.Class, Bus: a.Bus, IDs: ids,
		Frames: a.Frames, Score: math.Round(float64(a.Score)*1e4) / 1e4, Reason: a.Reason,
	}
}

// seconds is exact to the microsecond, which a float64 of Unix time barely is.
func seconds(nanoseconds int64) json.Number {
	micros, sign := nanoseconds/1000, ""
	if micros < 0 {
		micros, sign = -micros, "-"
	}
	return json.Number(fmt.Sprintf("%s%d.%06d", sign, micros/1e6, micros%1e6))
}

func (d *Detector) report(w *watch, kind kind, open bool) {
	if d.options.OnAlert == nil {
		return
	}
	t := &w.tallies[kind]
	suspects := slices.Clone(t.Suspects[:t.SuspectCount])
	slices.SortStableFunc(suspects, func(a, b suspect) int { return cmp.Compare(b.Frames, a.Frames) })
	alert := Alert{
		Number: int(t.Number), Open: open, Start: t.Start, End: t.End, Class: t.class(),
		Bus: w.name, Frames: int(t.Frames), Score: t.Score,
	}
	for _, s := range suspects {
		alert.IDs = append(alert.IDs, s.Key)
	}
	alert.Reason = explainer{t, w.bus, d.model.Database, alert.IDs}.reason(kind)
	d.options.OnAlert(alert)
}
