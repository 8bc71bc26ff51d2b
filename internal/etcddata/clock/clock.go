// Package clock tells when etcd's revisions were written. etcd records no time,
// so it comes from the times that Kubernetes writes into its objects.
package clock

import (
	"math"
	"sort"
	"time"
)

// Margin is how long after the time in it a write may have been committed: one
// second because times are cut to whole seconds, and two for the way to etcd.
const Margin = 3 * time.Second

// Anchor says that a copy of the data, taken at a time, ended with a revision.
type Anchor struct {
	Revision int64
	Time     time.Time
}

// Clock maps revisions to times. It never runs backwards.
type Clock struct {
	readings []reading
	anchors  []Anchor
}

// Point is a revision, and when it was written.
type Point struct {
	Revision int64
	// Time is zero if nothing is known of it.
	Time time.Time
	// Uncertainty is how far Time may be off, either way. It is zero if only one side is known.
	Uncertainty time.Duration
}

// Point returns when a revision was written.
func (c *Clock) Point(revision int64) Point {
	earliest, latest := c.earliest(revision), c.latest(revision)
	switch {
	case latest == never:
		return Point{Revision: revision, Time: unix(earliest)}
	case earliest == 0:
		return Point{Revision: revision, Time: unix(latest)}
	}
	earliest = min(earliest, latest)
	middle := (earliest + latest + 1) / 2
	return Point{revision, unix(middle), time.Duration(latest+1-middle) * time.Second}
}

// never stands for the bound of a revision after which nothing has a time.
const never = math.MaxInt64

// earliest returns the second in or after which a revision was written, or zero.
func (c *Clock) earliest(revision int64) (second int64) {
	if n := c.countUpTo(revision); n > 0 {
		second = c.readings[n-1].second
	}
	for _, a := range c.anchors {
		if revision > a.Revision {
			second = max(second, a.Time.Unix())
		}
	}
	return second
}

// latest returns the second in or before which a revision was written, or never.
func (c *Clock) latest(revision int64) int64 {
	second := int64(never)
	if n := c.countUpTo(revision - 1); n < len(c.readings) {
		second = c.readings[n].second
	}
	for _, a := range c.anchors {
		if revision <= a.Revision {
			second = min(second, a.Time.Unix())
		}
	}
	return second
}

// Certain returns the time by which a revision had certainly been written, or zero if there is none.
func (c *Clock) Certain(revision int64) time.Time {
	if second := c.latest(revision); second != never {
		return unix(second).Add(Margin)
	}
	return time.Time{}
}

// WrittenBy returns the last revision that had certainly been written by a time, or zero.
func (c *Clock) WrittenBy(t time.Time) (revision int64) {
	second := t.Add(-Margin).Unix()
	if n := sort.Search(len(c.readings), func(i int) bool { return c.readings[i].second > second }); n > 0 {
		revision = c.readings[n-1].revision
	}
	for _, a := range c.anchors {
		if a.Time.Unix() <= second {
			revision = max(revision, a.Revision)
		}
	}
	return revision
}

// End returns the last time that WrittenBy can tell from later ones, or zero if there is none.
func (c *Clock) End() time.Time {
	if n := len(c.readings); n > 0 {
		return unix(c.readings[n-1].second).Add(Margin)
	}
	return time.Time{}
}

func (c *Clock) countUpTo(revision int64) int {
	return sort.Search(len(c.readings), func(i int) bool { return c.readings[i].revision > revision })
}

func unix(second int64) time.Time {
	if second == 0 {
		return time.Time{}
	}
	return time.Unix(second, 0).UTC()
}
