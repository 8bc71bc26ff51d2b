package clock

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// maxBackupLag is how much older than its recorded time a copy's data may be.
// etcd-manager names a backup when it has finished writing it.
const maxBackupLag = int64(10 * time.Minute / time.Second)

// reading says that a revision was written in a second.
type reading struct{ revision, second int64 }

// Readings gathers what the writes say about the time, oldest first.
type Readings struct {
	// server are by an API server's clock, and client by anyone's.
	server, client []reading
}

// Created takes in a write that created an object.
func (r *Readings) Created(revision int64, now Stamps) {
	// Its managed fields may be copied from an older object.
	now.Changed = cmp.Or(now.Created, now.Changed)
	r.Updated(revision, Stamps{}, now)
}

// Updated takes in a write that replaced an object. Only a time that it moved forward says when it was made.
func (r *Readings) Updated(revision int64, was, now Stamps) {
	switch {
	case now.Changed > was.Changed:
		r.server = add(r.server, reading{revision, now.Changed})
	case now.Renewed > was.Renewed:
		r.client = add(r.client, reading{revision, now.Renewed})
	}
}

// Has reports whether the last reading is of the same second as an object's newest time.
func (r *Readings) Has(s Stamps) bool {
	n := len(r.server)
	return n > 0 && r.server[n-1].second == max(s.Changed, s.Renewed)
}

// add keeps the first and the last of a run of equal times, so that a burst does not outvote the writes around it.
func add(readings []reading, next reading) []reading {
	if n := len(readings); n >= 2 && readings[n-1].second == next.second && readings[n-2].second == next.second {
		readings = readings[:n-1]
	}
	return append(readings, next)
}

// Fit returns the clock that most readings agree with, and that the anchors allow.
// A client's reading counts only where it fits between those of the API servers.
func (r *Readings) Fit(anchors ...Anchor) *Clock {
	c := &Clock{anchors: slices.DeleteFunc(slices.Clone(anchors), func(a Anchor) bool { return a.Time.IsZero() })}
	c.readings = longestRun(slices.DeleteFunc(r.server, c.contradicts))
	client := longestRun(slices.DeleteFunc(r.client, c.contradicts))
	c.readings = append(c.readings, client...)
	slices.SortFunc(c.readings, func(a, b reading) int {
		return cmp.Or(cmp.Compare(a.revision, b.revision), cmp.Compare(a.second, b.second))
	})
	return c
}

func (c *Clock) contradicts(r reading) bool {
	for _, a := range c.anchors {
		if r.revision <= a.Revision && r.second > a.Time.Add(Margin).Unix() {
			return true
		}
		if r.revision > a.Revision && r.second < a.Time.Unix()-maxBackupLag {
			return true
		}
	}
	next := c.countUpTo(r.revision)
	return next > 0 && c.readings[next-1].second > r.second || next < len(c.readings) && c.readings[next].second < r.second
}

// longestRun returns the most readings whose times never go back.
func longestRun(readings []reading) []reading {
	var ends []int // for each length, the run of that length that ends earliest
	previous := make([]int, len(readings))
	for i, r := range readings {
		length := sort.Search(len(ends), func(n int) bool { return readings[ends[n]].second > r.second })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	run := make([]reading, len(ends))
	for n := len(ends) - 1; n >= 0; n-- {
		if n < len(ends)-1 {
			ends[n] = previous[ends[n+1]]
		}
		run[n] = readings[ends[n]]
	}
	return run
}
