package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
)

const repairControlFiles = "Run `lifeboat repair control-files --yes` first."

// repair makes the checks of a repair that cannot be waived.
func (s Subject) repair(ctx context.Context) []check.Result {
	var leaving []string
	for _, g := range s.Groups {
		for _, listed := range g.Instances {
			leaving = append(leaving, listed.Instance)
		}
	}
	found := append(s.Health.QuorumWithout(s.Journal.Repaired(), leaving), s.rejoin(ctx))
	return append(found, s.unknownSizes()...)
}

// rejoin checks that etcd-manager will add the blank member to its etcd cluster.
func (s Subject) rejoin(ctx context.Context) check.Result {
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
	}
	if result, pending := s.pendingUpgrade(ctx, s.controls[i]); pending {
		return result
	}
	if s.Journal.RemovesMember {
		return check.Passed(check.Rejoin, "etcd answers, so lifeboat removes the old member, and etcd-manager adds the new one")
	}
	if reason := s.whyNotAddedBack(member.Etcd); reason != "" {
		return check.Failed(check.Rejoin, "etcd cannot be reached from here, and etcd-manager may not remove the old member: %s", reason).
			WithFix("Use a kubeconfig that may port-forward in kube-system, or pass --etcd-endpoints.")
	}
	return check.Passed(check.Rejoin, "etcd-manager removes the old member and adds the new one")
}

// pendingUpgrade fails while a member runs an older etcd than the control spec asks for. kops writes
// a new version there at once. A master from before lacks it, and adds no member while it leads etcd-manager.
func (s Subject) pendingUpgrade(ctx context.Context, control kops.Control) (result check.Result, pending bool) {
	running, evidence := s.Health.Versions[control.Etcd], "its members run"
	if len(running) == 0 {
		if saved := s.Kops.LastBackupVersion(ctx, control.Etcd); saved != "" {
			running, evidence = []string{saved}, "etcd-manager's newest backup is of"
		}
	}
	// A newer version is no sign of an upgrade: kops links an old patch version to the newest that it ships.
	wanted, _ := kops.ParseVersion(control.Version)
	version, pending := lists.Find(running, func(text string) bool {
		version, known := kops.ParseVersion(text)
		return known && version.Before(wanted)
	})
	if !pending {
		return result, false
	}
	return check.Failed(check.Rejoin, "etcd cluster %s is set to etcd %s, and %s %s: etcd-manager may add no member until that change is done",
		control.Etcd, control.Version, evidence, version).
		WithFix("Do not roll a master now. With `kops edit cluster`, set this cluster's etcdClusters[].version to %s, run %s, and repair again. "+
			"Change the version back afterwards.", version, kops.Update()), true
}
