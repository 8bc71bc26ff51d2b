package restore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/rebuild"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// rebuilds reports whether a run gives every member a fresh volume, where it could
// also give each its own snapshot or old volume. Those take etcd's revision
// backwards, which stops every kubelet that runs.
func (s *planner) rebuilds(options Options) bool {
	if options.Rebuild != nil {
		return *options.Rebuild
	}
	waivers, _ := check.ParseWaivers(options.SkipChecks, check.In(check.OfPreflight)) // the caller has had the error
	return s.RebuildsByDefault() && !slices.Contains(waivers, check.Contents)
}

// rebuildsSet is rebuilds for a set. One that was imported is built already, unless a run has used its revision.
func (s *planner) rebuildsSet(set *snapshot.Set, options Options) bool {
	if options.Rebuild == nil && set.Import != nil && s.raisesRevision(*set.Import) {
		return false
	}
	return s.rebuilds(options)
}

func (s *planner) raisesRevision(imported snapshot.Import) bool {
	return imported.Revision >= s.Journals.HighestRevision()+journal.RevisionBump
}

// readForRebuild reads a source into scratch space.
func (s *planner) readForRebuild(ctx context.Context, from Source, options Options) (err error) {
	opener := reader.Of(s.Cluster)
	opener.LeaveOut, opener.Identity = options.LeaveOut, reader.NewIdentityFile(options.Identity)
	s.rebuildStarted = time.Now().UTC()
	probe, err := s.probe(ctx, options)
	if err != nil {
		return err
	}
	defer probe.Close()
	api, _ := probe.API() // Without it, the workers' Nodes come from a set.
	s.rebuild, err = rebuild.Read(ctx, s.State, opener, api, from)
	return err
}

// ErrRebuild marks the failure of a rebuild that Options.Rebuild did not ask for. The run can be tried without one.
var ErrRebuild = errors.New("the volumes cannot be rebuilt")

// offerOwnVolumes adds the other way to the error of a rebuild that the operator did not ask for.
func offerOwnVolumes(err error, options Options) error {
	if err == nil || options.Rebuild != nil || errors.Is(err, failure.ErrUsage) || errors.Is(err, failure.ErrLocked) {
		return err
	}
	return failure.Like(err, "%w: %w", ErrRebuild, err).Or("If that does not help, add --rebuild=false. Each member then gets its own data back, and you must replace every worker afterwards.")
}

// draftRebuild fills in j for the data that s has read. from is the set that it came from, or nil.
func (s *planner) draftRebuild(ctx context.Context, j *journal.Journal, from *placement.Source, options Options) error {
	leaveOut, err := options.leftOut(s.Inventory.Roster)
	if err != nil {
		return err
	}
	s.Rebuild(j, s.records(from), leaveOut, options.MastersPerGroup)
	s.planImport(ctx, j, from)
	j.Pinned = from != nil && from.Set.Import == nil && !from.Set.Pinned
	return nil
}

func (s *planner) records(from *placement.Source) placement.Records {
	records := placement.Records{Sets: s.rebuild.Sets()}
	if from != nil {
		records.Manifest = from.Manifest
	}
	return records
}

// planImport describes the set to import for j's placements, and notes it in j.
func (s *planner) planImport(ctx context.Context, j *journal.Journal, from *placement.Source) {
	data := s.rebuild
	data.Plan(ctx, func(member volumes.Member) journal.Placement { return s.Model(j, member, s.records(from)) })
	j.Set, j.SetTime, j.SystemUID = data.Stamp.Set, data.Stamp.Time, data.SystemUID()
	j.Objects = runs.Lasting(data.Resources())
	j.Rebuilt = s.rebuilt(data.Origin)
	j.Rebuilt.Source, j.Rebuilt.Started = data.Source(), s.rebuildStarted
}

func (s *planner) rebuilt(origin snapshot.Import) *journal.Rebuilt {
	return &journal.Rebuilt{Source: source.FromWords(origin.Source), Digest: origin.Digest, Revision: origin.Revision, Bumped: s.raisesRevision(origin)}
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
