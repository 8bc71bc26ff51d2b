package placement

import (
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Rollback fills in j so that each member gets back the volume that it had
// before the run undone. Of those, surviving holds the ones that still exist.
//
// The old volumes stopped together, so nobody is held back. A member whose old
// volume is gone gets a blank one: the restored one has another history.
func (s Planner) Rollback(j, undone *journal.Journal, surviving []volumes.Volume, sizes map[string]masters.Size, perGroup int32) {
	roster := kops.Roster(s.Inventory.Roster, undone.Absent, slices.Collect(maps.Keys(undone.Expected())))
	var blank []volumes.Member
	for _, member := range roster {
		old, replaced := Serving(undone, member)
		touched := slices.ContainsFunc(undone.Placements, func(p journal.Placement) bool {
			return p.Etcd == member.Etcd && (!p.Existing || undone.Kind == journal.Rollback)
		})
		if i := slices.IndexFunc(surviving, func(v volumes.Volume) bool { return v.ID == old.Volume }); replaced && i >= 0 {
			old.Shape = surviving[i].Shape
			j.Placements = append(j.Placements, s.existing(old, roster))
		} else if touched {
			blank = append(blank, member)
		} else if v, ok := s.serving(member, ""); ok {
			j.Placements = append(j.Placements, s.existing(journal.Found(v), roster))
		}
	}
	s.clear(j, func(volumes.Member) string { return "" })
	for _, member := range blank {
		if p := s.fresh(j, member, roster, Source{Set: &snapshot.Set{}}, snapshot.Snapshot{}); !leftOut(j, p) {
			j.Placements = append(j.Placements, p)
		}
	}
	slices.SortFunc(j.Placements, func(a, b journal.Placement) int { return a.Compare(b.Member) })
	s.sizes(j, sizes, perGroup)
}

func (s Planner) existing(old journal.Replaced, roster []volumes.Member) journal.Placement {
	return journal.Placement{Member: old.Member, Existing: true, Volume: old.Volume, Shape: old.Shape, Tags: s.finalTags(old, nil, roster)}
}
