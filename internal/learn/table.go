package learn

// Table is labelled rows, stored one after another.
type Table struct {
	X       []float32 // Width values per row
	Y       []uint8   // each below Classes; a class may have no rows
	Weights []float32 // one per row, or nil for all ones
	Width   int
	Classes int
}

// Len returns the number of rows.
func (t *Table) Len() int { return len(t.Y) }

// Row returns row i. It aliases t.X.
func (t *Table) Row(i int) []float32 { return t.X[i*t.Width : (i+1)*t.Width] }
