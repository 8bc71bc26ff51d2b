package health

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// QuorumWithout says, for each etcd cluster, whether it keeps its quorum with one
// member and some masters gone. Only a member that was seen to serve counts.
func (r *Report) QuorumWithout(member volumes.Member, leaving []string) []check.Result {
	if r.Inventory == nil {
		return []check.Result{check.Failed(check.Quorum, "cannot tell which master has which member: %v", r.InventoryErr).WithFix(askDoctor)}
	}
	stays := func(m volumes.Member) bool {
		leaves := func(v volumes.Volume) bool { return slices.Contains(leaving, v.Instance) }
		return m != member && slices.Contains(r.Healthy, m) && !slices.ContainsFunc(r.Inventory.Live(m), leaves)
	}
	var results []check.Result
	for _, name := range r.Etcds() {
		members := r.Members(name)
		all, need := len(members), kops.Majority(len(members))
		seen := slices.ContainsFunc(r.Healthy, func(m volumes.Member) bool { return m.Etcd == name })
		staying := slices.DeleteFunc(members, func(m volumes.Member) bool { return !stays(m) })
		result := check.Passed(check.Quorum, "%s keeps its quorum on %s", name, kops.List(staying))
		switch {
		case all == 1:
			result = check.Failed(check.Quorum, "%s has only one member, so nothing would serve or hold its data", name).
				WithFix("A cluster with one master needs a restore: `lifeboat doctor` names the source that loses least.")
		case !seen:
			result = check.Failed(check.Quorum, "no member of %s is seen to serve", name).
				WithFix("If it does serve, use a kubeconfig that may port-forward in kube-system, or pass --etcd-endpoints. Otherwise run `lifeboat doctor`.")
		case len(staying) < need:
			result = check.Failed(check.Quorum, "%s would keep only %d of its %d members, and a quorum is %d", name, len(staying), all, need).
				WithFix("Another member does not serve, and must come back first. `lifeboat doctor` says which.")
		}
		results = append(results, result.On(name))
	}
	return results
}
