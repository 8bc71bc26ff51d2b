package snapshot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// pruneBatch is how many sets are looked at again, and then deleted, together.
const pruneBatch = 8

// PrunePlan is the outcome of PreparePrune.
type PrunePlan struct {
	cluster   *open.View
	decisions []Decision
	readings  []reading
}

// Decisions returns the fate of every set, newest first.
func (p *PrunePlan) Decisions() []Decision { return slices.Clone(p.decisions) }

// Execute records the verdicts on the sets that were read for the plan. It then
// deletes the sets that the plan does not keep, oldest first, with their
// manifests, and returns the ids of those that are gone. A set that has been
// pinned or has gained a snapshot since the plan was made is spared.
//
// A set that cannot be deleted does not hold up the others. What is left of one
// that was deleted in part is partial, and a later prune removes it.
func (p *PrunePlan) Execute(ctx context.Context) (removed []string, err error) {
	for _, r := range p.readings {
		// A set that an overlapping run has deleted needs no verdict.
		if err := Record(ctx, p.cluster, r.set, r.proof); err != nil && !cloud.NotFound(err) {
			return []string{}, failure.New("nothing is pruned: %w", err).Next("Run the command again.")
		}
	}
	var doomed []*Set
	for _, d := range slices.Backward(p.decisions) {
		if !d.Keep {
			doomed = append(doomed, d.Set)
		}
	}
	if removed = []string{}; len(doomed) == 0 {
		return removed, nil
	}
	run := &pruning{cluster: p.cluster, step: progress.Of(p.cluster, "prune"), client: cloud.EC2(p.cluster.AWS)}
	run.listManifests(ctx)
	for batch := range slices.Chunk(doomed, pruneBatch) {
		gone, batchErr := run.removeAll(ctx, batch)
		removed = append(removed, gone...)
		run.step.Count(len(removed), len(doomed), "sets deleted in %s", p.cluster.AWS.Region)
		if err == nil {
			err = batchErr
		}
		// A whole batch that fails for one of these reasons speaks for the rest.
		if len(gone) == 0 && batchErr != nil && (ctx.Err() != nil || cloud.Denied(batchErr) || cloud.Unauthenticated(batchErr) || !cloud.Rejected(batchErr)) {
			break
		}
	}
	if err != nil {
		return removed, failure.New("%d of %d sets were deleted: %w", len(removed), len(doomed), err).
			Next("No set that is kept was touched. Run the command again to delete the rest.")
	}
	return removed, nil
}

// pruning is one run of Execute.
type pruning struct {
	cluster   *open.View
	step      progress.Step
	client    *ec2.Client
	manifests map[string]bool
	// storeDown stops the use of a store that has failed once, so that each set does not wait for it.
	storeDown atomic.Bool
}

func (p *pruning) removeAll(ctx context.Context, planned []*Set) (gone []string, err error) {
	setIDs := lists.Map(planned, func(s *Set) string { return s.ID })
	current, err := findSets(ctx, p.cluster.Cluster, setIDs...)
	if err != nil {
		return nil, err
	}
	err = wait.Each(planned, func(i int, s *Set) error {
		if j := slices.IndexFunc(current, func(now *Set) bool { return now.ID == s.ID }); j >= 0 {
			if why := reasonToKeep(s, current[j]); why != "" {
				p.step.Warn("set %s is kept after all: %s", s.ID, why)
				setIDs[i] = ""
				return nil
			}
		}
		err := p.remove(ctx, s)
		if err != nil {
			setIDs[i] = ""
		}
		return err
	})
	return slices.DeleteFunc(setIDs, func(id string) bool { return id == "" }), err
}

// reasonToKeep says why a set is no longer the one that the plan judged, or "".
func reasonToKeep(planned, now *Set) string {
	known := ids(planned.all())
	switch {
	case now.Pinned:
		return "it has been pinned"
	case now.problem != nil:
		return now.Problem
	case slices.ContainsFunc(now.all(), func(one Snapshot) bool { return !slices.Contains(known, one.SnapshotID) }):
		return "it has gained a snapshot"
	}
	return ""
}

// remove deletes spares first, so that none takes the place of a deleted
// snapshot, and stops at the first failure, so that as much as possible is left.
func (p *pruning) remove(ctx context.Context, s *Set) error {
	own := slices.DeleteFunc(s.all(), func(one Snapshot) bool { return !one.own })
	for i, one := range own {
		// After the last snapshot, nothing would lead a later prune to the manifest.
		if i == len(own)-1 && p.manifests[s.ID] {
			p.useStore(ctx, func(ctx context.Context, in *store.Store) error { return manifest.Release(ctx, in, s.ID, s.Region) })
		}
		if err := cloud.DeleteSnapshot(ctx, p.client, one.SnapshotID); err != nil {
			return fmt.Errorf("cannot delete snapshot %s of set %s: %w", one.SnapshotID, s.ID, err)
		}
	}
	return nil
}

func (p *pruning) listManifests(ctx context.Context) {
	p.useStore(ctx, func(ctx context.Context, in *store.Store) (err error) {
		p.manifests, err = manifest.Sets(ctx, in)
		return err
	})
}

func (p *pruning) useStore(ctx context.Context, use func(context.Context, *store.Store) error) {
	if !p.cluster.HasStore() || p.storeDown.Load() {
		return
	}
	switch err := withStore(ctx, p.cluster.Cluster, use); {
	case err == nil, ctx.Err() != nil:
	case errors.Is(err, failure.ErrRefused) && !errors.Is(err, store.ErrNoStore): // this one file is damaged, or newer
		p.step.Warn("a manifest is left in the store: %s", cloud.Brief(err))
	case !p.storeDown.Swap(true):
		p.step.Warn("the manifests of deleted sets are left in the store: %s", cloud.Brief(err))
	}
}
