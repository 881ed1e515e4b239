// Package live runs a detector on traffic as it happens, and forwards it as a gateway.
package live

import "time"

// tick is the longest wait for a frame, and so how soon silence and signals are noticed.
const tick = 100 * time.Millisecond
