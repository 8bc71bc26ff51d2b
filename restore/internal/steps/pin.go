package steps

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// pin keeps retention away from the set. Retention also spares the set of an
// unfinished restore, so a pin that fails stops nothing.
func (r *Run) pin(ctx context.Context) error {
	if err := r.withOwnPin(ctx, snapshot.Pin); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		r.note("set %s is not pinned: %s", r.Journal.SourceSet(), cloud.Brief(err))
	}
	return nil
}

func (r *Run) unpin(ctx context.Context) error {
	err := r.withOwnPin(ctx, snapshot.Unpin)
	if errors.Is(err, failure.ErrRefused) || cloud.Denied(err) { // the set is gone, or never was pinned
		return nil
	}
	return err
}

// withOwnPin calls do with the run's set, unless that was pinned before the run.
func (r *Run) withOwnPin(ctx context.Context, do func(context.Context, volumes.Target, *snapshot.Set) error) error {
	if !r.Journal.Pinned {
		return nil
	}
	if r.Set != nil {
		return do(ctx, r.Cluster, r.Set)
	}
	withoutStore := volumes.Cluster{Name: r.Cluster.Name, AWS: r.Cluster.AWS} // an id needs no journal
	selection, err := snapshot.Select(ctx, withoutStore, r.Journal.SourceSet(), time.Time{})
	if err != nil {
		return err
	}
	return do(ctx, r.Cluster, selection.Set)
}
