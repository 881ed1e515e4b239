package sendable

import "github.com/canward/canward/can"

// Kind groups attacks by what they do, which decides what can be expected of a detector.
type Kind string

// The kinds.
const (
	// Flood takes a fifth of the bus's time or more.
	Flood Kind = "flood"
	// Injection is sustained: ten frames a second or more, for two seconds or more. If it
	// is a spoof, it also forges something, and keeps up with the genuine sender for ten turns.
	Injection Kind = "injection"
	// NewID is as sustained, but on one ID that the vehicle was never heard to send.
	NewID Kind = "new-id"
	// Masquerade takes the place of the genuine frames.
	Masquerade Kind = "masquerade"
	// Light is any other: brief, sparse, or with next to no effect.
	Light Kind = "light"
)

// Kinds lists the kinds in the order of a report.
var Kinds = []Kind{Flood, Injection, NewID, Masquerade, Light}

// Report is how a model fared. Every figure in it is of that model's detector on whole traffic.
type Report struct {
	Scenario string    `json:"scenario"` // white, gray or black
	Budget   int       `json:"budget"`
	Injected bool      `json:"injected"` // the capture had no labelled attacks
	Steps    []Step    `json:"steps"`    // by kind, then by budget
	Episodes []Episode `json:"episodes"` // at the full budget
}

// Step is what the attacks of one kind achieve within a budget.
type Step struct {
	Kind     Kind `json:"kind"`
	Budget   int  `json:"budget"` // plans tried for each episode; 0 is the attacks as they were
	Episodes int  `json:"episodes"`
	Unseen   int  `json:"unseen"` // episodes with none of their frames flagged
	Silent   int  `json:"silent"` // those during which no genuine frame was flagged either
	Frames   int  `json:"frames"`
	Passed   int  `json:"passed"`
}

// PassedShare returns the share of attack frames that were taken for normal.
func (s Step) PassedShare() float64 { return float64(s.Passed) / float64(max(s.Frames, 1)) }

// Episode is the evasive version of one attack.
type Episode struct {
	Start  float64   `json:"start"` // seconds on the capture's clock
	End    float64   `json:"end"`
	Class  can.Class `json:"class"`
	Kind   Kind      `json:"kind"`
	Target string    `json:"target"` // the IDs, each with the signal that is forged in it
	Tactic string    `json:"tactic"` // in words
	Frames int       `json:"frames"`
	Passed int       `json:"passed"`
	Unseen bool      `json:"unseen"`
	Silent bool      `json:"silent"`
	// Rate is the highest, in frames a second, at which no frame at all was flagged. A masquerade has none.
	Rate *float64 `json:"unnoticed_rate,omitempty"`
	// Error is the largest at which none was, if the attack forges a number.
	Error *SignalError `json:"unnoticed_error,omitempty"`
}

// SignalError is how far a forged number was from the genuine one, at the most.
type SignalError struct {
	Steps  float64 `json:"steps"`  // of its lowest bit
	Share  float64 `json:"share"`  // of the range that training showed
	Linked bool    `json:"linked"` // the model knows a signal in another message that moves with it
	Proven bool    `json:"proven"` // and takes that for a law, which a drift must keep too
}

// Add counts an episode.
func (s *Step) Add(e *Episode) {
	s.Episodes, s.Frames, s.Passed = s.Episodes+1, s.Frames+e.Frames, s.Passed+e.Passed
	if e.Unseen {
		s.Unseen++
	}
	if e.Silent {
		s.Silent++
	}
}

// Result says in a word how the attack fared.
func (e *Episode) Result() string {
	switch {
	case e.Silent:
		return "silent"
	case e.Unseen:
		return "unseen"
	}
	return "caught"
}
