package label

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/canward/canward/can"
)

// Injection is the ROAD data set's account of an attack: the frames that match
// an ID and a payload within an interval.
type Injection struct {
	class       can.Class
	from, to    int64 // since the first frame
	id          uint32
	anyID       bool
	mask, value []byte
	first       int64
	started     bool
}

type roadEntry struct {
	Path     string    `json:"path"`
	ID       string    `json:"injection_id"`
	Data     string    `json:"injection_data_str"`
	Interval []float64 `json:"injection_interval"`
}

// FindInjection returns what ROAD's metadata says of a capture, or nil if it
// says nothing. Entries are named by their key or their path, at any depth.
func FindInjection(metadata []byte, capture string) (*Injection, error) {
	if !json.Valid(metadata) {
		return nil, errors.New("not valid JSON")
	}
	const maxDepth = 4
	entry := findEntry(metadata, "", stem(capture), maxDepth)
	if entry == nil {
		return nil, nil
	}
	injection, err := entry.injection(OfFile(capture))
	if err != nil {
		return nil, fmt.Errorf("entry %s: %w", stem(capture), err)
	}
	return injection, nil
}

func stem(name string) string {
	name, _, _ = strings.Cut(path.Base(strings.ReplaceAll(name, `\`, "/")), ".")
	return name
}

func findEntry(value json.RawMessage, key, wanted string, depth int) *roadEntry {
	var entry roadEntry
	if json.Unmarshal(value, &entry) == nil && len(entry.Interval) == 2 {
		if entry.Path == "" && key == wanted || entry.Path != "" && stem(entry.Path) == wanted {
			return &entry
		}
	}
	var children map[string]json.RawMessage
	if depth == 0 || json.Unmarshal(value, &children) != nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(children)) {
		if found := findEntry(children[key], key, wanted, depth-1); found != nil {
			return found
		}
	}
	return nil
}

func (e *roadEntry) injection(class can.Class) (*Injection, error) {
	toNanoseconds := func(seconds float64) int64 { return int64(math.Round(seconds*1e6)) * 1e3 }
	in := &Injection{
		class: class, from: toNanoseconds(e.Interval[0]), to: toNanoseconds(e.Interval[1]),
		anyID: strings.Trim(e.ID, "Xx") == "",
	}
	if !in.anyID {
		id, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(e.ID), "0x"), 16, 29)
		if err != nil {
			return nil, fmt.Errorf("injection_id %q is not hex", e.ID)
		}
		in.id = uint32(id)
	}
	size := (len(e.Data) + 1) / 2
	in.mask, in.value = make([]byte, size), make([]byte, size)
	for i, c := range []byte(e.Data) {
		if c|0x20 == 'x' {
			continue
		}
		digit, err := strconv.ParseUint(string(c), 16, 4)
		if err != nil {
			return nil, fmt.Errorf("injection_data_str %q is not hex digits and X", e.Data)
		}
		shift := 4 - 4*(i%2)
		in.mask[i/2] |= 0xF << shift
		in.value[i/2] |= byte(digit) << shift
	}
	return in, nil
}

// Label marks the injected frames. It must see all of a capture's frames, in order.
func (in *Injection) Label(frames []can.Frame) {
	for i := range frames {
		frame := &frames[i]
		if !in.started {
			in.first, in.started = frame.Time, true
		}
		at := frame.Time - in.first
		if at >= in.from && at <= in.to && (in.anyID || frame.ID == in.id) && in.matches(frame.Payload()) {
			frame.Label = in.class
		}
	}
}

func (in *Injection) matches(payload []byte) bool {
	for i, mask := range in.mask {
		if mask != 0 && (i >= len(payload) || payload[i]&mask != in.value[i]) {
			return false
		}
	}
	return true
}
