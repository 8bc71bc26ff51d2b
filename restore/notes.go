package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
)

// restoreNotes returns what an operator should weigh before a restore, beyond its checks. The choice of data comes first.
func (s *planner) restoreNotes(ctx context.Context, subject preflight.Subject) []string {
	notes := append(s.alternatives(ctx, subject.Journal), subject.Selection.Skipped...)
	if s.rebuild != nil {
		notes, s.routine = append(notes, s.rebuild.Notes()...), s.rebuild.Routine()
	}
	if from := subject.Source; from != nil && from.Set.Break != "" {
		notes = append(notes, fmt.Sprintf("This set may hold the damage: %s. The last set before that is %s.", from.Set.Break, from.Set.BeforeBreak))
	}
	if from := subject.Source; from != nil && from.Set.Import == nil {
		notes = append(notes, s.launchChanges(ctx, from.Manifest)...)
	}
	return slices.Concat(s.costNotes(subject.Journal), notes, s.planApplications(ctx, subject), s.frozenWorkerNotes(subject.Journal), s.clusterNotes(subject.Journal))
}

// alternatives says what would lose less than the run's data does. What cannot be read is left out.
func (s *planner) alternatives(ctx context.Context, j *journal.Journal) []string {
	survey := s.survey(ctx)
	_ = survey.ReadBackups(ctx, kops.MainEtcd)
	if !s.serves {
		_ = survey.ReadRuns(ctx, kops.MainEtcd)
		_ = survey.ReadArchive(ctx, "")
		_ = survey.ReadBin(ctx)
	}
	chosen := catalogue.Copy{Source: j.Source(), Time: j.SetTime}
	newer := catalogue.Newer(survey.Copies(), chosen.Time)
	if better, found := lists.Find(newer, func(c catalogue.Copy) bool { return !c.Doubtful }); found && survey.VolumesLost() { // Any other damage may be in the newer data too.
		s.losesLess = better.Line(s.RebuildsByDefault())
	}
	return lists.Map(newer, func(c catalogue.Copy) string { return c.Offer(chosen, s.RebuildsByDefault()) })
}

func (s *planner) survey(ctx context.Context) *reader.Survey {
	survey, _ := reader.NewSurvey(ctx, s.State) // with no sets, the other evidence stands
	survey.Serves = s.serves
	return survey
}

// needingAttention returns the notes that are more than routine.
func (s *planner) needingAttention(notes []string) []string {
	return lists.Filter(notes, func(note string) bool { return !slices.Contains(s.routine, note) })
}

// costNotes warns if taking a run to its end stops a cluster that serves.
func (s *planner) costNotes(j *journal.Journal) []string {
	if s.forRuns().Cost(j).Downtime && s.serves {
		return []string{"etcd has a healthy quorum right now, and this stops it. If its data is intact, you need no restore: ask `lifeboat doctor`."}
	}
	return nil
}

// clusterNotes says what any run does to the cluster around etcd.
func (s *planner) clusterNotes(j *journal.Journal) (notes []string) {
	if found := s.Inventory.Warnings; len(found) > 0 {
		notes = append(notes, "Found: "+strings.Join(found, "; ")+".")
	}
	notes = slices.Concat(notes, s.planWorkers(j), apiServerNotes(j))
	return append(notes, "Pause kops and Terraform until this ends: they put back sizes and tags.")
}

// launchChanges says what new masters will boot that those of the set's time did not.
func (s *planner) launchChanges(ctx context.Context, recorded *manifest.Manifest) []string {
	if recorded == nil {
		return []string{"The set has no manifest, so changes to the masters' launch template since then cannot be shown."}
	}
	fleet := s.Cluster.Fleet
	var notes []string
	for _, g := range s.Groups {
		i := slices.IndexFunc(recorded.Launches, func(l masters.Launch) bool { return l.Group == g.Name })
		launches, err := fleet.Launches(ctx, g)
		if i < 0 || err != nil { // the launch check reports the error
			continue
		}
		if changes := launches[0].ChangesSince(recorded.Launches[i]); len(changes) > 0 {
			notes = append(notes, fmt.Sprintf("Group %s boots today's launch template, which changed since the set: %s.", g.Name, strings.Join(changes, "; ")))
		}
	}
	return notes
}
