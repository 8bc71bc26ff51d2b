package restore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/ops/rebuild"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// rebuilds reports whether a run gives every member a fresh volume, where it could
// also give each its own snapshot or old volume. Those take etcd's revision
// backwards, which stops every kubelet that runs.
func (s *planner) rebuilds(options Options) bool {
	if options.Rebuild != nil {
		return *options.Rebuild
	}
	waivers, _ := check.ParseWaivers(options.SkipChecks, check.Waivable) // the caller has had the error
	return s.RebuildsByDefault() && !slices.Contains(waivers, check.Contents)
}

// rebuildsSet is rebuilds for a set. One that was imported is built already, unless a run has used its revision.
func (s *planner) rebuildsSet(set *snapshot.Set, options Options) bool {
	if options.Rebuild == nil && set.Import != nil && s.raisesRevision(set) {
		return false
	}
	return s.rebuilds(options)
}

func (s *planner) raisesRevision(imported *snapshot.Set) bool {
	return imported.Import.Revision >= s.Journals.HighestRevision()+journal.RevisionBump
}

// readForRebuild reads a source into scratch space, and describes the set to make of it.
func (s *planner) readForRebuild(ctx context.Context, from Source, options Options) (err error) {
	opener := reader.Of(s.Cluster)
	opener.LeaveOut, opener.Identity = options.LeaveOut, reader.NewIdentityFile(options.Identity)
	s.rebuildStarted = time.Now().UTC()
	s.rebuild, err = rebuild.Prepare(ctx, s.Cluster, opener, rebuild.Options{Source: from, SkipChecks: options.SkipChecks})
	return err
}

// ErrRebuild marks the failure of a rebuild that Options.Rebuild did not ask for. The run can be tried without one.
var ErrRebuild = errors.New("the volumes cannot be rebuilt")

// offerOwnVolumes adds the other way to the error of a rebuild that the operator did not ask for.
func offerOwnVolumes(err error, options Options) error {
	if err == nil || options.Rebuild != nil || errors.Is(err, failure.ErrUsage) || errors.Is(err, failure.ErrLocked) {
		return err
	}
	return failure.Like(err, "%w: %w", ErrRebuild, err).Next("If that does not help, add --rebuild=false. Each member then gets its own data back, and you must replace every worker afterwards.")
}

// recordImport notes in j that its set is an imported one.
func (s *planner) recordImport(j *journal.Journal, set *snapshot.Set) {
	if set.Import == nil {
		return
	}
	j.Rebuilt = &journal.Rebuilt{
		Source: source.FromWords(set.Import.Source), Digest: set.Import.Digest, Revision: set.Import.Revision,
		Bumped: s.raisesRevision(set),
	}
	if s.rebuild != nil {
		j.Rebuilt.Source, j.Rebuilt.Started = s.rebuild.Source(), s.rebuildStarted
		j.Objects = runs.Lasting(s.rebuild.Resources())
	}
}

// Import uploads the set of a rebuild, and gives the plan's members their
// snapshots. Execute and Rehearse call it unless the caller has. The cluster is not touched.
func (p *Plan) Import(ctx context.Context) error {
	s, j := p.planner, p.journal
	if s.rebuild == nil || p.action != runs.Start {
		return nil
	}
	set, err := s.rebuild.Execute(ctx)
	if err != nil && ctx.Err() == nil && j.Source().IsWholeSet() {
		err = offerOwnVolumes(err, p.options)
	}
	prepared := s.rebuild
	if err = errors.Join(err, p.Close()); err != nil {
		return err
	}
	p.removeImport = func(ctx context.Context) error { return prepared.Remove(ctx, set) }
	j.Started = time.Now().UTC()
	for i, placed := range j.Placements {
		for _, one := range set.Snapshots {
			if one.Member == placed.Member && placed.Snapshot != "" {
				j.Placements[i].Snapshot = one.SnapshotID
			}
		}
	}
	return nil
}

// RemoveImport deletes the set that Import has uploaded, for a plan that is not executed.
func (p *Plan) RemoveImport(ctx context.Context) error {
	if p.removeImport == nil {
		return nil
	}
	return p.removeImport(ctx)
}

// Close deletes the copy of the data that the plan of a rebuild keeps in $TMPDIR.
// A plan that was executed needs no Close.
func (p *Plan) Close() error { return p.planner.close() }

func (s *planner) close() error {
	if s.rebuild == nil {
		return nil
	}
	prepared := s.rebuild
	s.rebuild = nil
	return prepared.Close()
}
