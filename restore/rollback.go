package restore

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/once"
	"github.com/lifeboat/lifeboat/volumes"
)

// PrepareRollback plans a return to the volumes that the last restore replaced,
// or, if to is not empty, to those that the run with that id replaced.
//
// A restore that has not stopped the masters is only discarded. An unfinished
// rollback is resumed, and a finished one only verified unless options.Again.
func PrepareRollback(ctx context.Context, cluster volumes.Cluster, to string, options Options) (*Plan, error) {
	ctx = once.Scope(ctx)
	if _, err := options.lasting(journal.Options{}); err != nil {
		return nil, err
	}
	s, err := surveyForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if s.History, err = journal.Load(ctx, s.store); err != nil { // it may go back to any run
		return nil, err
	}
	last := s.History.Last()
	if last == nil {
		return nil, s.nothingTo("roll back")
	}
	if to = strings.TrimSpace(to); to == "" {
		to = last.ID
		if last.Kind == journal.Rollback {
			to = last.Undoes
		}
	}
	undone, current := s.History.Find(to), s.History.Current()
	switch {
	case undone == nil:
		return nil, failure.Refused("no run has the id %q", to).Next("`lifeboat status` lists them.")
	case undone == last && !last.Disruptive():
		return s.plan(actionDiscard, last, options), nil
	case !undone.Disruptive():
		return nil, failure.Refused("%s replaced no volume", to).Next("`lifeboat status` lists the runs that did.")
	case current.Undoes == to && current.Unfinished():
		return s.resume(ctx, current, options)
	case current.Undoes == to && !options.Again:
		return s.repeat(ctx, current, options)
	case last.Unfinished() && !last.Disruptive():
		return nil, s.busy(ctx, last)
	}
	return s.planRollback(ctx, undone, options)
}

func (s *survey) planRollback(ctx context.Context, undone *journal.Journal, options Options) (*Plan, error) {
	j, err := s.draft(journal.Rollback, options)
	if err != nil {
		return nil, err
	}
	probe, err := s.probe(ctx, options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	ids := make([]string, len(undone.Replaced))
	for i, old := range undone.Replaced {
		ids[i] = old.Volume
	}
	left, err := volumes.Describe(ctx, s.cluster, ids...)
	if err != nil {
		return nil, err
	}
	j.Undoes = undone.ID
	s.Rollback(j, undone, left, options.MastersPerGroup)
	plan, err := s.examine(ctx, actionStart, s.subject(j), options)
	if err != nil {
		return nil, err
	}
	plan.notes = append([]string{fmt.Sprintf(
		"The cluster goes back to how it was when %s began, at %s. What was written since stays on the volumes that are retired now.",
		undone.ID, undone.Started.Format(time.RFC3339))}, s.commonNotes(ctx, probe)...)
	return plan, nil
}
