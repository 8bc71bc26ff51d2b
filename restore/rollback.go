package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// PrepareRollback plans a return to the volumes that the last restore replaced,
// or, if to is not empty, to those that the run with that id replaced.
//
// A restore that has not stopped the masters is only discarded. An unfinished
// rollback is resumed, and a finished one only verified unless options.Again.
// Where the journal is gone, the volumes are found by their tags.
func PrepareRollback(ctx context.Context, cluster volumes.Cluster, to string, options Options) (*Plan, error) {
	return prepare(ctx, cluster, runs.Request{Command: runs.Rollback, To: strings.TrimSpace(to)}, options)
}

func (s *planner) planRollback(ctx context.Context, to string, options Options, probe *health.Probe) (*Plan, error) {
	j, err := s.draft(journal.Rollback, options)
	if err != nil {
		return nil, err
	}
	undone := s.History.Find(to)
	byTags := undone == nil
	if byTags {
		if undone, err = s.Unrecorded(to); err != nil {
			return nil, err
		}
	}
	ids := lists.Map(undone.Replaced, func(old journal.Replaced) string { return old.Volume })
	left, err := volumes.Describe(ctx, s.Cluster, ids...)
	if err != nil {
		return nil, err
	}
	j.Undoes = to
	notes := []string{fmt.Sprintf(
		"The cluster goes back to how it was when %s began, at %s. What was written since stays on the volumes that are retired now.",
		to, text.Time(undone.Started))}
	var sizes map[string]masters.Size
	if byTags {
		sizes = s.recordedSizes(ctx)
		s.RetireStaged(j, to)
		notes = append(notes, fmt.Sprintf("%s holds no journal of %s, so its volumes were found by their tags.", s.Store.URL(""), to))
	}
	s.Rollback(j, undone, left, sizes, options.MastersPerGroup)
	s.markBlank(ctx, j)
	s.markBlank(ctx, undone)
	plan, err := s.runPreflight(ctx, runs.Start, s.subject(j), options)
	if err != nil {
		return nil, err
	}
	plan.checks = withFindings(plan.checks, j.Options.Waivers.Apply(blankQuorums(j, undone)))
	plan.notes = append(notes, s.commonNotes(ctx, j, probe)...)
	return plan, nil
}

// withFindings adds findings to checks, in place of a pass of the same check.
func withFindings(checks, findings []check.Result) []check.Result {
	checks = slices.DeleteFunc(checks, func(c check.Result) bool {
		return c.Status == check.Pass && slices.Contains(check.IDs(findings), c.ID)
	})
	return append(checks, findings...)
}

// recordedSizes returns the sizes of the master groups in the newest manifest that can be read.
func (s *planner) recordedSizes(ctx context.Context) map[string]masters.Size {
	sets, _ := snapshot.List(ctx, s.Cluster) // with none, the preflight asks for --masters-per-group
	for _, set := range sets {
		if recorded, err := manifest.Load(ctx, s.Store, set.ID); err == nil && set.During == "" {
			return recorded.Groups
		}
	}
	return nil
}
