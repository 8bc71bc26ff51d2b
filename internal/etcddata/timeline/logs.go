package timeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/progress"
)

// Copies is the copies of one etcd cluster's data.
type Copies struct {
	// Sets are newest first. The first is the one that was named, and nothing later is reached.
	Sets []Set
	// Backups lists copies of the database alone. It is called at most once, and may be nil.
	Backups func() []Backup
	Step    progress.Step
}

// Set is the members of one etcd cluster in a set.
type Set struct {
	Name    string
	Time    time.Time
	Members []disk.Source
	// Quorum is how many members of the cluster make a majority.
	Quorum int
	// Volumes are those that the members were on. Sets that share one are of one history.
	Volumes []string
	// Revision is the one that was recorded for the set, or zero.
	Revision int64
}

// Backup is a copy of the database that was taken at or shortly before a time.
type Backup struct {
	Name string
	Time time.Time
	Open func(context.Context) (*embedded.Etcd, error)
}

// MaxLog is the most log that one timeline is made of.
const MaxLog = 4 << 30

// maxTries is how many timelines are made in the search for a revision.
const maxTries = 4

// Since returns the timeline that ends with the first set, and reaches back to a
// time or as near to it as it can with maxLog bytes of log.
func (c Copies) Since(ctx context.Context, since time.Time, maxLog int64) (*Timeline, error) {
	return c.join(ctx, 0, Moment{At: since}, Moment{}, maxLog)
}

// Open returns a timeline that holds a moment, and the revision at it. A time
// means what the cluster held then, even if a restore has since undone that. A
// revision is one in the history of the first set.
func (c Copies) Open(ctx context.Context, m Moment) (*Timeline, Point, error) {
	if m.Revision != 0 {
		return c.openRevision(ctx, m)
	}
	target := c.firstSince(m.At)
	if target < 0 {
		return nil, Point{}, &UnreachableError{Moment: m, Earlier: c.Sets[0].ending()}
	}
	t, err := c.joinFrom(ctx, target, m)
	if err != nil {
		return nil, Point{}, err
	}
	point, err := t.Find(m)
	if err == nil && c.leftBehind(target, point, m.At) {
		err = &UnreachableError{Moment: m, Later: t.reachable(point.Revision + 1), Restored: true}
	}
	if err == nil {
		return t, point, nil
	}
	if unreachable, ok := errors.AsType[*UnreachableError](err); ok && target+1 < len(c.Sets) {
		unreachable.Earlier = c.Sets[target+1].ending()
	}
	t.Close()
	return nil, Point{}, err
}

// firstSince returns the index of the oldest set that was taken at or after a time, or -1.
func (c Copies) firstSince(at time.Time) int {
	if i := slices.IndexFunc(c.Sets, func(s Set) bool { return s.Time.Before(at) }); i >= 0 {
		return i - 1
	}
	return len(c.Sets) - 1
}

// Before returns the newest set that was taken before a time, or nil.
func (c Copies) Before(at time.Time) *Set {
	if i := c.firstSince(at) + 1; i < len(c.Sets) {
		return &c.Sets[i]
	}
	return nil
}

// joinFrom joins from a set, or from the next newer one if it is corrupt.
func (c Copies) joinFrom(ctx context.Context, target int, m Moment) (*Timeline, error) {
	for ; ; target-- {
		t, err := c.join(ctx, target, m, m, MaxLog)
		if _, corrupt := errors.AsType[*embedded.UnsoundError](err); !corrupt || target == 0 {
			return t, err
		}
		c.Step.Warn("set %s is passed over, as it is corrupt: %s", c.Sets[target].Name, err)
	}
}

// leftBehind reports whether the cluster was on other volumes than the target's
// at a time, and wrote to them. The target's history is then silent from the
// set before that time until the restore that began it.
func (c Copies) leftBehind(target int, found Point, at time.Time) bool {
	if target+1 == len(c.Sets) {
		return false
	}
	before := c.Sets[target+1]
	silentSinceSet := !found.Time.After(before.Time.Add(clock.Margin))
	return c.Sets[target].replaces(before) && silentSinceSet && at.Sub(found.Time) > MaxLoss
}

// MaxLoss is how far before a time its revision may lie in a cluster that is running.
const MaxLoss = 10 * time.Second

// replaces reports whether a set is known to be on other volumes than an earlier one.
func (s Set) replaces(earlier Set) bool {
	return len(s.Volumes) > 0 && len(earlier.Volumes) > 0 && !s.sharesVolume(earlier)
}

func (s Set) sharesVolume(other Set) bool {
	return slices.ContainsFunc(s.Volumes, func(id string) bool { return slices.Contains(other.Volumes, id) })
}

func (s Set) ending() *Reachable { return &Reachable{Moment{s.Time, s.Revision}, s.Name} }
