package restore

import (
	"context"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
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
	case from.Kind == source.RecycleBin && !from.TypedAlike(source.Parse(from.Name)):
		return nil, from.Unreadable()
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
		if plan == nil || plan.takesSet() || !plan.journal.AwaitsImport() || plan.action != runs.Start && plan.action != runs.Continue {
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
		plan.verification, plan.gaps = probe.Describe(), probe.Gaps()
	}
	return plan, nil
}

// choose finds the data that options name, and returns the name by which earlier runs know it.
// It returns a selection for a whole set. Any other source has to be read to be known.
func (s *planner) choose(ctx context.Context, options Options) (selection *snapshot.Selection, name string, err error) {
	from := options.source()
	if from.Kind == source.RecycleBin {
		name, err = s.chooseDeleted(ctx)
		return nil, name, err
	}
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
	if run := s.Journals.Current(); run != nil && run.Rebuilt != nil && run.Rebuilt.Digest == s.rebuild.Digest() {
		return nil, run.Set, nil
	}
	return nil, s.rebuild.Source().Words(), nil
}

// runPreflight runs the preflight, and returns the plan with its results.
func (s *planner) runPreflight(ctx context.Context, action runs.Action, subject preflight.Subject, options Options, probe *health.Probe) (*Plan, error) {
	subject.Health = s.health(ctx, probe)
	checks, err := preflight.Run(ctx, subject)
	if err != nil {
		return nil, err
	}
	plan := s.plan(action, subject.Journal, options)
	plan.checks = checks
	if subject.Rebuild != nil {
		plan.dataChecks = lists.Filter(checks, func(c Check) bool { return c.ID == check.Fit })
	}
	if subject.Source != nil {
		plan.set = subject.Source.Set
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
	probe, err := s.probe(ctx, options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	subject.OnlyAsks, subject.Health = true, s.health(ctx, probe)
	results, err := preflight.Run(ctx, subject)
	if malformed := s.Inventory.Malformed(); malformed != nil {
		results = append(results, check.Failed(check.OldVolumes, "%v", malformed).WithFix("%s", strings.Join(failure.Steps(malformed), " ")))
	}
	return results, err
}
