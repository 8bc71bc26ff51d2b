package placement

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// Candidate is a member that has a snapshot to start from.
type Candidate struct {
	volumes.Member
	// Order is larger for a member that was snapshotted later.
	Order int
	// Read reports whether Term and Index, the end of its Raft log, are known.
	Read        bool
	Term, Index uint64
}

// FirstQuorum picks, for each etcd cluster of the roster, the bare majority that
// starts first. Such a majority can elect only its most advanced member, so it
// must hold the most advanced log of all: otherwise the member that has it joins
// with committed entries that the leader lacks, and stays wedged. Where the logs
// were not read, the members snapshotted last have it.
//
// As far as that allows, every etcd cluster gets the same members, because an
// API server needs all of its own master's members.
func FirstQuorum(roster []volumes.Member, candidates []Candidate) map[volumes.Member]bool {
	size, byEtcd := map[string]int{}, map[string][]Candidate{}
	for _, member := range roster {
		size[member.Etcd]++
	}
	for _, c := range candidates {
		byEtcd[c.Etcd] = append(byEtcd[c.Etcd], c)
	}
	// A name that one etcd cluster cannot do without is preferred by the others.
	needed, latest := map[string]int{}, map[string]int{}
	for etcd, group := range byEtcd {
		slices.SortFunc(group, func(a, b Candidate) int { return cmp.Or(b.Order-a.Order, a.Compare(b.Member)) })
		for _, c := range group {
			latest[c.Name] += c.Order
		}
		if ahead := mostAdvanced(group); ahead == nil {
			for _, c := range group[:min(len(group), kops.Majority(size[etcd]))] {
				needed[c.Name]++
			}
		} else if len(ahead) == 1 {
			needed[ahead[0].Name]++
		}
	}
	first := map[volumes.Member]bool{}
	for _, etcd := range slices.Sorted(maps.Keys(byEtcd)) {
		group := byEtcd[etcd]
		if mostAdvanced(group) != nil {
			slices.SortFunc(group, func(a, b Candidate) int {
				return cmp.Or(needed[b.Name]-needed[a.Name], latest[b.Name]-latest[a.Name], a.Compare(b.Member))
			})
			leader := mostAdvanced(group)[0]
			group = append([]Candidate{leader}, slices.DeleteFunc(group, func(c Candidate) bool { return c == leader })...)
		}
		for _, c := range group[:min(len(group), kops.Majority(size[etcd]))] {
			first[c.Member] = true
		}
	}
	return first
}

// mostAdvanced returns the candidates with the newest log, or nil unless all were read.
func mostAdvanced(group []Candidate) []Candidate {
	if slices.ContainsFunc(group, func(c Candidate) bool { return !c.Read }) {
		return nil
	}
	byLog := func(a, b Candidate) int { return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Index, b.Index)) }
	best := slices.MaxFunc(group, byLog)
	return slices.DeleteFunc(slices.Clone(group), func(c Candidate) bool { return byLog(c, best) < 0 })
}
