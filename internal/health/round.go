package health

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// Report is one round's checks and the facts behind them.
type Report struct {
	// State has the volumes and the instances, or why not.
	*open.State
	Checks []check.Result
	// Roster is known from the spec even when the volumes are not.
	Roster []volumes.Member

	// Expected is what the round was held to.
	Expected Expectation
	// APIErr is nil if the kubeconfig's server is ready, or was not asked.
	APIErr error
	// Foreign reports that the API knows none of the masters, so it may be another cluster's.
	Foreign bool
	// Nodes is nil if they could not be listed.
	Nodes []apiserver.Node
	// Serving says of each etcd cluster whether a linearizable read succeeded.
	// One that nothing could be learned of is absent.
	Serving map[string]bool
	// Healthy holds the members that were seen to serve, by themselves or through their master's own API.
	Healthy []volumes.Member
	// Versions holds, for each etcd cluster, the etcd version of each member that answers and serves.
	Versions map[string][]string
}

// Check looks at every layer once.
func (p *Probe) Check(ctx context.Context, expect Expectation) []check.Result {
	results := p.Look(ctx, expect).Checks
	for i, result := range results {
		if result.Unexplained {
			results[i].Fix = strings.TrimSpace(result.Fix + " " + askDoctor)
		}
	}
	return results
}

// Look is Check for callers that draw their own conclusions.
func (p *Probe) Look(ctx context.Context, expect Expectation) *Report {
	view := p.cluster.View()
	if p.state != nil {
		view = p.cluster.WithSpec(ctx, p.state)
	}
	limited, cancel := context.WithTimeout(ctx, awsLimit)
	defer cancel()
	return p.Judge(ctx, view.Read(limited, open.Volumes|open.Instances), expect)
}

// Judge is Look for a caller that has read the volumes and the instances.
func (p *Probe) Judge(ctx context.Context, found *open.State, expect Expectation) *Report {
	p.renewAPI()
	report := &Report{State: found, Roster: p.roster(found, expect), Expected: expect}
	report.Checks = append(report.cloudChecks(expect), report.frozenWorkers(expect)...)
	api, members := &apiRound{probe: p, report: report, expect: expect}, &etcdRound{probe: p, report: report, expect: expect}
	wait.Together(func() { api.run(ctx) }, func() { members.run(ctx) })

	report.Serving = map[string]bool{}
	for _, serving := range []map[string]bool{api.serving, members.serving} {
		for name, serves := range serving {
			report.Serving[name] = report.Serving[name] || serves
		}
	}
	report.Versions = members.versions
	report.Healthy = kops.Roster(members.healthy, api.healthy)
	report.Checks = slices.Concat(report.Checks, api.results, members.results)
	if api.reached && report.APIErr == nil && !report.Foreign && !expect.WorkersPending {
		report.Checks = append(report.Checks, p.diskChecks(ctx, expect)...)
	}
	if !p.cloudOnly {
		report.Checks = append(report.Checks, systemUID(expect.SystemUID, api.uid, members.uid))
	}
	_, mainSeen := members.serving[kops.MainEtcd]
	switch {
	case p.cloudOnly && (report.InventoryErr != nil || report.InstancesErr != nil):
		report.Checks = append(report.Checks, check.Failed(check.Evidence, "AWS could not be read, and nothing else was asked").
			WithFix("Fix the access to AWS, or leave out --cloudonly."))
	case !p.cloudOnly && !api.reached && !mainSeen: // from a worker, cilium's etcd is often all that answers
		report.Checks = append(report.Checks, check.Failed(check.Evidence, "neither the Kubernetes API nor etcd cluster main was reached").
			AsSymptom().WithFix("To reach the cluster, export a kubeconfig or pass --etcd-endpoints; --cloudonly checks only what AWS shows."))
	}
	return report
}

// observedUID is a UID of kube-system as one layer saw it. The zero value is none.
type observedUID struct {
	uid string
	// missing reports that the layer works and has no such namespace.
	missing bool
}

func systemUID(want string, observed ...observedUID) check.Result {
	const fix = "The cluster does not serve the data that it should. Check that --context names this cluster."
	result := check.Skip(check.SystemUID, "the kube-system namespace could not be read")
	if want == "" {
		return check.Skip(check.SystemUID, "the UID that kube-system should have is not known")
	}
	for _, seen := range observed {
		switch {
		case seen.missing:
			return check.Failed(check.SystemUID, "there is no kube-system namespace; the set's has UID %s", want).WithFix(fix).AsSymptom()
		case seen.uid == want:
			result = check.Passed(check.SystemUID, "kube-system has the set's UID, %s", want)
		case seen.uid != "":
			return check.Failed(check.SystemUID, "kube-system has UID %s; the set's is %s", seen.uid, want).WithFix(fix).AsSymptom()
		}
	}
	return result
}

// Etcds returns the names of the etcd clusters, main first.
func (r *Report) Etcds() []string {
	return slices.Compact(lists.Map(r.Roster, func(member volumes.Member) string { return member.Etcd }))
}

// Members returns the members of one etcd cluster.
func (r *Report) Members(etcd string) []volumes.Member {
	return slices.DeleteFunc(slices.Clone(r.Roster), func(m volumes.Member) bool { return m.Etcd != etcd })
}

// Current returns the instances of these roles that run or are about to.
func (r *Report) Current(roles ...string) []masters.Instance {
	return current(r.Instances, roles...)
}

func current(instances []masters.Instance, roles ...string) []masters.Instance {
	return slices.DeleteFunc(slices.Clone(instances), func(i masters.Instance) bool {
		return !slices.Contains(roles, i.Role) || !i.Running() && i.State != "pending"
	})
}
