package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/text"
)

// planWorkers finds the workers that are newer than the data that j goes back to, and
// so have no Node in it. It records them in j, and says what becomes of them.
func (s *planner) planWorkers(j *journal.Journal) []string {
	since := s.dataTime(j)
	if since.IsZero() || !j.StopsMasters() {
		return nil
	}
	workers := s.Workers()
	j.Unjoined, j.DownSince = nil, s.downSince(j)
	underKarpenter := 0
	for _, worker := range workers {
		switch {
		case !worker.Launched.After(since) || j.NeverRegistered(worker.Launched) || s.rebuild != nil && s.rebuild.Keeps(worker.ID):
		case worker.UnderKarpenter():
			underKarpenter++
		default:
			j.Unjoined = append(j.Unjoined, worker.ID)
		}
	}
	var notes []string
	newer := func(n int) string {
		return fmt.Sprintf("Newer than the data: %d of %s", n, text.Count(len(workers), "worker"))
	}
	if len(j.Unjoined) > 0 {
		notes = append(notes, newer(len(j.Unjoined))+". Such a worker has no Node afterwards and does not join again by itself, "+
			"so its pods are lost to the cluster. The result gives the commands that replace it.")
	}
	if underKarpenter > 0 {
		notes = append(notes, newer(underKarpenter)+", under Karpenter. Soon after the API is back, Karpenter terminates "+
			"each such worker without draining it, and its pods are down until new workers are up.")
	}
	return notes
}

func runningWorkers(ctx context.Context, cluster *open.View) ([]masters.Instance, error) {
	workers, err := cluster.Fleet.InstancesOf(ctx, masters.RoleNode)
	return slices.DeleteFunc(workers, func(w masters.Instance) bool { return !w.Running() }), err
}

// dataTime returns when the data that a run goes back to was current, or the zero time.
func (s *planner) dataTime(j *journal.Journal) time.Time {
	if undone := s.Journals.Find(j.Undoes); undone != nil {
		return undone.Started
	}
	return j.SetTime
}

// apiServerNotes says which API-server groups stop with the masters.
func apiServerNotes(j *journal.Journal) []string {
	if len(j.APIServerGroups) == 0 {
		return nil
	}
	names := lists.Map(j.APIServerGroups, func(g journal.Group) string { return g.Name })
	return []string{"The API servers of " + strings.Join(names, ", ") + " stop with the masters, and start again after step join. " +
		"If your role may not scale them, they keep running with stale caches, and the run warns you."}
}

// withoutGoneWorkers returns j without the unjoined workers that have been replaced since.
func withoutGoneWorkers(ctx context.Context, cluster *open.View, j *journal.Journal) *journal.Journal {
	if len(j.Unjoined) == 0 {
		return j
	}
	workers, err := runningWorkers(ctx, cluster)
	if err != nil {
		return j
	}
	now := *j
	now.Unjoined = slices.DeleteFunc(slices.Clone(j.Unjoined), func(id string) bool {
		return !slices.ContainsFunc(workers, func(w masters.Instance) bool { return w.ID == id })
	})
	return &now
}

// frozenWorkerNotes says what a run that takes etcd's revision backwards does to the workers.
func (s *planner) frozenWorkerNotes(j *journal.Journal) []string {
	if j.RevisionBumped() || j.InOutage || len(s.Workers()) == 0 {
		return nil
	}
	return []string{"This is no rebuild, so no pod starts or stops afterwards until you have replaced " + text.Each(len(s.Workers()), "worker") + "."}
}
