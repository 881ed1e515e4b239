// Package twin looks for a masquerade on a flag that several messages carry: one says one thing, and all the others another.
package twin

import (
	"fmt"
	"slices"
	"time"

	"github.com/canward/canward/internal/engine/evidence"
	"github.com/canward/canward/internal/engine/profile"
	"github.com/canward/canward/internal/engine/track"
	"github.com/canward/canward/internal/wire/payload"
)

// Kind is the evidence of flags that always agreed.
var Kind = evidence.Kind{Name: "twin flags", New: func(bus *evidence.Bus) evidence.Analyzer {
	a := &analyzer{Bus: bus, votes: make([]vote, len(bus.Profile.Twins)), parted: make([]bool, len(bus.Profile.Twins))}
	for _, twins := range bus.Profile.Twins {
		var messages []int32
		for _, flag := range twins {
			messages = append(messages, int32(slices.IndexFunc(bus.Profile.Messages, func(m profile.Message) bool { return m.Key == flag.Key })))
		}
		a.messages = append(a.messages, messages)
	}
	return a
}}

// One ECU may debounce a switch for longer than the others, but not for this long.
const lastingDissent = time.Second

// vote is how some twins stand.
type vote struct {
	Agreed    bool          // all have since the last break. If not, this is another mode of driving
	Dissenter int32         // one more than the index of the flag that stands against the rest
	Since     time.Duration // on the Busy clock
}

type analyzer struct {
	*evidence.Bus
	messages [][]int32 // by twins, by flag
	votes    []vote
	parted   []bool // while learning
}

func (a *analyzer) State() []any { return []any{a.votes} }

func (a *analyzer) Resume() {
	for i := range a.votes {
		a.votes[i].Agreed = a.votes[i].Agreed && a.Paused < track.Aftermath
	}
}

func (a *analyzer) Tick() {
	for i := range a.votes {
		v := &a.votes[i]
		dissenter, unanimous := a.count(i)
		if v.Agreed = v.Agreed || unanimous; !v.Agreed || !a.Moving && v.Dissenter == 0 || a.Flooded() || a.Recovering() {
			dissenter = 0
		}
		if dissenter != v.Dissenter {
			v.Dissenter, v.Since = dissenter, a.Busy
		}
		if dissenter != 0 {
			a.parted[i] = a.parted[i] || a.Learning && a.Busy-v.Since > lastingDissent/2
			a.Attend(a.messages[i][dissenter-1], true)
		}
	}
}

// count returns one more than the index of a flag whose message alone says what it does, or zero.
func (a *analyzer) count(twins int) (dissenter int32, unanimous bool) {
	var sides [2]struct{ messages, lastMessage, flag int32 }
	for i, message := range a.messages[twins] {
		flag, m, stream := &a.Profile.Twins[twins][i], &a.Profile.Messages[message], &a.Streams[message]
		if stream.Epoch != a.Epoch || a.Now-stream.Trusted > 3*m.Period+evidence.TickEvery || a.Contested(stream) {
			continue
		}
		side := &sides[int(track.Truth(flag.In(a.Words[m.Parts.From+int32(flag.Word)].Last())))]
		if side.lastMessage != message+1 {
			side.messages, side.lastMessage, side.flag = side.messages+1, message+1, int32(i)+1
		}
	}
	few, many := &sides[0], &sides[1]
	if few.messages > many.messages {
		few, many = many, few
	}
	if few.messages == 1 && many.messages >= profile.LeastTwins-1 {
		return few.flag, false
	}
	return 0, few.messages == 0 && many.messages >= profile.LeastTwins
}

func (a *analyzer) Observe(step *track.Step) {
	attend := false
	for i := range a.votes {
		v := &a.votes[i]
		if v.Dissenter < 1 || int(v.Dissenter) > len(a.messages[i]) || a.messages[i][v.Dissenter-1] != step.Index {
			continue
		}
		attend = true
		if dissenter, _ := a.count(i); dissenter == v.Dissenter && step.Role&track.Genuine != 0 && a.Busy-v.Since >= lastingDissent {
			a.Convict(a.ClassOfForgery(step), evidence.Finding{Item: int32(i), Detail: uint64(dissenter - 1), Since: a.Busy - v.Since})
		}
	}
	a.Attend(step.Index, attend)
}

// Conclude drops the twins that parted.
func (a *analyzer) Conclude() {
	var kept []profile.Twins
	for i, twins := range a.Profile.Twins {
		if !a.parted[i] {
			kept = append(kept, twins)
		}
	}
	a.Profile.Twins = kept
}

func (a *analyzer) Explain(x *evidence.Exhibit) evidence.Fact {
	if uint(x.Item) >= uint(len(a.Profile.Twins)) || x.Detail >= uint64(len(a.Profile.Twins[x.Item])) {
		return evidence.Fact{}
	}
	twins := a.Profile.Twins[x.Item]
	flag, other := twins[x.Detail], twins[slices.IndexFunc(twins, func(f profile.Flag) bool { return f.Key != twins[x.Detail].Key })]
	name, _ := x.Names.Field(&x.Frame, flag.Field)
	value := float64(flag.Field.In(payload.Word(&x.Frame.Data, flag.Word)))
	return evidence.Fact{
		Text:     fmt.Sprintf("has %s at %.0f against the flags that always agreed with it, such as %v of %s", name, value, other.Field, x.Names.ID(other.Key)),
		Quantity: evidence.FieldValue, Field: flag.Field, Value: value, Expected: 1 - value, Low: 1 - value, High: 1 - value,
	}
}
