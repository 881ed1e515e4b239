package main

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/canward/canward/can"
	"github.com/canward/canward/capture"
	"github.com/canward/canward/internal/attack/forge"
	"github.com/canward/canward/internal/engine/detect"
	"github.com/canward/canward/internal/engine/model"
	"github.com/canward/canward/internal/engine/profile"
)

// A takeover starts once the detector has had this long to find each message's place.
const takeoverLead = 15 * time.Second

// takeovers has another sender go on with each fast message, with the genuine payloads but by its own clock.
func (b *bench) takeovers() {
	header("Vehicle", "Fast IDs", "Starts at any phase", "In phase, 0.1% slow")
	random := rand.New(rand.NewPCG(b.options.Seed, 0))
	for _, row := range drivingSignals {
		if !strings.Contains(row.vehicle, b.only) {
			continue
		}
		m, ids := b.learn(row.learn), 0
		var shifted, slow catch
		checked := b.readAll(row.check)
		for _, message := range m.Profile.Buses[0].Messages {
			if !message.Regular() || message.Period >= profile.SlowPeriod {
				continue
			}
			ids++
			for _, recording := range checked {
				phase := random.Int64N(int64(message.Period))
				shifted.add(takeOver(m, recording, message.Key, func(int64) int64 { return phase }))
				slow.add(takeOver(m, recording, message.Key, func(elapsed int64) int64 { return elapsed / 1000 }))
			}
		}
		line(row.vehicle, ids, shifted, slow)
	}
}

// takeOver delays the frames of one ID, to the end of an excerpt, and counts whether an alert names it.
func takeOver(m *model.Model, recording *capture.Recording, key can.Key, delay func(elapsed int64) int64) (c catch) {
	from := recording.Frames[0].Time + int64(takeoverLead)
	frames := slices.Clone(between(recording.Frames, recording.Frames[0].Time, from+int64(forge.Duration)))
	for i := range frames {
		if f := &frames[i]; f.Key() == key && f.Time >= from {
			f.Time, c.tried = f.Time+delay(f.Time-from), 1
		}
	}
	slices.SortStableFunc(frames, func(a, b can.Frame) int { return cmp.Compare(a.Time, b.Time) })
	o := trialOf(&capture.Recording{Frames: frames, Buses: recording.Buses}).check(m, 0)
	if slices.ContainsFunc(o.alerts, func(a detect.Alert) bool { return a.End >= from && slices.Contains(a.IDs, key) }) {
		c.caught = c.tried
	}
	return c
}
