package restore

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Importer builds the set of a rebuild. Doing so takes an embedded etcd, which this package does without.
type Importer interface {
	// Plan describes the set, with notes for the operator, and changes nothing.
	// It is not called for a run that is resumed in its downtime.
	Plan(ctx context.Context) (set *snapshot.Set, notes []string, err error)
	// Upload makes that set. It is called before a new run changes anything else.
	Upload(ctx context.Context) (*snapshot.Set, error)
}

// choose returns the set that options stand for, and the name under which earlier runs would know it.
func (s *planner) choose(ctx context.Context, options Options) (selection *snapshot.Selection, name string, err error) {
	if options.Import == nil {
		if selection, err = snapshot.Select(ctx, s.Cluster, options.Set, options.Before); err != nil {
			return nil, "", err
		}
		return selection, selection.Set.ID, nil
	}
	s.importStarted = time.Now().UTC()
	set, notes, err := options.Import.Plan(ctx)
	if err != nil {
		return nil, "", err
	}
	// Each import makes another set, so it is the data that tells a repeated command.
	name = set.Import.Source + " --rebuild"
	if run := s.History.Current(); run != nil && run.Rebuilt != nil && run.Rebuilt.Digest == set.Import.Digest {
		name = run.Set
	}
	return &snapshot.Selection{Set: set, Skipped: notes}, name, nil
}

// recordImport notes in j what is special about an imported set. It needs no pin: prune goes by the journal.
func (s *planner) recordImport(j *journal.Journal, set *snapshot.Set) {
	if set.Import == nil {
		return
	}
	j.Pinned = false
	j.Rebuilt = &journal.Rebuilt{
		Source: set.Import.Source, Digest: set.Import.Digest, Revision: set.Import.Revision, Started: s.importStarted,
		Bumped: set.Import.Revision >= s.History.HighestRevision()+journal.RevisionBump,
	}
}

// upload makes the set of a new rebuild, and gives the placements their snapshots.
func (p *Plan) upload(ctx context.Context) error {
	if p.options.Import == nil || p.action != runs.Start {
		return nil
	}
	set, err := p.options.Import.Upload(ctx)
	if err != nil {
		return err
	}
	j := p.journal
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
