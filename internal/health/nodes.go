package health

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Absence says how an instance falls short of being a Ready node, or is "".
// It goes by instance id, because the restored Node of a dead master, which may
// have the name of its successor, still says Ready.
func (r *Report) Absence(instance string) string {
	absence := "has not joined the cluster"
	for _, node := range r.Nodes {
		if node.Instance == instance && node.Ready {
			return ""
		} else if node.Instance == instance {
			absence = "is not Ready"
		}
	}
	return absence
}

func (a *apiRound) nodes(err error) []check.Result {
	r := a.report
	if err != nil {
		return []check.Result{refused(check.MasterNodes, "the masters' nodes are not known", err), check.Skip(check.WorkerNodes, "the nodes are not known")}
	}
	if r.Nodes == nil {
		r.Nodes = []apiserver.Node{}
	}
	if r.InstancesErr != nil {
		return []check.Result{check.Skip(check.MasterNodes, "the instances are not known"), check.Skip(check.WorkerNodes, "the instances are not known")}
	}
	var late []check.Result
	instances := r.Current(masters.RoleMaster)
	for _, master := range instances {
		a.ours = a.ours || slices.ContainsFunc(r.Nodes, func(n apiserver.Node) bool { return n.Instance == master.ID })
		if absence := r.Absence(master.ID); absence != "" {
			late = append(late, check.Failed(check.MasterNodes, "master %s %s", master.ID, absence).On(master.ID).AsSymptom())
		}
	}
	if len(instances) == 0 {
		late = append(late, check.Failed(check.MasterNodes, "no master is running").AsSymptom())
	}
	return append(check.Or(late, check.Passed(check.MasterNodes, "%s is a Ready node", text.Each(len(instances), "master"))), a.workers())
}

func (a *apiRound) workers() check.Result {
	var late []string
	instances := a.report.Current(masters.RoleNode, masters.RoleAPIServer)
	for _, worker := range instances {
		if a.report.Absence(worker.ID) != "" {
			late = append(late, worker.ID)
		}
	}
	switch {
	case len(instances) == 0:
		return check.Skip(check.WorkerNodes, "no worker is running")
	case len(late) > 0:
		return check.Warned(check.WorkerNodes, "%d of %d workers have not joined or are not Ready: %s", len(late), len(instances), Some(late)).AsSymptom()
	}
	return check.Passed(check.WorkerNodes, "%s is a Ready node", text.Each(len(instances), "worker"))
}

// endpoints holds the kubernetes Service, by which pods reach the API, against the API servers that exist.
func (a *apiRound) endpoints(got []string, err error) check.Result {
	if err != nil {
		return refused(check.Endpoints, "cannot read the kubernetes endpoints", err)
	}
	if a.report.InstancesErr != nil {
		return check.Skip(check.Endpoints, "the instances are not known")
	}
	var want []string
	for _, instance := range a.report.Current(masters.RoleMaster, masters.RoleAPIServer) {
		want = append(want, instance.Address)
		a.ours = a.ours || slices.Contains(got, instance.Address)
	}
	want = lists.Distinct(want)
	switch {
	case len(got) > 0 && len(want) > 0 && strings.Contains(got[0], ":") != strings.Contains(want[0], ":"):
		return check.Skip(check.Endpoints, "the endpoints and the masters' addresses are of different IP families")
	case len(got) == 0 || !slices.Equal(got, want):
		return check.Failed(check.Endpoints, "the kubernetes Service points at %s; the masters are at %s", Some(got), Some(want)).
			WithFix("A master is listed once its API server runs. Stale entries expire within a minute; if they stay, delete their keys under /registry/masterleases/ in etcd. If none matches, check --context.")
	}
	return check.Passed(check.Endpoints, "the kubernetes Service points at the masters: %s", Some(got))
}

// Some lists the first few of names.
func Some(names []string) string {
	const few = 6
	switch {
	case len(names) == 0:
		return "nothing"
	case len(names) > few:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, ", ")
}
