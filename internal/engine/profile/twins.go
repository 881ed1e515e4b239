package profile

import (
	"slices"

	"github.com/canward/canward/can"
	"github.com/canward/canward/internal/wire/payload"
)

// LeastTwins is how many messages must carry a flag. Two flags that always agreed may well part in another mode of driving, and neither can be blamed.
const LeastTwins = 3

// Twins are flags of several messages that always agreed, such as a brake pedal's. Those of one message stand together.
type Twins []Flag

// Flag is one bit of a message that has no multiplexer.
type Flag struct {
	Key can.Key
	payload.Field
	Inverted bool
}

// In returns what the flag says in its word.
func (f *Flag) In(word uint64) bool { return (word&f.Mask() != 0) != f.Inverted }

func (b *Bus) malformedTwins(twins Twins) bool {
	return len(twins) == 0 || twins[0].Key == twins[len(twins)-1].Key || slices.ContainsFunc(twins, func(flag Flag) bool {
		m := b.Find(flag.Key)
		return m == nil || m.Key != flag.Key || !flag.Valid() || int(flag.Word) >= m.Words()
	})
}
