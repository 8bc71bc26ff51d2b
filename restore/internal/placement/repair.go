package placement

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Repair fills in j so that one member gets a blank volume and the others keep
// theirs. An old snapshot would not do: the member would have forgotten its votes.
// j.Groups gets the group of the member's master, if that can be told.
func (s Planner) Repair(j *journal.Journal, member volumes.Member, perGroup int32) {
	roster := s.Inventory.Roster
	for _, other := range roster {
		if v, ok := s.serving(other, ""); ok && other != member {
			kept := journal.Placement{Member: other, Existing: true, Volume: v.ID, Shape: v.Shape, Tags: volumetags.Plain(v.Tags)}
			j.Placements = append(j.Placements, kept)
		} else if other != member {
			j.Absent = append(j.Absent, other)
		}
	}
	s.clear(j, func(volumes.Member) string { return "" })
	blank := s.fresh(j, member, roster, Source{Set: &snapshot.Set{}}, snapshot.Snapshot{})
	j.Placements = append(j.Placements, blank)
	slices.SortFunc(j.Placements, func(a, b journal.Placement) int { return a.Compare(b.Member) })
	s.sizes(j, nil, perGroup)
	j.APIServerGroups, j.APIServers = nil, false
	host := s.hostOf(member, blank.Shape.Zone)
	j.Groups = slices.DeleteFunc(j.Groups, func(g journal.Group) bool { return g.Name != host })
}

// hostOf returns the group whose master holds a member's volume or, if none does,
// a group in its zone whose master has no volume of that etcd cluster.
func (s Planner) hostOf(member volumes.Member, zone string) string {
	holds := func(g masters.Group, want func(volumes.Member) bool) bool {
		return slices.ContainsFunc(s.Inventory.Volumes, func(v volumes.Volume) bool {
			return v.Status == volumes.Live && want(v.Member) && g.Has(v.Instance)
		})
	}
	for _, g := range s.Groups {
		if holds(g, func(m volumes.Member) bool { return m == member }) {
			return g.Name
		}
	}
	for _, g := range s.Groups {
		if slices.Contains(g.Zones, zone) && !holds(g, func(m volumes.Member) bool { return m.Etcd == member.Etcd }) {
			return g.Name
		}
	}
	return ""
}
