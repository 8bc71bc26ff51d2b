// Package lock lets one run at a time change a cluster. The lock is a file in
// the store, taken and renewed by conditional writes. Nobody compares clocks: a
// newcomer takes a lock that it has watched stay unchanged for one lease.
package lock

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// The locks of a cluster. A drill has its own, so that it never delays a restore.
const (
	Cluster = "lock.json"
	Drill   = "drill-lock.json"
)

// Format is the version of the lock file.
const Format = 1

const (
	// Lease is how long a lock outlives its last renewal.
	Lease = 15 * time.Second
	// renewal is the pause between renewals.
	renewal = 2 * time.Second
	// callLimit bounds each change, so that it ends within the lease it began in.
	callLimit = 8 * time.Second
)

// Record is the lock file.
type Record struct {
	Format int    `json:"format"`
	Owner  string `json:"owner"`
	// Holder and Purpose say who is doing what, for people.
	Holder  string    `json:"holder"`
	Purpose string    `json:"purpose"`
	Since   time.Time `json:"since"`
	Renewed time.Time `json:"renewed"`
	// Writes makes each body unique.
	Writes   int  `json:"writes"`
	Released bool `json:"released,omitempty"`
}

// Peek returns the lock file unless it is absent or released. Its holder may be dead.
func Peek(ctx context.Context, s *store.Store, key string) (*Record, error) {
	record, _, err := read(ctx, s, key)
	return record, err
}

func read(ctx context.Context, s *store.Store, key string) (*Record, store.Version, error) {
	record, version, err := store.Load[Record](ctx, s, key, Format)
	if errors.Is(err, store.ErrNotFound) {
		return nil, store.Absent, nil
	}
	if err != nil || record.Released {
		return nil, version, err
	}
	return record, version, nil
}

// Free returns the version of a lock that nobody holds, after at most one
// lease, or a failure.ErrLocked that names the holder. It calls waiting first
// if it has to watch.
func Free(ctx context.Context, s *store.Store, key string, waiting func(Record)) (store.Version, error) {
	first, version, err := read(ctx, s, key)
	if err != nil || first == nil {
		return version, err
	}
	waiting(*first)
	for seen := time.Now(); time.Since(seen) < Lease; {
		if err := wait.Sleep(ctx, time.Second); err != nil {
			return store.Absent, err
		}
		record, now, err := read(ctx, s, key)
		if err != nil || record == nil {
			return now, err
		}
		if now != version {
			return store.Absent, failure.Locked("%s has held the lock since %s for %s, and is still at work", record.Holder, record.Since.Format(time.RFC3339), record.Purpose).
				Next("Watch it with `lifeboat status`. If that run is stopped or killed, its lock is free within %s.", Lease)
		}
	}
	return version, nil
}

// Acquire takes the lock for holder, as Free allows, and keeps it until Release.
func Acquire(ctx context.Context, s *store.Store, key, holder, purpose string, waiting func(Record)) (*Lock, error) {
	l := &Lock{store: s, key: key, record: Record{Format: Format, Owner: rand.Text(), Holder: holder, Purpose: purpose, Since: time.Now().UTC()}}
	for {
		version, err := Free(ctx, s, key, waiting)
		if err != nil {
			return nil, err
		}
		if err = l.take(ctx, version); err == nil {
			l.keep(ctx)
			return l, nil
		} else if !errors.Is(err, store.ErrConflict) {
			l.giveBack(ctx) // a write that failed may have taken effect
			return nil, cmp.Or(context.Cause(ctx), err)
		}
	}
}

// take writes the lock over a version, and makes sure that nobody else could.
func (l *Lock) take(ctx context.Context, over store.Version) error {
	if err := l.write(ctx, over); errors.Is(err, store.ErrConflict) {
		return err
	} else if err != nil {
		return failure.Refused("cannot take the lock: %w", err).Next("A run that changes the cluster needs a store that it can write; --store names another.")
	}
	// Some S3 look-alikes ignore conditions, and would let everyone have the lock.
	switch err := l.write(ctx, store.Absent); {
	case err == nil:
		return failure.Refused("%s ignores conditional writes, so it cannot hold a lock", l.store.URL("")).Next("Pass --store with a bucket in Amazon S3, or a file:// directory.")
	case !errors.Is(err, store.ErrConflict):
		return fmt.Errorf("cannot take the lock: %w", err)
	}
	return nil
}
