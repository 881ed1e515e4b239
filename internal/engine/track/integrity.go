package track

// armingStreak is for how many frames a counter or checksum must hold before it is relied on, if training did not prove it.
const armingStreak = 8

// Integrity is how a genuine stream's counters and checksum have held. A break changes none of it.
type Integrity struct {
	CountStreak uint8 // grows while the counters are right
	SumStreak   uint8 // frames in a row with the checksum right
	// Frames in a row with the counters wrong, with them standing, and with the checksum wrong.
	Miscounts, Standing, BadSums uint16
}

func (n *Integrity) note(f *Fit, proven bool) {
	switch f.Count {
	case CountRight, CountPlausible:
		n.CountStreak, n.Miscounts, n.Standing = min(n.CountStreak+1, 4*armingStreak), 0, 0
	case CountStuck:
		n.Miscounts, n.Standing = Increment(n.Miscounts), Increment(n.Standing)
	case CountSkipped:
		if n.Standing > 2 {
			n.Miscounts = 0 // the genuine counter is back
		}
		if n.Miscounts, n.Standing = Increment(n.Miscounts), 0; !proven && f.Flips == 0 && f.Jump == 0 {
			n.CountStreak -= min(n.CountStreak, 4) // a field that wanders under a calm payload was no counter
		}
	case CountUnknown:
		n.CountStreak, n.Miscounts, n.Standing = 0, 0, 0
	}
	switch f.Sum {
	case SumRight:
		n.SumStreak, n.BadSums = Increment(n.SumStreak), 0
	case SumWrong:
		n.BadSums = Increment(n.BadSums)
	case SumUnknown:
		n.SumStreak, n.BadSums = 0, 0
	}
}
