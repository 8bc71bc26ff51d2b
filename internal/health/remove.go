package health

import (
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// ReachedEtcd reports whether members of an etcd cluster answered by themselves, and not only the API.
func (r *Report) ReachedEtcd(name string) bool {
	return slices.ContainsFunc(r.Checks, func(c check.Result) bool { return c.ID == check.EtcdLeader && c.Resource == name })
}

// RemoveMember removes a member that is down from its etcd cluster, by asking
// one of the others. A member that etcd does not list is no error.
func (p *Probe) RemoveMember(ctx context.Context, member volumes.Member) error {
	if p.noEtcd != nil {
		return p.noEtcd
	}
	contacts := p.contactAll(ctx, p.masters(ctx), []string{member.Etcd})
	if slices.ContainsFunc(contacts, func(c contact) bool { return c.is(member) }) {
		return fmt.Errorf("member %s still answers", member)
	}
	err := fmt.Errorf("no member of %s answers", member.Etcd)
	for _, c := range contacts {
		if !c.in(member.Etcd) {
			continue
		}
		if err = c.member.Remove(ctx, kops.NodeName(member.Etcd, member.Name)); err == nil {
			return nil
		}
	}
	return err
}
