package health

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// CanTell reports whether Serves has any means to ask an etcd cluster. The
// means may yet prove to be out of reach.
func (p *Probe) CanTell(etcd string) bool {
	return p.noEtcd == nil || p.api.Load() != nil && apiserver.Stores(etcd)
}

// Serves reports whether a linearizable read of an etcd cluster succeeds now:
// directly, else through the Kubernetes API, else through some master's own.
func (p *Probe) Serves(ctx context.Context, etcd string) bool {
	if !p.CanTell(etcd) {
		return false
	}
	p.renewAPI()
	instances := p.masters(ctx)
	if p.serving(ctx, instances, etcd) != nil {
		return true
	}
	if p.api.Load() == nil || !apiserver.Stores(etcd) {
		return false
	}
	read := func(c *apiserver.Client) error { return c.Read(ctx, etcd) }
	return read(p.api.Load()) == nil || slices.Contains(wait.Gather(p.masterAPIs(instances...), read), nil)
}

// masters returns the current masters, or none if AWS does not say.
func (p *Probe) masters(ctx context.Context) []masters.Instance {
	ctx, cancel := context.WithTimeout(ctx, awsLimit)
	defer cancel()
	instances, _ := p.cluster.Fleet.Instances(ctx)
	return current(instances, masters.RoleMaster)
}

// serving returns a member of an etcd cluster through which a read succeeds, or nil.
func (p *Probe) serving(ctx context.Context, instances []masters.Instance, name string) *etcd.Member {
	if p.noEtcd != nil {
		return nil
	}
	reach := p.contact
	if !apiserver.Stores(name) { // for the others, a read through the API is the shorter way
		reach = p.contactAll
	}
	members := wait.Gather(reach(ctx, instances, []string{name}), func(c contact) *etcd.Member {
		if !c.in(name) {
			return nil
		}
		if _, err := c.member.Read(ctx); err != nil {
			return nil
		}
		return c.member
	})
	return lists.First(members, func(m *etcd.Member) bool { return m != nil })
}

// CountObjects returns how many objects of each resource the etcd cluster main
// holds now. Resources are named as package registry names them. Through etcd
// all are counted; through the API, those that it lists.
func (p *Probe) CountObjects(ctx context.Context, resources []string) (map[string]int, error) {
	if p.cloudOnly {
		return nil, p.noAPI
	}
	if member := p.serving(ctx, p.masters(ctx), kops.MainEtcd); member != nil {
		counts := map[string]int{}
		for _, resource := range resources {
			counts[resource] = 0
		}
		if err := member.Count(ctx, counts); err != nil {
			return nil, fmt.Errorf("cannot count the objects in etcd: %w", err)
		}
		return counts, nil
	}
	if p.api.Load() == nil {
		return nil, fmt.Errorf("etcd is not reachable, and %w", p.noAPI)
	}
	return p.api.Load().Count(ctx, resources)
}

// Main returns a member of the etcd cluster that holds the Kubernetes objects, directly or through the API.
func (p *Probe) Main(ctx context.Context) (*etcd.Member, error) {
	if p.noEtcd != nil {
		return nil, p.noEtcd
	}
	var instances []masters.Instance
	if len(p.named) == 0 {
		instances = p.masters(ctx)
	}
	var why error
	for _, c := range p.contactAll(ctx, instances, []string{kops.MainEtcd}) {
		holds := false
		if c.answered() {
			_, holds, c.err = c.member.SystemUID(ctx)
		}
		if holds {
			return c.member, nil
		}
		why = cmp.Or(why, c.err)
	}
	return nil, cmp.Or(why, errors.New("no member of etcd main was found"))
}
