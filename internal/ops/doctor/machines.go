package doctor

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// booting names the masters that need time, unless something else explains why they are not up.
func (s *examination) booting(explained bool) []check.Result {
	const fix = "A master may take 11 minutes to turn Ready, and logs network errors meanwhile. If its id keeps changing, its group is replacing it: read its console output."
	young := s.Young()
	if s.InstancesErr != nil {
		return health.NotChecked(check.Booting, s.InstancesErr)
	} else if explained && len(young) > 0 {
		return []check.Result{check.Skip(check.Booting, "some masters are new, but waiting will not fix what else was found")}
	}
	var found []check.Result
	for _, master := range s.Current(masters.RoleMaster) {
		age := text.Age(master.Launched)
		if slices.ContainsFunc(young, func(i masters.Instance) bool { return i.ID == master.ID }) {
			found = append(found, check.Failed(check.Booting, "master %s was launched %s ago and is not up yet", master.ID, age).On(master.ID).WithFix(fix))
		} else if s.Nodes == nil && len(s.Serving) == 0 && time.Since(master.Launched) < health.BootTime {
			found = append(found, check.Warned(check.Booting, "master %s was launched %s ago and may not be up yet", master.ID, age).On(master.ID).WithFix(fix))
		}
	}
	return check.Or(found, check.Passed(check.Booting, "no master is seen to be booting"))
}

// lateWorkers is the resource of the one finding for all workers that have not joined.
const lateWorkers = "workers"

func (s *examination) joined() []check.Result {
	const logs = "`journalctl -u kops-configuration -u kubelet` and /var/log/cloud-init-output.log"
	if s.InstancesErr != nil {
		return health.NotChecked(check.NotJoined, s.InstancesErr)
	}
	var found []check.Result
	for _, master := range s.Stuck(masters.RoleMaster) {
		found = append(found, check.Failed(check.NotJoined, "master %s was launched %s ago and %s", master.ID, text.Age(master.Launched), s.Lag(master)).On(master.ID).
			WithFix("If no cause is named, read %s on %s, then /var/log/etcd.log.", logs, master.ID))
	}
	workers := s.Stuck(masters.RoleNode, masters.RoleAPIServer)
	ids := lists.Map(workers, func(worker masters.Instance) string { return worker.ID })
	if len(ids) > 0 {
		found = append(found, check.Failed(check.NotJoined, "after more than %s, these workers have not joined or are not Ready: %s", text.Duration(health.BootTime), health.Some(ids)).On(lateWorkers).
			WithFix("If no cause is named, read %s on %s.", logs, ids[0]))
	}
	if s.Nodes == nil {
		return check.Or(found, check.Skip(check.NotJoined, "the nodes could not be listed"))
	}
	return check.Or(found, check.Passed(check.NotJoined, "every machine older than %s is a Ready node", text.Duration(health.BootTime)))
}

func (s *examination) context() []check.Result {
	if !s.Foreign {
		return nil
	}
	return []check.Result{check.Failed(check.Context, "the Kubernetes API that was asked knows none of this cluster's masters, so what it says is left out of the verdict").
		WithFix("Check --context and --kubeconfig, or run `kops export kubeconfig --admin` for this cluster.")}
}
