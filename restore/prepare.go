package restore

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/once"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Prepare plans the restore of options.Set. If that restore is unfinished the
// plan resumes it. If it is finished the plan only verifies it, or is refused if
// the cluster has since lost its volumes or its data. A failed preflight is no
// error here: the plan shows it, and Plan.Err reports it.
func Prepare(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	ctx = once.Scope(ctx)
	if options.Set = strings.TrimSpace(options.Set); options.Set == "" {
		return nil, failure.Usage("no set is named").Next("Name one from `lifeboat list`, or say `lifeboat restore latest`.")
	}
	if strings.EqualFold(options.Set, snapshot.Latest) {
		options.Set = snapshot.Latest
	}
	if _, err := options.lasting(journal.Options{}); err != nil {
		return nil, err
	}
	s, err := surveyForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	prior := s.History.Unfinished()
	resumable := prior != nil && prior.Kind == journal.Restore && !prior.Discarding && !options.replans(prior)
	// The same words mean the same set, though a newer one has been taken since.
	if resumable && (options.Set == prior.Set || options.Set == prior.Selector && options.Before.IsZero()) {
		return s.resume(ctx, prior, options)
	}
	selection, err := snapshot.Select(ctx, s.cluster, options.Set, options.Before)
	if err != nil {
		return nil, err
	}
	switch set, last := selection.Set, s.History.Current(); {
	case resumable && set.ID == prior.Set:
		return s.resume(ctx, prior, options)
	case prior != nil && (!options.Again || !prior.Disruptive()):
		return nil, s.busy(ctx, prior)
	case last != nil && last.Completed() && last.Set == set.ID && !options.Again:
		return s.repeat(ctx, last, options)
	}
	return s.planRestore(ctx, selection, options)
}

func (s *survey) planRestore(ctx context.Context, selection *snapshot.Selection, options Options) (*Plan, error) {
	if err := s.Inventory.Malformed(); err != nil {
		return nil, err
	}
	probe, err := s.probe(ctx, options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	subject, err := s.draftRestore(ctx, selection, options, !slices.Contains(options.SkipChecks, check.Contents))
	if err != nil {
		return nil, err
	}
	plan, err := s.examine(ctx, actionStart, subject, options)
	if err != nil {
		return nil, err
	}
	plan.notes = s.restoreNotes(ctx, subject, probe)
	return plan, nil
}

func (s *survey) draftRestore(ctx context.Context, selection *snapshot.Selection, options Options, read bool) (preflight.Subject, error) {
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
	j.Set, j.Selector, j.SetTime, j.Pinned, j.SystemUID = set.ID, options.Set, set.Time, !set.Pinned, set.SystemUID
	if proof := subject.Source.Proof; proof != nil && proof.SystemUID != "" {
		j.SystemUID = proof.SystemUID
	}
	s.Restore(j, *subject.Source, options.MastersPerGroup)
	return subject, nil
}

// examine runs the preflight, and returns the plan with its results.
func (s *survey) examine(ctx context.Context, action string, subject preflight.Subject, options Options) (*Plan, error) {
	checks, err := preflight.Run(ctx, subject)
	if err != nil {
		return nil, err
	}
	plan := s.plan(action, subject.Journal, options)
	plan.checks = checks
	return plan, nil
}

// PrepareResume plans to carry on the cluster's unfinished restore or rollback.
// If the last one is finished, the plan only verifies it.
func PrepareResume(ctx context.Context, cluster volumes.Cluster, options Options) (*Plan, error) {
	ctx = once.Scope(ctx)
	s, err := surveyForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	last := s.History.Last()
	if last == nil || last.Outcome == journal.Discarded {
		return nil, s.nothingTo("resume")
	}
	if last.Unfinished() && options.replans(last) {
		return nil, s.busy(ctx, last)
	}
	return s.resume(ctx, last, options)
}

// resume plans whatever is left of a run.
func (s *survey) resume(ctx context.Context, j *journal.Journal, options Options) (plan *Plan, err error) {
	if j.Region != s.cluster.AWS.Region {
		return nil, failure.Refused("%s ran in %s, and this is %s", j.ID, j.Region, s.cluster.AWS.Region).Next("Pass --region %s.", j.Region)
	}
	if j.Options, err = options.lasting(j.Options); err != nil {
		return nil, err
	}
	probe, err := s.probe(ctx, options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	switch {
	case j.Completed():
		plan = s.plan(actionVerify, j, options)
	case j.Discarding:
		return s.plan(actionDiscard, j, options), nil
	case j.Disruptive():
		plan = s.plan(actionResume, j, options)
	default: // the masters still run, and much may have changed since the preflight
		if plan, err = s.examine(ctx, actionResume, s.subject(j), options); err != nil {
			return nil, err
		}
	}
	plan.notes = probe.Means()
	return plan, nil
}

// busy explains that an unfinished run is in the way: a live one by its lock.
func (s *survey) busy(ctx context.Context, prior *journal.Journal) error {
	if _, err := lock.Free(ctx, s.store, lock.Cluster, waitingFor(s.cluster)); err != nil {
		return err
	}
	refusal := failure.Refused("%s is unfinished, in step %s", prior.ID, prior.Step())
	if prior.Disruptive() {
		return refusal.Next("Finish it with `lifeboat restore --resume --yes`, undo it with `lifeboat rollback --yes`, or let a restore of another set, or with members left out, take over by adding --again.")
	}
	return refusal.Next("Finish it with `lifeboat restore --resume --yes`, or discard it with `lifeboat rollback --yes`, which causes no downtime.")
}

func (s *survey) nothingTo(verb string) error {
	refusal := failure.Refused("there is nothing to %s: %s holds no journal of a run that changed the cluster", verb, s.store.URL(""))
	if last := s.History.Last(); last != nil {
		refusal = failure.Refused("there is nothing to %s: %s was discarded before any downtime", verb, last.ID)
	}
	return refusal.Next("If a restore was started with another --store, pass that. `lifeboat status` lists the runs, and `lifeboat volumes` shows staged and retired volumes.")
}

// Preflight answers "could a restore start now?" and changes nothing. With no
// options.Set it runs the checks that need none. It reads no snapshot's blocks,
// and the caller's own permissions do not count against the answer.
func Preflight(ctx context.Context, cluster volumes.Cluster, options Options) ([]Check, error) {
	ctx = once.Scope(ctx)
	s, err := takeSurvey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	var selection *snapshot.Selection
	if options.Set != "" {
		if selection, err = snapshot.Select(ctx, s.cluster, options.Set, options.Before); err != nil {
			return nil, err
		}
	}
	subject, err := s.draftRestore(ctx, selection, options, false)
	if err != nil {
		return nil, err
	}
	subject.Onlooker = true
	results, err := preflight.Run(ctx, subject)
	if malformed := s.Inventory.Malformed(); malformed != nil {
		results = append(results, check.Failed(check.OldVolumes, "%v", malformed).WithFix("%s", strings.Join(failure.Steps(malformed), " ")))
	}
	return exportChecks(results), err
}
