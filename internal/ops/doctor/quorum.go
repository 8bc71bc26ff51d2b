package doctor

import (
	"cmp"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/lists"
)

func (s *examination) quorum() []check.Result {
	return lists.Map(s.Etcds(), func(name string) check.Result { return s.quorumOf(name).On(name) })
}

func (s *examination) quorumOf(name string) check.Result {
	if err := cmp.Or(s.InventoryErr, s.InstancesErr); err != nil && !s.Lost(name) {
		if s.Serving[name] {
			return check.Passed(check.Quorum, "etcd cluster %s has a quorum", name)
		}
		return health.NotChecked(check.Quorum, err)[0]
	} else if err != nil {
		return check.Failed(check.Quorum, "etcd cluster %s does not serve", name).WithFix("Read %s on the masters.", etcd.Log(name))
	}
	attached, all := s.AttachedCount(name), len(s.Members(name))
	switch {
	case s.TooFewAttached(name):
		return check.Failed(check.Quorum, "etcd cluster %s has lost its quorum: running masters hold the volumes of %d of %d members", name, attached, all).
			WithFix("It comes back by itself once %d members' volumes are on masters again. Leave the masters that still run alone.", s.Majority(name))
	case s.Lost(name):
		return check.Failed(check.Quorum, "etcd cluster %s does not serve, though masters hold the volumes of %d of %d members", name, attached, all).
			WithFix("If no cause is named, read %s on %s.", etcd.Log(name), s.someMaster())
	case !s.Serving[name]:
		result := check.Skip(check.Quorum, "masters hold the volumes of %d of %d members of %s, but it could not be asked whether it serves", attached, all, name)
		if s.Silent() {
			return result.WithFix("If no cause is named, read %s and /var/log/kube-apiserver.log on %s.", etcd.Log(name), s.someMaster())
		}
		return result
	case attached < all:
		return check.Warned(check.Quorum, "etcd cluster %s has a quorum, with %d of %d members", name, attached, all).
			WithFix("Replace no other master until all are back.")
	}
	return check.Passed(check.Quorum, "etcd cluster %s has a quorum", name)
}

func (s *examination) someMaster() string {
	if running := s.Current(masters.RoleMaster); len(running) > 0 {
		return running[0].ID
	}
	return "a master"
}
