package placement_test

import (
	"cmp"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/volumes"
)

func byLog(a, b placement.Candidate) int {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index))
}

func TestTheFirstQuorumIsABareMajorityWithTheNewestLog(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"a", "b", "c", "d", "e"}[:rapid.SampledFrom([]int{1, 3, 5}).Draw(t, "members")]
		majority := len(names)/2 + 1
		var roster []volumes.Member
		var all []placement.Candidate
		groups := map[string][]placement.Candidate{}
		for _, etcd := range []string{"main", "events", "cilium"} {
			read, saved := rapid.Bool().Draw(t, "read"), rapid.IntRange(majority, len(names)).Draw(t, "saved")
			for order, name := range rapid.Permutation(names).Draw(t, "order") {
				member := volumes.Member{Etcd: etcd, Name: name}
				roster = append(roster, member)
				if order < saved {
					groups[etcd] = append(groups[etcd], placement.Candidate{
						Member: member, Order: order, Read: read, Term: rapid.Uint64Range(1, 2).Draw(t, "term"), Index: rapid.Uint64Range(1, 3).Draw(t, "index"),
					})
				}
			}
			all = append(all, groups[etcd]...)
		}
		first := placement.FirstQuorum(roster, all)
		for etcd, group := range groups {
			chosen := slices.DeleteFunc(slices.Clone(group), func(c placement.Candidate) bool { return !first[c.Member] })
			switch {
			case len(chosen) != majority:
				t.Fatalf("%s starts %v", etcd, chosen)
			case group[0].Read && byLog(slices.MaxFunc(chosen, byLog), slices.MaxFunc(group, byLog)) != 0:
				t.Fatalf("%s starts %v without the newest log of %v", etcd, chosen, group)
			case !group[0].Read && !slices.Equal(chosen, group[len(group)-majority:]):
				t.Fatalf("%s starts %v, not the last of %v", etcd, chosen, group)
			}
		}
	})
}

func TestEtcdClustersShareTheirFirstQuorumWhereTheyCan(t *testing.T) {
	var roster []volumes.Member
	var candidates []placement.Candidate
	for etcd, ahead := range map[string]string{"main": "a", "events": "b"} {
		for order, name := range []string{"a", "b", "c"} {
			c := placement.Candidate{Member: volumes.Member{Etcd: etcd, Name: name}, Order: order, Read: true, Term: 1, Index: 10}
			if name == ahead {
				c.Index++
			}
			roster, candidates = append(roster, c.Member), append(candidates, c)
		}
	}
	first := placement.FirstQuorum(roster, candidates)
	for _, member := range roster {
		if first[member] != (member.Name != "c") {
			t.Errorf("%s starts first: %t", member, first[member])
		}
	}
}
