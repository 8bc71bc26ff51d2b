package health

import (
	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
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
		WithFix("Replace them: `%s`. If kops stalls, add --cloudonly, which does not drain.", roll)
	if expect.WorkersPending {
		result.Status = check.Warn
	}
	return []check.Result{result}
}
