package cloud

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/wait"
)

// NewSnapshotLag is how long AWS is given to learn, in all its parts, of a snapshot that it has made. The EBS team advises two minutes.
const NewSnapshotLag = 3 * time.Minute

// denialLag is how long a denial is taken for a sign of that lag. A missing permission is more likely.
const denialLag = 20 * time.Second

type newSnapshotsKey struct{}

// WithNewSnapshots returns a context whose calls are repeated while AWS denies knowing one of these snapshots, which exist.
func WithNewSnapshots(ctx context.Context, ids ...string) context.Context {
	return context.WithValue(ctx, newSnapshotsKey{}, ids)
}

// Unseen reports whether AWS may have failed a call because it does not see a new snapshot
// yet, or still sees it as pending. A policy that goes by tags denies a call on one that it does not see.
func Unseen(err error) bool { return NotFound(err) || Denied(err) || Code(err) == "IncorrectState" }

// awaitNew repeats a call that failed on a snapshot which ctx knows to be new.
func (c *call) awaitNew(ctx context.Context) {
	ids, _ := ctx.Value(newSnapshotsKey{}).([]string)
	isNew := func(r resource) bool { return slices.Contains(ids, r.id) }
	if !Unseen(c.err) || !slices.ContainsFunc(resourcesOf(c.in.Parameters), isNew) {
		return
	}
	began := time.Now()
	_ = wait.Poll(ctx, NewSnapshotLag, 3*time.Second, func() (bool, error) { // When the time is up, the last answer stands.
		c.send(ctx)
		return !Unseen(c.err) || Denied(c.err) && time.Since(began) > denialLag, nil
	})
}
