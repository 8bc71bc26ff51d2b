package restore

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/once"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Prepare plans the restore of options.Set. If that restore is unfinished the
// plan resumes it. If it is finished the plan only verifies it, or is refused if
// the cluster has since lost its volumes or its data. A failed preflight is no
// error here: the plan shows it, and Plan.Err reports it.
func Prepare(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	options.Set = strings.TrimSpace(options.Set)
	if options.Set == "" {
		return nil, failure.Usage("no set is named").Next("Name one from `lifeboat list`, or say `lifeboat restore latest`.")
	}
	if strings.EqualFold(options.Set, snapshot.Latest) {
		options.Set = snapshot.Latest
	}
	return prepare(ctx, cluster, runs.Request{Command: runs.Restore, Name: options.Set, Before: options.Before}, options)
}

// PrepareResume plans to carry on the cluster's unfinished run. If the last one
// is finished, the plan only verifies it. It refuses a run that the cluster has
// gone on without.
func PrepareResume(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	return prepare(ctx, cluster, runs.Request{Command: runs.Resume}, options)
}

// PrepareAbandon plans to close the cluster's unfinished run without touching a
// master or a live volume. One that never stopped the masters is discarded. It
// refuses while the cluster cannot work without the rest of the run.
func PrepareAbandon(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	return prepare(ctx, cluster, runs.Request{Command: runs.Abandon}, options)
}

// prepare looks at the cluster, has package runs say what the request means, and plans that.
func prepare(ctx context.Context, cluster volumes.Cluster, request runs.Request, options Options) (*Plan, error) {
	ctx = once.Scope(ctx)
	if _, err := options.journalled(journal.Options{}); err != nil {
		return nil, err
	}
	s, err := plannerForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if request.Command == runs.Rollback { // it may go back to any run
		if s.History, err = journal.Load(ctx, s.Store); err != nil {
			return nil, err
		}
	}
	probe, err := s.probe(options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	prior := s.History.Unfinished()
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
	var plan *Plan
	switch {
	case err != nil:
	case decision.Action != runs.Start:
		plan, err = s.planExisting(ctx, decision, options, probe)
	case request.Command == runs.Repair:
		plan, err = s.planRepair(ctx, parseMember(request.Name), options, probe)
	case selection == nil:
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

// planRestore plans a new restore, which first discards the run replaced, if there is one.
func (s *planner) planRestore(ctx context.Context, selection *snapshot.Selection, replaced *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	if err := s.Inventory.Malformed(); err != nil {
		return nil, err
	}
	subject, err := s.draftRestore(ctx, selection, options, options.Import == nil && !slices.Contains(options.SkipChecks, check.Contents))
	if err != nil {
		return nil, err
	}
	j := subject.Journal
	s.markBlank(ctx, j)
	plan, err := s.runPreflight(ctx, runs.Start, subject, options)
	if err != nil {
		return nil, err
	}
	plan.notes = s.restoreNotes(ctx, subject, probe)
	if replaced != nil {
		plan.discards = replaced
		plan.notes = append(plan.notes, replaced.ID+" is unfinished and has caused no downtime; it is discarded first.")
		j.Pinned = j.Pinned || replaced.Pinned && replaced.Set == j.Set
	}
	return plan, nil
}

func (s *planner) draftRestore(ctx context.Context, selection *snapshot.Selection, options Options, read bool) (preflight.Subject, error) {
	j, err := s.draft(journal.Restore, options)
	if err != nil {
		return preflight.Subject{}, err
	}
	subject := s.subject(j)
	if selection == nil {
		s.Standing(j, options.MastersPerGroup)
		return subject, nil
	}
	set := selection.Set
	if subject.Source, err = s.source(ctx, set, options, read); err != nil {
		return subject, err
	}
	subject.Selection = selection
	j.Set, j.SetTime, j.SystemUID = set.ID, set.Time, set.SystemUID
	j.Selector = journal.Selector(options.Set, options.Before)
	j.Pinned = !set.Pinned
	s.recordImport(j, set)
	subject.Source.Importing = options.Import != nil
	if proof := subject.Source.Proof; proof != nil && proof.SystemUID != "" {
		j.SystemUID = proof.SystemUID
	}
	s.Restore(j, *subject.Source, options.MastersPerGroup)
	return subject, nil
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
		plan.set = subject.Source.Set
	}
	return plan, nil
}

// Preflight answers "could a restore start now?" and changes nothing. With no
// options.Set it runs the checks that need none. It reads no snapshot's blocks,
// and the caller's own permissions do not count against the answer.
func Preflight(ctx context.Context, cluster volumes.Cluster, options Options) ([]Check, error) {
	ctx = once.Scope(ctx)
	s, err := newPlanner(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var selection *snapshot.Selection
	if options.Set != "" {
		if selection, err = snapshot.Select(ctx, s.Cluster, options.Set, options.Before); err != nil {
			return nil, err
		}
	}
	subject, err := s.draftRestore(ctx, selection, options, false)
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
