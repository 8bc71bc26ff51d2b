package clock

import (
	"iter"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

const (
	// votes is how many writes with a time an Estimate takes the median of.
	votes = 9
	// maxLooks is how many writes an Estimate looks at for them.
	maxLooks = 1000
	// idleStart is how long a new etcd cluster may wait for Kubernetes's first write.
	idleStart = 15 * time.Minute
)

// Estimate tells roughly when a run of writes was made, without replaying them.
type Estimate struct {
	seconds []int64
	looks   int
}

// Add takes in a write, and reports whether more are wanted.
func (e *Estimate) Add(key, value []byte) bool {
	if len(e.seconds) == votes || e.looks == maxLooks {
		return false
	}
	e.looks++
	if s := StampsOf(string(key), value); max(s.Changed, s.Renewed) > 0 {
		e.seconds = append(e.seconds, max(s.Changed, s.Renewed))
	}
	return true
}

// TimeOf returns about when the first of some entries were written, or zero.
func TimeOf(entries iter.Seq2[wal.Entry, error]) time.Time {
	var e Estimate
	for entry, err := range entries {
		if err != nil {
			break // It is reported when the entry is replayed.
		}
		for _, put := range entry.Puts() {
			if !e.Add(put.GetKey(), put.GetValue()) {
				return e.Time()
			}
		}
	}
	return e.Time()
}

// StartOf returns the time since which a log holds every write, or zero if it cannot be told.
func StartOf(log *wal.Log) time.Time {
	first := TimeOf(log.After(0))
	if log.First() == 1 && !first.IsZero() {
		return first.Add(-idleStart)
	}
	return first
}

// Time returns the estimate, or zero if no write held a time.
func (e *Estimate) Time() time.Time {
	if len(e.seconds) == 0 {
		return time.Time{}
	}
	slices.Sort(e.seconds)
	return unix(e.seconds[len(e.seconds)/2])
}
