package restore

import (
	"context"
	"errors"
	"io/fs"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/restore/internal/steps"
)

// Rehearse makes the volumes of a planned restore, under tags that no master
// looks for, and deletes them again. That tests the keys, the quota and the
// zones without touching the cluster. It deletes them even after ctx ends, with
// any that a killed rehearsal left, and goes ahead despite a failed preflight.
func (p *Plan) Rehearse(ctx context.Context) error {
	s := p.planner
	if p.action != runs.Start || p.journal.Kind != journal.Restore {
		return failure.Refused("only a restore that has not begun can be rehearsed, and this plan would %s %s", p.action, p.journal.ID).Next("See `lifeboat status`.")
	}
	if err := p.journal.Selector.Unreadable(); err != nil {
		return err
	}
	if _, err := p.Import(ctx); err != nil {
		return err
	}
	j := &journal.Journal{ID: journal.NewID(journal.Drill), Kind: journal.Drill, Cluster: s.Cluster.Name, Options: p.journal.Options}
	for _, placed := range p.journal.Placements {
		if !placed.Existing {
			j.Placements = append(j.Placements, placed)
		}
	}
	// The lock outlives ctx, so that the cleaning up after Ctrl-C is done under it.
	cleanUp, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer end(nil)
	abort := context.AfterFunc(ctx, func() { end(context.Cause(ctx)) })
	held, err := lock.Acquire(cleanUp, s.Store, lock.Drill, cloud.Caller(ctx, s.Cluster.AWS), j.ID, waitingFor(s.Cluster))
	abort()
	switch {
	case err == nil:
		defer held.Release()
		cleanUp = held.Context()
	case cloud.Denied(err) || errors.Is(err, fs.ErrPermission): // at worst, two rehearsals delete each other's volumes
		progress.Of(s.Cluster, "lock").Warn("rehearsing without the lock, which a restore could not do: %s", cloud.Brief(err))
	default:
		return err
	}
	work, interrupt := context.WithCancelCause(cleanUp)
	defer interrupt(nil)
	defer context.AfterFunc(ctx, func() { interrupt(context.Cause(ctx)) })()
	return (&steps.Run{Cluster: s.Cluster.Cluster, Store: s.Store, Journal: j}).Rehearse(cleanUp, work)
}
