// Package timeline goes back to an earlier state of an etcd cluster. It joins
// an earlier copy of the database, the base, with the logs in later sets, and
// lets etcd replay them without compacting. The result holds every revision
// from the base's last compaction to the end of the log.
package timeline

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
)

// Point is a revision, and when it was written.
type Point = clock.Point

// Timeline is an unbroken run of revisions. The caller must Close it.
type Timeline struct {
	*embedded.Etcd
	// Name is that of the set or the file that it ends with, and Base that of the database that it starts from.
	Name, Base string
	// Limited says that the logs reach further back than the limit allowed.
	Limited bool

	clock       *clock.Clock
	first, last int64
	// end is when the last revision was still the newest, if that is known.
	end time.Time
	// unreplayed counts the entries of the log that come after the last revision.
	unreplayed int64
	// oldest is the index, in its Copies, of the oldest set whose whole log is part of this history.
	oldest int
}

// Of returns a database's own history, back to its last compaction. The time at
// which the copy was taken may be zero. The timeline takes over the database.
func Of(ctx context.Context, etcd *embedded.Etcd, name string, taken time.Time) (*Timeline, error) {
	t := &Timeline{Etcd: etcd, Name: name, Base: name, end: taken}
	if err := t.setClock(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Timeline) setClock(ctx context.Context, anchors ...clock.Anchor) error {
	t.first, t.last = t.Revisions()
	var readings clock.Readings
	seed := maphash.MakeSeed()
	type times struct{ changed, renewed int64 }
	known := map[uint64]times{} // by the hash of the key
	err := t.Versions(ctx, t.first, func(v embedded.Version) error {
		key := maphash.String(seed, v.Key)
		last, seen := known[key]
		now := clock.StampsOf(v.Key, v.Value)
		if v.Deleted || now == (clock.Stamps{}) {
			delete(known, key)
			return nil
		}
		known[key] = times{now.Changed, now.Renewed}
		if v.Created {
			readings.Created(v.Revision, now)
			return nil
		}
		if !seen && readings.Has(now) {
			return nil // Looking up the previous value is not worth what it would add.
		}
		was := clock.Stamps{Changed: last.changed, Renewed: last.renewed}
		if !seen {
			previous, _, err := t.At(v.Revision-1).Get(ctx, v.Key)
			if err != nil {
				return err
			}
			was = clock.StampsOf(v.Key, previous)
		}
		readings.Updated(v.Revision, was, now)
		return nil
	})
	t.clock = readings.Fit(append(anchors, clock.Anchor{Revision: t.last, Time: t.end})...)
	return err
}

// First returns the oldest revision that can be read.
func (t *Timeline) First() Point { return t.clock.Point(t.first) }

// Last returns the newest revision that can be read.
func (t *Timeline) Last() Point { return t.clock.Point(t.last) }

// Reached returns a revision that the log does not go beyond.
func (t *Timeline) Reached() int64 { return t.last + t.unreplayed }

// Point returns when a revision was written.
func (t *Timeline) Point(revision int64) Point { return t.clock.Point(revision) }

// Start returns the earliest time that Find accepts, or zero if it accepts none.
func (t *Timeline) Start() time.Time { return t.clock.Certain(t.first) }

// End returns the latest time that Find accepts, or zero if it accepts none.
func (t *Timeline) End() time.Time {
	if t.end.IsZero() {
		return t.clock.End()
	}
	return t.end
}
