package preflight

import (
	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// healsFrom is the first kops release whose etcd-manager re-adds a blank member.
var healsFrom = kops.Version{1, 35, 2}

func (s Subject) blankMember(id string, member volumes.Member) check.Result {
	reason := s.whyNotAddedBack(member.Etcd)
	if reason == "" {
		return check.Warned(id, "%s gets a blank volume, and then its data from the other members", member).On(member.String())
	}
	return check.Warned(id, "%s gets a blank volume, and etcd-manager may not add it back by itself: %s", member, reason).On(member.String()).
		WithFix("Once the quorum serves, find %s with `etcdctl member list` on a master and run `etcdctl member remove` on its id. "+
			"etcd-manager then adds it back, and it gets its data from the other members.", kops.NodeName(member.Etcd, member.Name))
}

// whyNotAddedBack says why etcd-manager may leave a blank member idle, or returns "".
func (s Subject) whyNotAddedBack(etcd string) string {
	if version, known := kops.ParseVersion(s.KopsVersion); !known || version.Before(healsFrom) {
		return "it does so only from kops 1.35.2"
	}
	if image := s.Kops.Spec.Etcd(etcd).Manager.Image; image != "" {
		return "the spec pins it to " + image
	}
	blanks := lists.Count(s.Journal.Placements, func(p journal.Placement) bool {
		return p.Etcd == etcd && !p.Existing && p.Snapshot == ""
	})
	if blanks > 1 {
		return "it does so for one blank member only"
	}
	for _, control := range s.controls {
		if control.Etcd != etcd || s.Source == nil || s.Rebuild != nil {
			continue
		}
		if saved := s.savedVersion(etcd); saved != "" && !sameVersion(saved, control.Version) {
			return "it waits until the others run the spec's etcd version, and upgrades them only when no member is missing"
		}
	}
	return ""
}
