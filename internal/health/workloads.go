package health

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
)

// frozenWorkers fails while a worker runs that has seen a later revision than etcd
// now has. Its kubelet's watches get no error and no event, and its Node stays Ready.
func (r *Report) frozenWorkers(expect Expectation) []check.Result {
	run := expect.Rewind
	if run == nil {
		return nil
	}
	if r.InstancesErr != nil {
		return []check.Result{readFailed(check.Workloads, r.InstancesErr)}
	}
	var frozen []string
	for _, worker := range r.Current(masters.RoleNode, masters.RoleAPIServer) {
		if worker.Launched.Before(run.LastBegan(journal.Stop)) {
			frozen = append(frozen, worker.ID)
		}
	}
	if len(frozen) == 0 {
		return []check.Result{check.Passed(check.Workloads, "no worker from before %s runs", run.ID)}
	}
	roll := kops.Roll(r.Cluster.Name, r.Cluster.State, run.APIServers)
	result := check.Failed(check.Workloads, "no pod starts or stops on %s from before %s, which took etcd's revision backwards: %s",
		text.Count(len(frozen), "worker"), run.ID, Some(frozen)).
		WithFix("Replace them: `%s`. If kops stalls, add --cloudonly, which does not drain.", roll).CuredBy(roll)
	if expect.WorkersPending {
		result.Status = check.Warn
	}
	return []check.Result{result}
}

// diskChecks compares the disks that the API's objects name with EC2.
func (p *Probe) diskChecks(ctx context.Context, expect Expectation) []check.Result {
	ctx, cancel := context.WithTimeout(ctx, 2*awsLimit)
	defer cancel()
	storage, err := disks.Read(ctx, p.api.Load())
	var found map[string]disks.Disk
	if err == nil {
		found, err = disks.In(p.cluster.AWS, p.cluster.Name).Find(ctx, disks.IDs(storage.Volumes))
	}
	if err != nil {
		return []check.Result{check.Skip(check.Workloads, "the pods' disks cannot be compared with EC2: %s", cloud.Brief(err)).On("disks")}
	}
	return expect.Restored.Check(storage.Compare(found, expect.Restored), len(storage.Volumes))
}
