package clock

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

const (
	// votes is how many writes with a time an Estimate takes the median of.
	votes = 9
	// maxLooks is how many writes an Estimate looks at for them.
	maxLooks = 1000
)

// Estimate tells roughly when a run of writes was made, without replaying them.
type Estimate struct {
	seconds []int64
	looks   int
}

// Add takes in a write, and reports whether more are wanted.
func (e *Estimate) Add(key string, value []byte) bool {
	if len(e.seconds) == votes || e.looks == maxLooks {
		return false
	}
	e.looks++
	if s := StampsOf(key, value); max(s.Changed, s.Renewed) > 0 {
		e.seconds = append(e.seconds, max(s.Changed, s.Renewed))
	}
	return true
}

// AddEntry is Add for the writes of a log entry.
func (e *Estimate) AddEntry(entry wal.Entry) bool {
	for _, put := range entry.Puts() {
		if !e.Add(string(put.GetKey()), put.GetValue()) {
			return false
		}
	}
	return true
}

// Time returns the estimate, or zero if no write held a time.
func (e *Estimate) Time() time.Time {
	if len(e.seconds) == 0 {
		return time.Time{}
	}
	slices.Sort(e.seconds)
	return unix(e.seconds[len(e.seconds)/2])
}
