package steps

import (
	"context"
	"errors"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/text"
)

// ErrWorkloads marks a run that has brought etcd back, and not every application.
var ErrWorkloads = errors.New("some Pods cannot start")

// mendDisks makes the disks agree with the restored objects. It goes by the live API, so it needs nothing from the journal.
// troubled says what is left.
func (r *Run) mendDisks(ctx context.Context) (troubled, err error) {
	j := r.Journal
	api, _ := r.Probe.API()
	if api == nil || !api.Usable() || !j.StopsMasters() {
		return nil, nil
	}
	restore := disks.Restore{Stopped: j.LastBegan(journal.Stop), Started: j.LastBegan(journal.Start)}
	left, total, err := disks.In(r.Cluster.AWS, r.Cluster.Name).Mend(ctx, api, restore, r.tell())
	if ctx.Err() == nil && (errors.Is(err, apiserver.ErrForbidden) || !apiserver.Answered(err) && total == 0 && cloud.Code(err) == "") {
		// The run was verified through etcd alone, or as a user who may not list volumes.
		r.Checks = append(r.Checks, check.Skip(check.Workloads, "the pods' disks cannot be compared with EC2: %v", err).On("disks"))
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	results := disks.Check(left, total, restore.Stopped)
	r.Checks = append(r.Checks, results...)
	failed := check.Failures(results)
	if len(failed) == 0 {
		return nil, nil
	}
	return failure.Unhealthy("%s is done and the cluster serves, but %w, for trouble with %s: %s", j.ID, ErrWorkloads, text.Count(len(failed), "disk"), failed[0].Detail).
		Next("%s `lifeboat verify` lists them all.", failed[0].Fix), nil
}
