package membership_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/membership"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestANodeNameTellsItsEtcdCluster(t *testing.T) {
	for etcd, want := range map[string]string{"main": "etcd-a", "events": "etcd-events-a", "cilium": "etcd-cilium-a", "leases": "etcd-leases-a"} {
		if node := membership.NodeName(etcd, "a"); node != want || membership.EtcdOf(node) != etcd {
			t.Errorf("member a of %s is %s, which is taken to be of %s", etcd, node, membership.EtcdOf(node))
		}
	}
}

func TestARosterHasEachMemberOnceAndMainFirst(t *testing.T) {
	first := []volumes.Member{{Etcd: "events", Name: "a"}, {Etcd: "main", Name: "b"}}
	untouched := slices.Clone(first)
	roster := membership.Roster(first, []volumes.Member{{Etcd: "main", Name: "b"}, {Etcd: "main", Name: "a"}})
	if got := membership.List(roster); got != "main/a, main/b, events/a" {
		t.Errorf("the roster is %s", got)
	}
	if !slices.Equal(first, untouched) {
		t.Errorf("an argument was changed to %v", first)
	}
	if membership.Roster[volumes.Member]() == nil {
		t.Error("an empty roster would be null in JSON")
	}
}
