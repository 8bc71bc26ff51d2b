package preflight

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
)

const repairControlFiles = "Run `lifeboat repair control-files --yes` first."

// repair makes the checks of a repair that cannot be waived.
func (s Subject) repair() []check.Result {
	var leaving []string
	for _, g := range s.Groups {
		for _, listed := range g.Instances {
			leaving = append(leaving, listed.Instance)
		}
	}
	found := append(s.Health.QuorumWithout(s.Journal.Repaired(), leaving), s.rejoin())
	return append(found, s.unknownSizes()...)
}

// rejoin checks that etcd-manager will add the blank member to its etcd cluster.
func (s Subject) rejoin() check.Result {
	member := s.Journal.Repaired()
	i := slices.IndexFunc(s.controls, func(c kops.Control) bool { return c.Etcd == member.Etcd })
	switch {
	case i < 0:
		return check.Failed(check.Rejoin, "cannot tell whether etcd-manager would add %s again: %s", member, cloud.Brief(s.unread)).
			WithFix("Pass the right --state, with permission to read it.")
	case !s.controls[i].Managed:
		return check.Failed(check.Rejoin, "protokube runs this etcd, and it never adds a member that has a blank volume").
			WithFix("Take a set with `lifeboat snapshot`, and restore it.")
	case s.controls[i].Version == "":
		return check.Failed(check.Rejoin, "%s is missing or cannot be read, so etcd-manager adds no member", s.controls[i].SpecURL()).
			WithFix(repairControlFiles)
	case s.Journal.RemovesMember:
		return check.Passed(check.Rejoin, "etcd answers, so lifeboat removes the old member, and etcd-manager adds the new one")
	}
	if reason := s.whyNotAddedBack(member.Etcd); reason != "" {
		return check.Failed(check.Rejoin, "etcd cannot be reached from here, and etcd-manager may not remove the old member: %s", reason).
			WithFix("Use a kubeconfig that may port-forward in kube-system, or pass --etcd-endpoints.")
	}
	return check.Passed(check.Rejoin, "etcd-manager removes the old member and adds the new one")
}
