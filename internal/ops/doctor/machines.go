package doctor

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// bootTime is how long a machine may take to turn Ready. Masters are known to need 11 minutes.
const bootTime = 15 * time.Minute

// lag says how an instance is seen not to be up, or is "". With the API down,
// all that shows of a master's boot is whether it has taken a volume.
func (s *examination) lag(instance masters.Instance) string {
	switch {
	case s.Nodes != nil:
		return s.Absence(instance.ID)
	case instance.Role == masters.RoleMaster && s.Inventory != nil && !s.holdsVolume(instance) && s.volumeFreeIn(instance.Zone):
		return "has not taken an etcd volume"
	}
	return ""
}

func (s *examination) holdsVolume(instance masters.Instance) bool {
	return slices.ContainsFunc(s.Inventory.Volumes, func(v volumes.Volume) bool { return v.Instance == instance.ID })
}

func (s *examination) volumeFreeIn(zone string) bool {
	return slices.ContainsFunc(s.Inventory.Volumes, func(v volumes.Volume) bool { return v.Status == volumes.Live && v.Zone == zone && v.Instance == "" })
}

// stuck returns the instances of these roles that have had time to come up and have not.
func (s *examination) stuck(roles ...string) []masters.Instance {
	return slices.DeleteFunc(s.Current(roles...), func(i masters.Instance) bool { return time.Since(i.Launched) < bootTime || s.lag(i) == "" })
}

// young returns the masters that are not up and may yet be.
func (s *examination) young() []masters.Instance {
	return slices.DeleteFunc(s.Current(masters.RoleMaster), func(i masters.Instance) bool {
		return time.Since(i.Launched) >= bootTime || s.lag(i) == "" && !s.silent()
	})
}

// booting names the masters that need time, unless something else explains why they are not up.
func (s *examination) booting(explained bool) []check.Result {
	const fix = "A master may take 11 minutes to turn Ready, and logs network errors meanwhile. If its id keeps changing, its group is replacing it: read its console output."
	young := s.young()
	if s.InstancesErr != nil {
		return notChecked(checkBooting, s.InstancesErr)
	} else if explained && len(young) > 0 {
		return []check.Result{check.Skip(checkBooting, "some masters are new, but waiting will not fix what else was found")}
	}
	var found []check.Result
	for _, master := range s.Current(masters.RoleMaster) {
		age := text.Age(master.Launched)
		if slices.ContainsFunc(young, func(i masters.Instance) bool { return i.ID == master.ID }) {
			found = append(found, check.Failed(checkBooting, "master %s was launched %s ago and is not up yet", master.ID, age).On(master.ID).WithFix(fix))
		} else if s.Nodes == nil && len(s.Serving) == 0 && time.Since(master.Launched) < bootTime {
			found = append(found, check.Warned(checkBooting, "master %s was launched %s ago and may not be up yet", master.ID, age).On(master.ID).WithFix(fix))
		}
	}
	return check.Or(found, check.Passed(checkBooting, "no master is seen to be booting"))
}

func (s *examination) joined() []check.Result {
	const logs = "`journalctl -u kops-configuration -u kubelet` and /var/log/cloud-init-output.log"
	if s.InstancesErr != nil {
		return notChecked(checkJoined, s.InstancesErr)
	}
	var found []check.Result
	for _, master := range s.stuck(masters.RoleMaster) {
		found = append(found, check.Failed(checkJoined, "master %s was launched %s ago and %s", master.ID, text.Age(master.Launched), s.lag(master)).On(master.ID).
			WithFix("If no cause is named, read %s on %s, then /var/log/etcd.log.", logs, master.ID))
	}
	workers := s.stuck(masters.RoleNode, masters.RoleAPIServer)
	ids := lists.Map(workers, func(worker masters.Instance) string { return worker.ID })
	if len(ids) > 0 {
		found = append(found, check.Failed(checkJoined, "after more than %s, these workers have not joined or are not Ready: %s", text.Duration(bootTime), health.Some(ids)).On("workers").
			WithFix("If no cause is named, read %s on %s.", logs, ids[0]))
	}
	if s.Nodes == nil {
		return check.Or(found, check.Skip(checkJoined, "the nodes could not be listed"))
	}
	return check.Or(found, check.Passed(checkJoined, "every machine older than %s is a Ready node", text.Duration(bootTime)))
}

func (s *examination) context() []check.Result {
	if !s.Foreign {
		return nil
	}
	return []check.Result{check.Failed(checkContext, "the Kubernetes API that was asked knows none of this cluster's masters, so what it says is left out of the verdict").
		WithFix("Check --context and --kubeconfig, or run `kops export kubeconfig --admin` for this cluster.")}
}
