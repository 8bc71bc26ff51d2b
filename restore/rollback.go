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
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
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
// Once the restored cluster has served, the volumes are rebuilt as a restore's are.
// Where the journal is gone, the volumes are found by their tags.
func PrepareRollback(ctx context.Context, cluster volumes.Cluster, to string, options Options) (*Plan, error) {
	return prepare(ctx, open.ViewOf(cluster), runs.Request{Command: runs.Rollback, To: strings.TrimSpace(to)}, options)
}

func (s *planner) planRollback(ctx context.Context, to string, options Options, probe *health.Probe) (*Plan, error) {
	j, err := s.draft(journal.Rollback, options)
	if err != nil {
		return nil, err
	}
	undone := s.Journals.Find(to)
	byTags := undone == nil
	if byTags {
		if undone, err = s.Unrecorded(to); err != nil {
			return nil, err
		}
	}
	ids := lists.Map(undone.Replaced, func(old journal.Replaced) string { return old.Volume })
	left, err := volumes.Describe(ctx, s.Cluster.Address(), ids...)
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
	plan, err := s.runPreflight(ctx, runs.Start, s.subject(j), options, probe)
	if err != nil {
		return nil, err
	}
	plan.checks = withFindings(plan.checks, j.Options.Waivers.Apply(blankQuorums(j, undone)))
	plan.notes = slices.Concat(notes, s.costNotes(j), s.clusterNotes(j))
	j.InOutage = !s.servedSince(undone, probe)
	if asked := options.Rebuild != nil; s.rebuilds(options) && (asked || !j.InOutage) {
		plan.rebuildsFrom(left)
	} else {
		plan.notes = append(plan.notes, s.frozenWorkerNotes(j)...)
	}
	return plan, nil
}

// servedSince reports whether workers may have seen the data that a run put in place, or that of a later one.
func (s *planner) servedSince(undone *journal.Journal, probe *health.Probe) bool {
	if s.Journals.Find(undone.ID) == nil {
		return s.serves
	}
	_, noAPI := probe.API()
	return slices.ContainsFunc(s.Journals[len(s.Journals.Before(undone)):], func(j *journal.Journal) bool {
		unseen := j.Completed() && noAPI != nil
		return j.Served || !j.Healthy.IsZero() || j.Reached(journal.Start) && s.serves || unseen
	})
}

// rebuildsFrom turns the plan to give the old volumes back into one that rebuilds
// from a set of them. Taking that set is a change, so the rest is planned after it.
func (p *Plan) rebuildsFrom(old []volumes.Volume) {
	for i := range p.journal.Placements {
		placed := &p.journal.Placements[i]
		if v, found := lists.Find(old, func(v volumes.Volume) bool { return v.ID == placed.Volume }); found {
			p.retired = append(p.retired, v)
		}
		placed.Existing, placed.Volume, placed.Snapshot = false, "", journal.ToBeImported
	}
}

// rebuildFromRetired takes the set of the retired or deleted volumes, plans its rebuild, and executes that.
func (p *Plan) rebuildFromRetired(ctx context.Context) (*Result, error) {
	planRebuild := p.planRebuild
	if len(p.deleted) > 0 {
		if err := p.recoverDeleted(ctx); err != nil {
			return nil, err
		}
		planRebuild = p.planFromDeleted
	}
	set, err := snapshot.TakeRetired(ctx, p.planner.Cluster, p.retired, snapshot.RetiredOptions{})
	if err != nil {
		return nil, offerOwnVolumes(err, p.options)
	}
	p.taken = set.ID
	rebuild, err := planRebuild(ctx, set)
	if err == nil {
		rebuild.taken = set.ID
		err = rebuild.Err()
	}
	if err != nil {
		return nil, offerOwnVolumes(err, p.options)
	}
	result, err := rebuild.execute(ctx)
	p.outOfBin = rebuild.outOfBin
	return result, err
}

func (p *Plan) planRebuild(ctx context.Context, set *snapshot.Set) (*Plan, error) {
	s, planned := p.planner, p.journal
	if err := s.readForRebuild(ctx, Source{Name: set.ID}, p.options); err != nil {
		return nil, err
	}
	j := &journal.Journal{
		ID: planned.ID, Kind: journal.Rollback, Cluster: planned.Cluster, Region: planned.Region, Started: planned.Started,
		Options: planned.Options, Undoes: planned.Undoes, Unjoined: planned.Unjoined,
	}
	if s.Journals.Find(j.Undoes) == nil {
		s.RetireStaged(j, j.Undoes)
	}
	subject, err := s.draftRestore(ctx, j, nil, p.options, false)
	if err != nil {
		return nil, err
	}
	j.Groups = planned.Groups
	s.markBlank(ctx, j)
	s.routine = s.rebuild.Routine()
	for _, note := range s.needingAttention(s.rebuild.Notes()) {
		progress.Of(s.Cluster, "import").Say("%s", note)
	}
	probe, err := s.probe(ctx, p.options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	return s.runPreflight(ctx, runs.Start, subject, p.options, probe)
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
