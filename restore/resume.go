package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
)

// planExisting plans what is decided for a run that has a journal.
func (s *planner) planExisting(ctx context.Context, decision runs.Decision, options Options, probe *health.Probe) (plan *Plan, err error) {
	j := decision.Run
	if j.Region != s.Cluster.AWS.Region {
		return nil, failure.Refused("%s ran in %s, and this is %s", j.ID, j.Region, s.Cluster.AWS.Region).Next("Pass --region %s.", j.Region)
	}
	if j.Options, err = options.journalled(j.Options); err != nil {
		return nil, err
	}
	plan = s.plan(decision.Action, j, options)
	switch {
	case decision.Action == runs.Close:
		plan.notes = s.leftAsItIs(j)
	case decision.Action == runs.Discard:
	case j.Unfinished() && !j.Disruptive() && j.Kind == journal.Repair:
		return s.checkRepair(ctx, runs.Continue, j, options, probe)
	case j.Unfinished() && (!j.Disruptive() || j.AwaitsImport()):
		return s.planBeforeDowntime(ctx, j, options, probe)
	default:
		plan.notes = s.costNotes(j)
	}
	return plan, nil
}

// planBeforeDowntime resumes a run that has not stopped the masters. Anything
// may have changed since it began, so it gets the whole preflight again.
func (s *planner) planBeforeDowntime(ctx context.Context, j *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	subject, err := s.subjectOfResume(ctx, j, options)
	if err != nil {
		return nil, failure.Refused("%s cannot be resumed: %w", j.ID, err).Next("%s", s.standing(j).Ways[:1])
	}
	plan, err := s.runPreflight(ctx, runs.Continue, subject, options, probe)
	if err != nil {
		return nil, err
	}
	if j.Set != "" {
		plan.notes = s.restoreNotes(ctx, subject)
	} else {
		plan.notes = append(s.costNotes(j), s.clusterNotes(j)...)
	}
	return plan, nil
}

func (s *planner) subjectOfResume(ctx context.Context, j *journal.Journal, options Options) (subject preflight.Subject, err error) {
	if j.AwaitsImport() {
		return s.subjectOfImport(ctx, j, options)
	}
	subject = s.subject(j)
	subject.Rebuild = nil // a repeated command has read its source only to know it
	if j.Set == "" {
		return subject, nil
	}
	if subject.Selection, err = snapshot.Select(ctx, s.Cluster, j.Set, time.Time{}); err != nil {
		return subject, err
	}
	if subject.Source, err = s.source(ctx, subject.Selection.Set, options, !slices.Contains(j.Options.Waivers, check.Contents)); err != nil {
		return subject, err
	}
	subject.Source.LeaveOut = slices.Clone(j.Absent)
	for _, p := range j.Placements {
		if p.Snapshot == "" {
			subject.Source.LeaveOut = append(subject.Source.LeaveOut, p.Member)
		}
	}
	return subject, nil
}

// subjectOfImport reads a run's source again, by the exact name in its journal.
func (s *planner) subjectOfImport(ctx context.Context, j *journal.Journal, options Options) (subject preflight.Subject, err error) {
	options.LeaveOut = nil
	for _, p := range j.Placements {
		if p.Snapshot == "" {
			options.LeaveOut = append(options.LeaveOut, p.String())
		}
	}
	if err := errors.Join(s.close(), s.readForRebuild(ctx, j.Source(), options)); err != nil {
		return subject, err
	}
	s.planImport(ctx, j, nil)
	subject = s.subject(j)
	subject.Selection = &snapshot.Selection{}
	return subject, nil
}

// leftAsItIs says what is still wrong with the cluster once a run is abandoned.
func (s *planner) leftAsItIs(j *journal.Journal) []string {
	var notes []string
	for _, g := range slices.Concat(s.Groups, s.APIServerGroups) {
		if g.Size.Desired == 0 {
			notes = append(notes, fmt.Sprintf("Group %s stays at zero. Run %s to give it its size back.", g.Name, kops.Update()))
		}
	}
	if j.Pinned {
		notes = append(notes, fmt.Sprintf("Set %s stays pinned until you run `lifeboat unpin %s`.", j.SourceSet(), j.SourceSet()))
	}
	for _, p := range j.Placements {
		if live := s.Inventory.Live(p.Member); len(live) != 1 || !live[0].Mountable {
			notes = append(notes, fmt.Sprintf("Member %s does not have exactly one volume that a master can mount. `lifeboat doctor` says what to do.", p.Member))
		}
	}
	return notes
}
