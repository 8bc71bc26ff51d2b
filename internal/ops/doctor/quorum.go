package doctor

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// attachedCount returns how many members of an etcd cluster have their volume on a running master.
func (s *examination) attachedCount(name string) int {
	return s.count(name, func(member volumes.Member) bool { _, ok := s.held(member); return ok })
}

func (s *examination) attachmentsKnown() bool { return s.InventoryErr == nil && s.InstancesErr == nil }

// tooFewAttached reports whether too few members are on masters for a quorum.
func (s *examination) tooFewAttached(name string) bool {
	return s.attachmentsKnown() && !s.Serving[name] && s.attachedCount(name) < s.majority(name)
}

// lost reports whether an etcd cluster is shown to have no quorum.
func (s *examination) lost(name string) bool {
	serves, asked := s.Serving[name]
	return asked && !serves || s.tooFewAttached(name)
}

func (s *examination) quorumLost() bool { return slices.ContainsFunc(s.Etcds(), s.lost) }

// silent reports whether the cluster was asked and does not serve, as far as can be seen from here.
func (s *examination) silent() bool {
	return s.quorumLost() || s.APIErr != nil && s.Nodes == nil && !errors.Is(s.APIErr, apiserver.ErrCredential)
}

// unexplained reports whether the cluster is silent though masters have long held enough volumes.
func (s *examination) unexplained() bool {
	return s.silent() && len(s.young()) == 0 && !slices.ContainsFunc(s.Etcds(), s.tooFewAttached)
}

func (s *examination) quorum() []check.Result {
	return lists.Map(s.Etcds(), func(name string) check.Result { return s.quorumOf(name).On(name) })
}

func (s *examination) quorumOf(name string) check.Result {
	if err := cmp.Or(s.InventoryErr, s.InstancesErr); err != nil && !s.lost(name) {
		if s.Serving[name] {
			return check.Passed(checkQuorum, "etcd cluster %s has a quorum", name)
		}
		return notChecked(checkQuorum, err)[0]
	} else if err != nil {
		return check.Failed(checkQuorum, "etcd cluster %s does not serve", name).WithFix("Read %s on the masters.", etcd.Log(name))
	}
	attached, all := s.attachedCount(name), len(s.Members(name))
	switch {
	case s.tooFewAttached(name):
		return check.Failed(checkQuorum, "etcd cluster %s has lost its quorum: running masters hold the volumes of %d of %d members", name, attached, all).
			WithFix("It comes back by itself once %d members' volumes are on masters again. Leave the masters that still run alone.", s.majority(name))
	case s.lost(name):
		return check.Failed(checkQuorum, "etcd cluster %s does not serve, though masters hold the volumes of %d of %d members", name, attached, all).
			WithFix("If no cause is named, read %s on %s.", etcd.Log(name), s.someMaster())
	case !s.Serving[name]:
		result := check.Skip(checkQuorum, "masters hold the volumes of %d of %d members of %s, but it could not be asked whether it serves", attached, all, name)
		if s.silent() {
			return result.WithFix("If no cause is named, read %s and /var/log/kube-apiserver.log on %s.", etcd.Log(name), s.someMaster())
		}
		return result
	case attached < all:
		return check.Warned(checkQuorum, "etcd cluster %s has a quorum, with %d of %d members", name, attached, all).
			WithFix("Replace no other master until all are back.")
	}
	return check.Passed(checkQuorum, "etcd cluster %s has a quorum", name)
}

func (s *examination) someMaster() string {
	if running := s.Current(masters.RoleMaster); len(running) > 0 {
		return running[0].ID
	}
	return "a master"
}
