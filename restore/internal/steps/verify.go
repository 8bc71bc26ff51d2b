package steps

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/volumes"
)

// verify waits for the cluster to be healthy on the placed volumes. It retires again
// a volume whose tags were put back meanwhile, and then sees to the pods' disks.
func (r *Run) verify(ctx context.Context) (err error) {
	j, wait := r.Journal, r.Wait
	if !r.deadline.IsZero() {
		wait = max(time.Until(r.deadline), 0)
	}
	// An earlier process may have stopped halfway through a sweep, which no check would show.
	resumed := r.deadline.IsZero()
	expect := r.Expectation()
	r.Checks, err = health.Await(ctx, wait, r.tell(), func(ctx context.Context) ([]check.Result, error) {
		report := r.Probe.Look(ctx, expect)
		r.findUnjoined(report)
		j.Served = j.Served || report.Serving[kops.MainEtcd]
		results := report.Checks
		if resumed || len(check.Failures(results)) > 0 {
			resumed = false
			if err := r.sweep(ctx); err != nil && ctx.Err() == nil {
				r.note("could not look for revived volumes: %s", cloud.Brief(err))
			}
		}
		return results, context.Cause(ctx)
	})
	if errors.Is(err, failure.ErrUnhealthy) && j.Served {
		return errors.Join(err, r.save(ctx))
	}
	if err != nil {
		return err
	}
	troubled, err := r.mendDisks(ctx)
	if err != nil {
		return err
	}
	j.Healthy = time.Now().UTC()
	if !r.CloudOnly { // AWS cannot show that the volumes hold any data
		j.Outcome = journal.Verified
	}
	return cmp.Or(r.save(ctx), troubled)
}

// findUnjoined puts what the API shows in place of the plan's estimate. A worker that
// was launched in the outage still joins by itself, and Karpenter removes its own.
func (r *Run) findUnjoined(report *health.Report) {
	if len(report.Nodes) == 0 || report.InstancesErr != nil || report.Foreign {
		return
	}
	j := r.Journal
	j.Unjoined = nil
	for _, worker := range report.Current(masters.RoleNode) {
		joined := slices.ContainsFunc(report.Nodes, func(n apiserver.Node) bool { return n.Instance == worker.ID })
		registered := worker.Launched.Before(j.LastBegan(journal.Stop)) && !j.NeverRegistered(worker.Launched)
		if !joined && registered && worker.Running() && !worker.UnderKarpenter() {
			j.Unjoined = append(j.Unjoined, worker.ID)
		}
	}
}

// Expectation returns what the cluster must show for the run to be verified.
func (r *Run) Expectation() health.Expectation {
	expect := health.Expectation{Volumes: r.Expected, SystemUID: r.Journal.SystemUID}
	// The run has done its part, and replacing the workers is among the tasks that it leaves.
	expect.Rewind, expect.WorkersPending = append(r.Earlier, r.Journal).Rewind(), true
	expect.Restored = r.restore()
	if expect.Volumes == nil {
		expect.Volumes = r.Journal.Expected()
	}
	return expect
}

func (r *Run) sweep(ctx context.Context) error {
	v, err := r.look(ctx)
	if err != nil {
		return err
	}
	// Days may have passed, so a volume that someone has taken lifeboat's tags off is theirs.
	halfway := slices.DeleteFunc(v.unmarked(r.Journal), func(volume volumes.Volume) bool { return volume.Tags[volumetags.InertCluster] != r.Cluster.Name })
	return r.retireUnplanned(ctx, append(r.unused(v), halfway...), v)
}

// unused returns the unplanned volumes that no master holds and no member needs.
func (r *Run) unused(v view) []volumes.Volume {
	expected := r.Journal.Expected()
	return slices.DeleteFunc(v.unplanned(r.Journal), func(other volumes.Volume) bool {
		return other.Instance != "" || !r.mounted(v, expected[other.Member])
	})
}
