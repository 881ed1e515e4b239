package infer

import (
	"encoding/binary"
	"math"
	"math/bits"
	"regexp"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/profile"

	"github.com/canward/canward/internal/wire/payload"
)

// learnRules drops the counters and checksum that a series disproves, and looks for any that are missing.
func (d *draft) learnRules(series payload.Series, hint Hint, isNew bool) {
	length := int(d.Len)
	if d.Checksum == nil || !d.Checksum.Holds(series) {
		d.Checksum = payload.FindChecksum(series, d.Key.ID(), length)
	}
	d.Counters = slices.DeleteFunc(slices.Clone(d.Counters), func(c payload.Counter) bool {
		return !c.Holds(series) || d.Checksum != nil && c.Word == d.Checksum.Word && c.Mask()&d.Checksum.Mask() != 0
	})
	if len(d.Counters) == 0 {
		d.Counters = payload.FindCounters(series, length, d.ruled())
	}
	if isNew && !d.FastPackets {
		d.Multiplexer = payload.FindMultiplexer(series, length, d.ruled(), hint.Multiplexer...)
	}
}

func (d *draft) ruled() (ruled payload.Mask) {
	for _, counter := range d.Counters {
		ruled.Add(counter.Field)
	}
	if d.Checksum != nil {
		ruled.Add(d.Checksum.Field)
	}
	return ruled
}

// showsMore reports whether clearly more bits move in a series than did before,
// as when a vehicle that was learned parked is now driving.
func (d *draft) showsMore(series payload.Series, busyBefore int) bool {
	busy, ruled := 0, d.ruled()
	for index := range d.parts {
		page, word := d.PageOf(d.Parts.From + int32(index))
		busy += bits.OnesCount64(d.Multiplexer.Select(series, page).Busy(word) &^ ruled[word])
	}
	return busy > busyBefore+2
}

// learnParts widens each part to cover the history, and finds its signals anew if asked.
func (d *draft) learnParts(series payload.Series, hint Hint, findSignals bool) {
	isNew, ruled := d.parts == nil, d.ruled()
	if isNew {
		count := d.Multiplexer.Pages() * d.Words()
		d.parts, d.signals, d.origins = make([]profile.Part, count), make([][]profile.Signal, count), make([][]int32, count)
	}
	whole := seriesOf(d.history.frames, &d.Message)
	for index := range d.parts {
		part := &d.parts[index]
		page, word := d.PageOf(d.Parts.From + int32(index))
		sampled, all := d.Multiplexer.Select(series, page), d.Multiplexer.Select(whole, page)
		values := wordsOf(all, word)
		if isNew && len(values) > 0 {
			part.Sample = values[0]
		}
		for _, value := range values {
			part.Changed |= value ^ part.Sample
		}
		// A model gets passed around, so it keeps no real payload, and no text at all, such as a part of the VIN.
		if isText(part.Sample &^ part.Changed) {
			part.Changed = ^uint64(0)
		}
		part.Sample &^= part.Changed
		part.Busy, part.Ruled = part.Busy|sampled.Busy(word), ruled[word]
		if findSignals {
			d.replaceSignals(index, payload.FindSignals(sampled, word, part.Ruled, part.Changed, hint.Signals...), values)
		}
		for s := range d.signals[index] {
			coverSignal(&d.signals[index][s], all, d.Period*time.Duration(d.Multiplexer.Pages()))
			measureSignal(&d.signals[index][s], sampled)
		}
	}
}

// isText reports whether five or more of a word's bytes in a row are capitals or digits.
func isText(word uint64) bool {
	return text.Match(binary.LittleEndian.AppendUint64(nil, word))
}

var text = regexp.MustCompile("[0-9A-Z]{5}")

func wordsOf(series payload.Series, word uint8) (values []uint64) {
	for _, data := range series {
		if data != nil {
			values = append(values, payload.Word(data, word))
		}
	}
	return values
}

// replaceSignals keeps what is known of the fields that stay the same.
func (d *draft) replaceSignals(part int, fields []payload.Field, values []uint64) {
	signals, origins := make([]profile.Signal, len(fields)), make([]int32, len(fields))
	for i, field := range fields {
		if same := slices.IndexFunc(d.signals[part], func(s profile.Signal) bool { return s.Field == field }); same >= 0 {
			signals[i], origins[i] = d.signals[part][same], d.origins[part][same]
		} else {
			signals[i], origins[i] = newSignal(field, values), -1
		}
	}
	d.signals[part], d.origins[part] = signals, origins
}

// newSignal reads a field as signed if it passes through zero more often than through the middle of its range.
func newSignal(field payload.Field, values []uint64) profile.Signal {
	throughZero, half := 0, field.Max()/2
	for i := 1; i < len(values); i++ {
		a, b := field.In(values[i-1]), field.In(values[i])
		if (a > half) == (b > half) || uint32(field.Distance(a, b)) > half/4 {
			continue
		}
		if max(a, b)-min(a, b) > half {
			throughZero++
		} else {
			throughZero--
		}
	}
	return profile.Signal{Field: field, Signed: throughZero > 1, Low: math.MaxInt32, High: math.MinInt32}
}

// coverSignal widens a signal's range and largest step to all of a page's payloads, which come at an interval.
func coverSignal(s *profile.Signal, series payload.Series, interval time.Duration) {
	value := func(at int) (int32, bool) {
		if at >= len(series) || series[at] == nil {
			return 0, false
		}
		value := s.Value(payload.Word(series[at], s.Word))
		return value, !s.Unavailable(value)
	}
	for at := range series {
		if now, ok := value(at); ok {
			s.Low, s.High = min(s.Low, now), max(s.High, now)
		}
	}
	lasting, started := int(profile.LeapLasts/interval)+1, 0
	for at := range series {
		from, known := value(at)
		to, stillKnown := value(at + 1)
		if !known || !stillKnown || from == to {
			continue
		}
		if s.Moves++; to < from && uint32(from-to) < s.Max()/8 {
			s.Falls++
		}
		step := s.Distance(uint32(from), uint32(to))
		if s.Off(from) {
			started = at + int(profile.StartingTime/interval)
		}
		if step <= s.MaxStep || at <= started || s.Off(to) {
			continue
		}
		// Neither a spike nor the way back from one counts.
		earlier, was := value(max(at-lasting, 0))
		later, is := value(at + lasting)
		if !was || !is || 2*s.Distance(uint32(earlier), uint32(later)) > step {
			s.MaxStep = step
		}
	}
}

func measureSignal(s *profile.Signal, series payload.Series) {
	var moves []int32
	stills, longest := map[int32]int{}, 0
	for before, after := range series.Steps {
		if move := s.Distance(s.Get(before), s.Get(after)); move > 0 {
			moves = append(moves, move)
			continue
		}
		value := s.Value(payload.Word(after, s.Word))
		if stills[value]++; stills[value] > max(longest, len(series)/20) {
			s.Rest, longest = value, stills[value]
		}
	}
	if slices.Sort(moves); len(moves) > 0 {
		s.Step = max(s.Step, moves[(len(moves)-1)*99/100])
	}
}

// busyBits counts the bits that flip all the time, which tells how much of a message training has shown.
func busyBits(b *profile.Bus, m *profile.Message) (count int) {
	for _, part := range b.PartsOf(m) {
		count += bits.OnesCount64(part.Busy &^ part.Ruled)
	}
	return count
}
