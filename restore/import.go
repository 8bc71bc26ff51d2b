package restore

import (
	"context"
	"errors"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Imported is a set that was built from one copy of the data.
type Imported struct {
	*snapshot.Set
	// Notes says what each etcd cluster got.
	Notes []string `json:"-"`
}

// Import is the first stage of a rebuild alone: it builds a set of the data that options name, and does not restore it.
func Import(ctx context.Context, cluster volumes.Cluster, options Options) (*Imported, error) {
	if err := options.source().Unreadable(); err != nil {
		return nil, err
	}
	s, err := plannerForRun(ctx, open.ViewOf(cluster))
	if err != nil {
		return nil, err
	}
	defer s.close()
	options.Rebuild = new(true)
	selection, _, err := s.choose(ctx, options)
	if err != nil {
		return nil, err
	}
	subject, err := s.draftNew(ctx, selection, options)
	if err != nil {
		return nil, err
	}
	plan := s.plan(runs.Start, subject.Journal, options)
	plan.dataChecks = preflight.OfData(ctx, subject)
	notes := s.rebuild.Notes()
	set, err := plan.Import(ctx)
	if err != nil {
		return nil, err
	}
	return &Imported{set, notes}, nil
}

// Import uploads the set of a rebuild for a plan that is not executed, as in a rehearsal.
// It returns nil if there is nothing to upload. The cluster is not touched.
func (p *Plan) Import(ctx context.Context) (*snapshot.Set, error) {
	s := p.planner
	if s.rebuild == nil || p.action != runs.Start {
		return nil, nil
	}
	if err := p.refuseOn(check.Failures(p.dataChecks)); err != nil {
		return nil, err
	}
	held, err := lock.Acquire(ctx, s.Store, lock.Cluster, cloud.Caller(ctx, s.Cluster.AWS), "the import of set "+p.journal.Set, waitingFor(s.Cluster))
	if err != nil {
		return nil, err
	}
	defer held.Release()
	return p.upload(ctx)
}

// upload imports the set, and gives the plan's members their snapshots. The caller holds the lock.
func (p *Plan) upload(ctx context.Context) (*snapshot.Set, error) {
	data, j := p.planner.rebuild, p.journal
	set, err := data.Execute(ctx)
	if err != nil && ctx.Err() == nil && j.Source().IsWholeSet() {
		err = offerOwnVolumes(err, p.options)
	}
	if err = errors.Join(err, p.Close()); err != nil {
		return nil, err
	}
	p.removeImport = func(ctx context.Context) error { return data.Remove(ctx, set) }
	for i, placed := range j.Placements {
		for _, one := range set.Snapshots {
			if one.Member == placed.Member && placed.Snapshot == journal.ToBeImported {
				j.Placements[i].Snapshot = one.SnapshotID
			}
		}
	}
	return set, nil
}

// RemoveImport deletes the set that Import has uploaded.
func (p *Plan) RemoveImport(ctx context.Context) error {
	if p.removeImport == nil {
		return nil
	}
	return p.removeImport(ctx)
}
