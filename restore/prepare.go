package restore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Prepare plans the restore of the data that options name. If that restore is
// unfinished the plan resumes it. If it is finished the plan only verifies it, or is
// refused if the cluster has since lost its volumes or its data. A failed preflight
// is no error here: the plan shows it, and Plan.Err reports it.
func Prepare(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	from := options.source()
	switch {
	case from.IsZero():
		return nil, failure.Usage("no set is named").Next("Name one from `lifeboat list`, or say `lifeboat restore latest`.")
	case !from.IsWholeSet() && options.Rebuild != nil && !*options.Rebuild:
		return nil, failure.Usage("%s can be restored only by a rebuild", from).Next("Leave out --rebuild=false, or name a set with no moment.")
	}
	return prepare(ctx, open.ViewOf(cluster), runs.Request{Command: runs.Restore, Source: from, Rebuild: options.Rebuild}, options)
}

// PrepareResume plans to carry on the cluster's unfinished run. If the last one
// is finished, the plan only verifies it. It refuses a run that the cluster has
// gone on without.
func PrepareResume(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	return prepare(ctx, open.ViewOf(cluster), runs.Request{Command: runs.Resume}, options)
}

// PrepareAbandon plans to close the cluster's unfinished run without touching a
// master or a live volume. One that never stopped the masters is discarded. It
// refuses while the cluster cannot work without the rest of the run.
func PrepareAbandon(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	return prepare(ctx, open.ViewOf(cluster), runs.Request{Command: runs.Abandon}, options)
}

