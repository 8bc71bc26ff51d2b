package restore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/volumes"
)

// drillLifetime is how long a drill's staged volumes count as in use.
const drillLifetime = time.Hour

// PrunePlan is the deletion of retired and abandoned volumes, ready to be shown and executed.
type PrunePlan struct {
	planner   *planner
	olderThan time.Duration
	decisions []Decision
	sets      []string
}

// Decision says whether a volume that is not live is deleted, and why.
type Decision struct {
	Volume volumes.Volume `json:"volume"`
	Delete bool           `json:"delete"`
	Reason string         `json:"reason"`
}

// PreparePrune plans to delete the volumes that were retired or abandoned at
// least olderThan ago. They are the only way back from a restore, so it refuses
// while the store is unreadable, a run is unfinished, or a member lacks an
// attached live volume; and it keeps those retired since the last verified run.
func PreparePrune(ctx context.Context, target volumes.Target, olderThan time.Duration) (*PrunePlan, error) {
	cluster := open.ViewOf(target)
	s, err := plannerForRun(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if s.Journals, err = s.Cluster.JournalsSince(ctx, time.Time{}); err != nil { // any run may have retired a volume
		return nil, err
	}
	if _, err := s.decide(ctx, runs.Request{Command: runs.Other}, nil); err != nil {
		return nil, err
	}
	return s.planPrune(olderThan)
}

func (s *planner) planPrune(olderThan time.Duration) (*PrunePlan, error) {
	if len(s.Inventory.Roster) == 0 {
		return nil, failure.Refused("%s has no live volume, so its retired ones may be all that is left", s.Cluster.Name).Next("Run `lifeboat doctor`.")
	}
	for _, member := range s.Inventory.Roster {
		if !slices.ContainsFunc(s.Inventory.Live(member), s.Held) {
			return nil, failure.Refused("no master holds a live volume of %s, so the retired ones may yet be needed", member).Next("Run `lifeboat doctor`.")
		}
	}
	plan := &PrunePlan{planner: s, olderThan: olderThan}
	for _, v := range s.Inventory.Volumes {
		if v.Status == volumes.Retired || v.Status == volumes.Staged {
			keep, reason := plan.judge(v)
			plan.decisions = append(plan.decisions, Decision{v, !keep, reason})
		}
	}
	return plan, nil
}

func (p *PrunePlan) judge(v volumes.Volume) (keep bool, reason string) {
	s := p.planner
	run, current := s.Journals.Find(v.Run), s.Journals.Current()
	since := v.Created
	if run != nil {
		since = run.Started
		if retired := run.LastBegan(journal.Retire); v.Status == volumes.Retired && !retired.IsZero() {
			since = retired
		}
	}
	switch {
	case v.Problem != "":
		return true, v.Problem
	case v.Instance != "":
		return true, "attached to " + v.Instance
	case current != nil && current.Placed(v.ID) && !s.retiredAfter(v, current):
		return true, "placed by " + current.ID
	case v.Status == volumes.Retired && run != nil && !s.Journals.VerifiedSince(run):
		return true, "the way back until a run has seen etcd or the API healthy"
	case journal.IsDrill(v.Run) && time.Since(since) < drillLifetime:
		return true, "a drill may be using it"
	case journal.IsDrill(v.Run):
	case run == nil && v.Status == volumes.Staged && v.Tags[volumetags.StoreKey] != volumetags.StoreValue(s.StoreURL()):
		return true, "its journal is in " + v.Tags[volumetags.StoreKey]
	case run == nil && p.olderThan > 0:
		return true, "no journal says how long it has been " + string(v.Status)
	}
	if time.Since(since) < p.olderThan {
		return true, fmt.Sprintf("%s only %s ago", v.Status, text.Age(since))
	}
	if v.Status == volumes.Staged {
		return false, "abandoned by " + v.Run
	}
	return false, "retired by " + v.Run
}

// Decisions returns a decision for each retired or staged volume.
func (p *PrunePlan) Decisions() []Decision { return slices.Clone(p.decisions) }

// Execute deletes, under the lock, those of the planned volumes that still may
// go, and returns their ids, also beside an error. It first takes sets of the
// retired ones that hold data, and deletes nothing unless all of those complete.
func (p *PrunePlan) Execute(ctx context.Context) ([]string, error) {
	var deleted []string
	cluster := p.planner.Cluster
	if !slices.ContainsFunc(p.decisions, func(d Decision) bool { return d.Delete }) {
		return deleted, nil
	}
	held, err := lock.Acquire(ctx, p.planner.Store, lock.Cluster, cloud.Caller(ctx, cluster.AWS), "volumes prune", waitingFor(cluster))
	if err != nil {
		return deleted, err
	}
	defer held.Release()
	ctx = held.Context()
	if err := p.planner.unchanged(ctx); err != nil {
		return deleted, err
	}
	found := cluster.View().Read(ctx, open.Volumes|open.Instances) // as they are now
	found.Store, found.Journals = p.planner.Store, p.planner.Journals
	if err := cmp.Or(found.InventoryErr, found.InstancesErr); err != nil {
		return deleted, err
	}
	now, err := (&planner{Planner: placement.Planner{State: found}}).planPrune(p.olderThan)
	if err != nil {
		return deleted, err
	}
	doomed := slices.DeleteFunc(now.decisions, func(d Decision) bool {
		return !d.Delete || !slices.ContainsFunc(p.decisions, func(planned Decision) bool { return planned.Delete && planned.Volume.ID == d.Volume.ID })
	})
	if err := p.saveRetired(ctx, doomed); err != nil {
		return deleted, err
	}
	client := cloud.EC2(cluster.AWS)
	for _, d := range doomed {
		id := d.Volume.ID
		if _, err := client.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &id}); err != nil && !cloud.NotFound(err) {
			return deleted, failure.New("cannot delete %s, after deleting %s: %w", id, text.Count(len(deleted), "volume"), err).Next("Run `lifeboat volumes prune` again.")
		}
		deleted = append(deleted, id)
		progress.Of(cluster, "prune").Say("deleted %s, %s", id, d.Reason)
	}
	return deleted, nil
}

// retiredAfter reports whether a run that came after j, and was abandoned, retired a volume.
func (s *planner) retiredAfter(v volumes.Volume, j *journal.Journal) bool {
	return v.Status == volumes.Retired && slices.Index(s.Journals, s.Journals.Find(v.Run)) > slices.Index(s.Journals, j)
}
