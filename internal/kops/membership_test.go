package kops_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestANodeNameTellsItsEtcdCluster(t *testing.T) {
	for etcd, want := range map[string]string{"main": "etcd-a", "events": "etcd-events-a", "cilium": "etcd-cilium-a", "leases": "etcd-leases-a"} {
		if node := kops.NodeName(etcd, "a"); node != want || kops.EtcdOf(node) != etcd {
			t.Errorf("member a of %s is %s, which is taken to be of %s", etcd, node, kops.EtcdOf(node))
		}
	}
}

func TestARosterHasEachMemberOnceAndMainFirst(t *testing.T) {
	first := []volumes.Member{{Etcd: "events", Name: "a"}, {Etcd: "main", Name: "b"}}
	untouched := slices.Clone(first)
	roster := kops.Roster(first, []volumes.Member{{Etcd: "main", Name: "b"}, {Etcd: "main", Name: "a"}})
	if got := kops.List(roster); got != "main/a, main/b, events/a" {
		t.Errorf("the roster is %s", got)
	}
	if !slices.Equal(first, untouched) {
		t.Errorf("an argument was changed to %v", first)
	}
	if kops.Roster[volumes.Member]() == nil {
		t.Error("an empty roster would be null in JSON")
	}
}