// prepare looks at the cluster, has package runs say what the request means, and plans that.
func prepare(ctx context.Context, cluster *open.View, request runs.Request, options Options) (plan *Plan, err error) {
	if _, err := options.journalled(journal.Options{}); err != nil {
		return nil, err
	}
	s, err := plannerForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if request.Command == runs.Rollback { // it may go back to any run
		if s.Journals, err = s.Cluster.JournalsSince(ctx, time.Time{}); err != nil {
			return nil, err
		}
	}
	probe, err := s.probe(ctx, options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	defer func() {
		if plan == nil || plan.action != runs.Start {
			_ = s.close() // the next run removes what is left
		}
	}()
	prior := s.Journals.Unfinished()
	request.Again = options.Again
	request.Replans = prior != nil && options.replans(prior)
	var selection *snapshot.Selection
	decision, err := s.decide(ctx, request, probe)
	if decision.Action == runs.Select {
		if selection, request.Set, err = s.choose(ctx, options); err != nil {
			return nil, err
		}
		decision, err = s.decide(ctx, request, probe)
	}
	switch {
	case err != nil:
	case decision.Action != runs.Start:
		plan, err = s.planExisting(ctx, decision, options, probe)
	case request.Command == runs.Repair:
		plan, err = s.planRepair(ctx, parseMember(request.Member), options, probe)
	case request.Command == runs.Rollback:
		plan, err = s.planRollback(ctx, decision.Undoes, options, probe)
	default:
		plan, err = s.planRestore(ctx, selection, decision.Run, options, probe)
	}
	if err != nil {
		return nil, err
	}
	if plan.action != runs.Discard && plan.action != runs.Close {
		plan.verification = probe.Describe()
	}
	return plan, nil
}

// choose finds the data that options name, and returns the name by which earlier runs know it.
// It returns a selection for a whole set. Any other source has to be read to be known.
func (s *planner) choose(ctx context.Context, options Options) (selection *snapshot.Selection, name string, err error) {
	from := options.source()
	if from.IsWholeSet() {
		if selection, err = snapshot.Select(ctx, s.Cluster, from.Name, from.Before); err != nil {
			return nil, "", err
		}
		return selection, selection.Set.ID, nil
	}
	if err := s.readForRebuild(ctx, from, options); err != nil {
		return nil, "", err
	}
	// Each import makes another set, so it is the data that tells a repeated command.
	if run := s.Journals.Current(); run != nil && run.Rebuilt != nil && run.Rebuilt.Digest == s.rebuild.Set().Import.Digest {
		return nil, run.Set, nil
	}
	return nil, s.rebuild.Source().Words(), nil
}

// planRestore plans a new restore, which first discards the run replaced, if there is one.
func (s *planner) planRestore(ctx context.Context, selection *snapshot.Selection, replaced *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	if err := s.Inventory.Malformed(); err != nil {
		return nil, err
	}
	if selection != nil && s.rebuildsSet(selection.Set, options) {
		if err := s.readForRebuild(ctx, Source{Name: selection.Set.ID}, options); err != nil {
			return nil, offerOwnVolumes(err, options)
		}
	}
	j, err := s.draft(journal.Restore, options)
	if err != nil {
		return nil, err
	}
	subject, err := s.draftRestore(ctx, j, selection, options, !slices.Contains(j.Options.Waivers, check.Contents))
	if err != nil {
		return nil, err
	}
	s.markBlank(ctx, j)
	plan, err := s.runPreflight(ctx, runs.Start, subject, options)
	if err != nil {
		return nil, err
	}
	plan.notes = s.restoreNotes(ctx, subject, probe)
	if replaced != nil {
		plan.discards = replaced
		plan.notes = append(plan.notes, replaced.ID+" is unfinished and has caused no downtime; it is discarded first.")
		j.Pinned = j.Pinned || replaced.Pinned && replaced.SourceSet() == j.SourceSet()
	}
	return plan, nil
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
	if s.rebuild != nil {
		if subject.Source, err = s.rebuiltSource(subject.Source, options); err != nil {
			return subject, err
		}
	}
	if subject.Source == nil {
		s.Standing(j, options.MastersPerGroup)
		return subject, nil
	}
	set := subject.Source.Set
	j.Set, j.SetTime, j.SystemUID = set.ID, set.Time, set.SystemUID
	if proof := subject.Source.Proof; proof != nil {
		j.SystemUID = cmp.Or(proof.SystemUID, j.SystemUID)
		j.Objects = runs.Lasting(subject.Source.Resources())
	}
	s.recordImport(j, set)
	taken := subject.Source.Taken().Set
	j.Pinned = taken.Import == nil && !taken.Pinned
	s.Restore(j, *subject.Source, options.MastersPerGroup)
	return subject, nil
}

// rebuiltSource returns the set that the rebuild will import. from is the set that it has read, or nil.
func (s *planner) rebuiltSource(from *placement.Source, options Options) (*placement.Source, error) {
	rebuilt := &placement.Source{Set: s.rebuild.Set(), Importing: true, From: from}
	if from != nil {
		rebuilt.Manifest = from.Manifest
	}
	var err error
	rebuilt.LeaveOut, err = options.leftOut(rebuilt.Set.Roster)
	return rebuilt, err
}

// runPreflight runs the preflight, and returns the plan with its results.
func (s *planner) runPreflight(ctx context.Context, action runs.Action, subject preflight.Subject, options Options) (*Plan, error) {
	checks, err := preflight.Run(ctx, subject)
	if err != nil {
		return nil, err
	}
	plan := s.plan(action, subject.Journal, options)
	plan.checks = checks
	if subject.Source != nil {
		plan.set = subject.Source.Taken().Set
	}
	return plan, nil
}

// Preflight answers "could a restore start now?" and changes nothing. With no
// options.Set it runs the checks that need none. It reads no snapshot's blocks,
// and the caller's own permissions do not count against the answer.
func Preflight(ctx context.Context, target volumes.Target, options Options) ([]Check, error) {
	cluster := open.ViewOf(target)
	s, err := newPlanner(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var selection *snapshot.Selection
	if from := options.source(); !from.IsZero() {
		if selection, err = snapshot.Select(ctx, s.Cluster, from.Name, from.Before); err != nil {
			return nil, err
		}
	}
	j, err := s.draft(journal.Restore, options)
	if err != nil {
		return nil, err
	}
	subject, err := s.draftRestore(ctx, j, selection, options, false)
	if err != nil {
		return nil, err
	}
	subject.OnlyAsks = true
	results, err := preflight.Run(ctx, subject)
	if malformed := s.Inventory.Malformed(); malformed != nil {
		results = append(results, check.Failed(check.OldVolumes, "%v", malformed).WithFix("%s", strings.Join(failure.Steps(malformed), " ")))
	}
	return results, err
}
