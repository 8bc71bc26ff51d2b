package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
)

// restoreNotes returns what an operator should weigh before a restore, beyond its checks.
func (s *planner) restoreNotes(ctx context.Context, subject preflight.Subject, probe *health.Probe) []string {
	set := subject.Source.Taken().Set
	notes := slices.Clone(subject.Selection.Skipped)
	if s.rebuild != nil {
		notes = append(notes, s.rebuild.Notes()...)
	}
	if set.Break != "" {
		notes = append(notes, fmt.Sprintf("This set may hold the damage, because etcd's data was reset or mostly deleted before it: %s. The last set before that is %s.", set.Break, set.BeforeBreak))
	}
	if set.Import == nil {
		notes = append(notes, s.launchChanges(ctx, subject.Source.Manifest)...)
	}
	notes = append(notes, s.frozenWorkerNotes(subject.Journal)...)
	common := s.commonNotes(ctx, subject.Journal, probe)
	// The choice of data comes right after what the run costs.
	return slices.Insert(common, len(s.costNotes(subject.Journal)), append(s.alternatives(ctx, set), notes...)...)
}

// costNotes says what taking a run to its end loses, and whether that stops a cluster that serves.
func (s *planner) costNotes(j *journal.Journal) []string {
	var notes []string
	cost := s.forRuns().Cost(j)
	if cost.Loses != "" {
		notes = append(notes, "This loses "+cost.Loses+".")
	}
	if cost.Downtime && s.serves {
		notes = append(notes, "etcd has a healthy quorum right now, and this stops it. If its data is intact you need no restore: `lifeboat doctor` says what is wrong.")
	}
	return notes
}

func (s *planner) commonNotes(ctx context.Context, j *journal.Journal, probe *health.Probe) []string {
	s.serves = s.serves || probe.Serves(ctx, kops.MainEtcd)
	notes := s.costNotes(j)
	for _, warning := range s.Inventory.Warnings {
		notes = append(notes, "Found: "+warning+".")
	}
	notes = slices.Concat(notes, s.planWorkers(j), apiServerNotes(j))
	return append(notes, "Freeze kops and Terraform runs for this cluster until the run ends: they put back group sizes and tags.")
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
