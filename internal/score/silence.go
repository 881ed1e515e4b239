package score

import (
	"fmt"
	"strings"
	"time"
)

// Silence is the time of an attack that removed frames, from the first frame scored.
type Silence struct{ From, To time.Duration }

// ParseSilence reads "A-B", in seconds.
func ParseSilence(text string) (Silence, error) {
	first, last, _ := strings.Cut(text, "-")
	from, fromErr := time.ParseDuration(first + "s")
	to, toErr := time.ParseDuration(last + "s")
	if fromErr != nil || toErr != nil || to <= from {
		return Silence{}, fmt.Errorf("silence %q: want seconds from the first frame, such as 12.5-20", text)
	}
	return Silence{from, to}, nil
}

// String is the inverse of ParseSilence.
func (s Silence) String() string { return fmt.Sprintf("%.3f-%.3f", s.From.Seconds(), s.To.Seconds()) }
