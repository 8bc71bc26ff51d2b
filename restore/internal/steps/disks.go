package steps

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/text"
)

// ErrWorkloads marks a run that has brought etcd back, and not every application.
var ErrWorkloads = errors.New("some Pods cannot start")

func (r *Run) restore() disks.Restore { return disks.LastRestore(append(r.Earlier, r.Journal)) }

// mendDisks makes the disks agree with the restored objects. It goes by the live API, so any process can repeat it.
// troubled says what is left.
func (r *Run) mendDisks(ctx context.Context) (troubled, err error) {
	j := r.Journal
	if !j.StopsMasters() {
		return nil, nil
	}
	api, err := r.Probe.API()
	if api == nil {
		r.skipDisks(err)
		return nil, nil
	}
	left, total, err := disks.In(r.Cluster.AWS, r.Cluster.Name).Fix(ctx, api, r.restore(), r.tell())
	if errors.Is(err, apiserver.ErrForbidden) {
		r.skipDisks(err)
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("the pods' disks were not compared with EC2: %w", err)
	}
	j.DisksCompared, j.TroubledDisks = true, r.restore().Troubled(left)
	results := r.restore().Check(left, total)
	r.Checks = append(r.Checks, results...)
	failed := check.Failures(results)
	if len(failed) == 0 {
		return nil, nil
	}
	return failure.Unhealthy("%s is done and the cluster serves, but %w, for trouble with %s: %s", j.ID, ErrWorkloads, text.Count(len(j.TroubledDisks), "disk"), failed[0].Detail).
		Next("%s `lifeboat verify` lists them all.", failed[0].Fix), nil
}

// skipDisks is for a run that has no kubeconfig, or one whose user may not list volumes.
func (r *Run) skipDisks(why error) {
	r.Checks = append(r.Checks, check.Skip(check.Workloads, "the pods' disks cannot be compared with EC2: %v", why).On("disks"))
	if r.Journal.Objects["persistentvolumeclaims"] > 0 {
		r.note("the pods' disks were not compared with EC2, so some Pods may not start. Run `lifeboat verify` with an administrator's kubeconfig")
	}
}
