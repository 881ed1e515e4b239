package detect

import (
	"cmp"
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/engine/track"
)

const maxSuspects = 32

// suspects are the IDs that an alert or a notice has most of.
type suspects struct {
	Top    [maxSuspects]suspect
	Listed uint8
	Count  int32 // of all, listed or not
	Least  int64 // no listed one has fewer frames
}

type suspect struct {
	Key    can.Key
	Frames int64
}

// census counts the frames of every ID, for when there are too many to list.
// Each 11-bit ID has a place of its own; 29-bit IDs share theirs, so their number is a lower bound.
type census [3 * (can.MaxStandardID + 1)]uint16

func (c *census) add(key can.Key) int64 {
	const standard = can.MaxStandardID + 1
	place := &c[key.ID()%standard]
	if key.Extended() {
		place = &c[standard+track.Scatter(key.ID())%(2*standard)]
	}
	*place = track.Increment(*place)
	return int64(*place)
}

// add counts a frame against an ID, and returns its count. all may be nil.
func (s *suspects) add(key can.Key, all *census) int64 {
	count := int64(1)
	if all != nil {
		// An ID may be listed already, for a finding that flagged no frame.
		if count = all.add(key); count == 1 && !slices.ContainsFunc(s.Top[:s.Listed], func(listed suspect) bool { return listed.Key == key }) {
			s.Count++
		}
		if s.Listed == maxSuspects && count < min(s.Least, 1<<16-1) {
			return count
		}
	}
	least := &s.Top[0]
	for i := range s.Top[:s.Listed] {
		if listed := &s.Top[i]; listed.Key == key {
			listed.Frames++
			return listed.Frames
		} else if listed.Frames < least.Frames {
			least = listed
		}
	}
	if s.Listed < maxSuspects {
		s.Top[s.Listed] = suspect{key, 1}
		s.Listed++
		s.Count = max(s.Count, int32(s.Listed))
		return 1
	}
	if s.Least = least.Frames; count > least.Frames {
		*least = suspect{key, count}
	}
	return count
}

// keys returns the listed IDs, the most affected first.
func (s *suspects) keys() (keys []can.Key) {
	listed := slices.Clone(s.Top[:s.Listed])
	slices.SortStableFunc(listed, func(a, b suspect) int { return cmp.Compare(b.Frames, a.Frames) })
	for _, suspect := range listed {
		keys = append(keys, suspect.Key)
	}
	return keys
}
