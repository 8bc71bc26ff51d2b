package restore

import (
	"cmp"
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
)

// planRestore plans a new restore, which first discards the run replaced, if there is one.
func (s *planner) planRestore(ctx context.Context, selection *snapshot.Selection, replaced *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	if selection == nil && options.source().Kind == source.RecycleBin {
		return s.planDeleted(ctx, replaced, options, probe)
	}
	subject, err := s.draftNew(ctx, selection, options)
	if err != nil {
		return nil, err
	}
	j := subject.Journal
	s.markBlank(ctx, j)
	plan, err := s.runPreflight(ctx, runs.Start, subject, options, probe)
	if err != nil {
		return nil, err
	}
	plan.notes = s.restoreNotes(ctx, subject)
	if replaced != nil {
		plan.discards = replaced
		plan.notes = append(plan.notes, replaced.ID+" is unfinished and has caused no downtime; it is discarded first.")
		j.Pinned = j.Pinned || replaced.Pinned && replaced.SourceSet() == j.SourceSet()
	}
	return plan, nil
}

// draftNew drafts a new restore of the selected set, or of the data that s has read.
func (s *planner) draftNew(ctx context.Context, selection *snapshot.Selection, options Options) (subject preflight.Subject, err error) {
	if err := s.Inventory.Malformed(); err != nil {
		return subject, err
	}
	if selection != nil && s.rebuildsSet(selection.Set, options) {
		if err := s.readForRebuild(ctx, Source{Name: selection.Set.ID}, options); err != nil {
			return subject, offerOwnVolumes(err, options)
		}
	}
	j, err := s.draft(journal.Restore, options)
	if err != nil {
		return subject, err
	}
	return s.draftRestore(ctx, j, selection, options, !slices.Contains(j.Options.Waivers, check.Contents))
}

// draftRestore fills in j for the selected set, or for the rebuild that s has read, or with neither for any set.
func (s *planner) draftRestore(ctx context.Context, j *journal.Journal, selection *snapshot.Selection, options Options, read bool) (subject preflight.Subject, err error) {
	subject = s.subject(j)
	subject.Selection = cmp.Or(selection, &snapshot.Selection{})
	j.Selector = options.source()
	if selection != nil {
		// A rebuild has read one member. Only a read of all shows whether a break lies before a set.
		guardsBreak := j.Selector.IsLatest() && selection.Set.Verdict == snapshot.Unread
		if subject.Source, err = s.source(ctx, selection.Set, options, read && (s.rebuild == nil || guardsBreak)); err != nil {
			return subject, err
		}
	}
	switch {
	case s.rebuild != nil:
		err = s.draftRebuild(ctx, j, subject.Source, options)
	case selection != nil:
		s.draftAsItIs(j, *subject.Source, options)
	default:
		s.Standing(j, options.MastersPerGroup)
	}
	return subject, err
}

// draftAsItIs fills in j so that each member gets its own snapshot.
func (s *planner) draftAsItIs(j *journal.Journal, from placement.Source, options Options) {
	set := from.Set
	j.Set, j.SetTime, j.SystemUID = set.ID, set.Time, set.SystemUID
	if from.Proof != nil {
		j.SystemUID = cmp.Or(from.Proof.SystemUID, j.SystemUID)
		j.Objects = runs.Lasting(from.Resources())
	}
	if set.Import != nil {
		j.Rebuilt = s.rebuilt(*set.Import)
	}
	j.Pinned = set.Import == nil && !set.Pinned
	s.Restore(j, from, options.MastersPerGroup)
}
