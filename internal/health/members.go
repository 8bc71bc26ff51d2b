package health

import (
	"context"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// etcdRound is one look at the etcd layer.
type etcdRound struct {
	probe  *Probe
	report *Report
	expect Expectation

	contacts []contact
	results  []check.Result
	reached  bool
	serving  map[string]bool
	healthy  []volumes.Member
	versions map[string][]string
	uid      observedUID
}

func (e *etcdRound) run(ctx context.Context) {
	if e.probe.noEtcd != nil {
		e.results = []check.Result{check.Skip(check.Etcd, "%v", e.probe.noEtcd)}
		return
	}
	names := e.report.Etcds()
	e.contacts = e.probe.contactAll(ctx, e.report.Current(masters.RoleMaster), names)
	e.reached = slices.ContainsFunc(e.contacts, contact.answered)
	if e.results = e.endpoints(); !e.reached {
		return
	}
	e.serving = map[string]bool{}
	e.versions = map[string][]string{}
	for _, q := range wait.Gather(names, func(name string) *quorum { return e.checkCluster(ctx, name) }) {
		e.results = append(e.results, q.results...)
		for _, member := range q.healthy() {
			e.healthy = append(e.healthy, member.name)
			e.versions[q.etcd] = append(e.versions[q.etcd], member.Version)
		}
		if q.judged {
			e.serving[q.etcd] = q.serving
		}
		if q.etcd == kops.MainEtcd {
			e.uid = q.uid
		}
	}
}

// endpoints judges the layer's reach. What the operator named must work; what
// lifeboat only tried may be behind a firewall.
func (e *etcdRound) endpoints() []check.Result {
	const access = "If the member runs, check the endpoint or tunnel, and that the certificates are this cluster's. Write http:// for an etcd without TLS."
	var failed []check.Result
	answers := 0
	for _, c := range e.contacts {
		address := c.endpoint.String()
		switch {
		case c.err == nil && !slices.ContainsFunc(e.report.Roster, c.is):
			failed = append(failed, check.Failed(check.Etcd, "%s answers as %q, which is no member of this cluster", address, c.member.Name()).On(address).WithFix(access))
		case c.err == nil:
			answers++
		case c.endpoint.Named || !e.reached && e.probe.ownFiles && !c.closed():
			failed = append(failed, check.Failed(check.Etcd, "this endpoint does not answer: %v", c.err).On(address).WithFix(access))
		}
	}
	switch {
	case len(failed) > 0:
		return failed
	case answers > 0:
		return []check.Result{check.Passed(check.Etcd, "%s answered", text.Count(answers, "endpoint"))}
	case len(e.contacts) == 0:
		return []check.Result{check.Skip(check.Etcd, "no running master is known")}
	}
	telling := max(0, slices.IndexFunc(e.contacts, func(c contact) bool { return !c.closed() }))
	return []check.Result{check.Skip(check.Etcd, "no member answers on the masters' ports: %v", e.contacts[telling].err).
		WithFix("kops keeps these ports closed. Use a kubeconfig that may port-forward in kube-system, or open tunnels to the masters and pass --etcd-endpoints.")}
}

// checkCluster judges one etcd cluster.
func (e *etcdRound) checkCluster(ctx context.Context, name string) *quorum {
	q := &quorum{etcd: name, expect: e.expect}
	var silent []volumes.Member
	roster := e.report.Members(name)
	for _, member := range roster {
		if i := slices.IndexFunc(e.contacts, func(c contact) bool { return c.is(member) }); i >= 0 {
			q.members = append(q.members, &memberStatus{Member: e.contacts[i].member, name: member, host: e.host(member)})
		} else {
			silent = append(silent, member)
		}
	}
	if len(q.members) == 0 && !e.refuses(name) {
		q.results = []check.Result{check.Skip(check.EtcdMembers, "no member of etcd cluster %s was reached", name).On(name)}
		return q
	}
	q.judged = true
	for _, member := range silent {
		q.results = append(q.results, e.explainNoAnswer(member))
	}
	q.judge(ctx)
	return q
}

// refuses reports whether masters whose other etcd ports answer have nothing on this one.
func (e *etcdRound) refuses(name string) bool {
	return slices.ContainsFunc(e.contacts, func(c contact) bool { return c.etcd == name && errors.Is(c.err, dial.ErrRefused) }) && !e.onlyForwarded()
}

// explainNoAnswer explains a member that no endpoint turned out to be.
func (e *etcdRound) explainNoAnswer(member volumes.Member) check.Result {
	if len(e.probe.named) > 0 && !slices.ContainsFunc(e.contacts, func(c contact) bool { return c.err != nil }) {
		return check.Skip(check.EtcdMembers, "member %s is at none of --etcd-endpoints", member).On(member.String())
	}
	host := e.host(member)
	result := check.Failed(check.EtcdMembers, "member %s does not answer", member).On(member.String()).
		WithFix("If this lasts, %s. A member that runs and never answers is stuck: `lifeboat repair member %s` replaces it.", readLog(member, host), member)
	for _, c := range e.contacts {
		if c.etcd == member.Etcd && c.instance == host && c.err != nil {
			if c.closed() && e.onlyForwarded() { // the API failed, which says nothing of the member
				return check.Skip(check.EtcdMembers, "member %s was not reached: %v", member, c.err).On(member.String())
			}
			result.Detail += ": " + c.err.Error()
		}
	}
	return result
}

// onlyForwarded reports that no member was reached except through the API.
func (e *etcdRound) onlyForwarded() bool {
	return !slices.ContainsFunc(e.contacts, func(c contact) bool { return c.answered() && c.endpoint.Pod == "" })
}

// host returns the id of the master that holds a member's volume, or "".
func (e *etcdRound) host(member volumes.Member) string {
	if e.report.Inventory == nil {
		return ""
	}
	for _, v := range e.report.Inventory.Live(member) {
		if holder, ok := e.report.RunningHolder(v); ok {
			return holder.ID
		}
	}
	return ""
}

func readLog(member volumes.Member, host string) string {
	if host == "" {
		return "read " + etcd.Log(member.Etcd) + " on its master"
	}
	return "read " + etcd.Log(member.Etcd) + " on " + host
}
