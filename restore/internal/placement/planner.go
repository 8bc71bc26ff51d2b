// Package placement decides which volume each member gets and which volumes
// make way. It fills in a journal from what was found, and makes no call.
package placement

import (
	"cmp"
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// Planner fills in journals for a cluster as it was found.
type Planner struct{ *open.State }

// serving returns the volume that a member lives on: the one that a master
// holds, else the one that the set was taken from, else the likeliest.
func (s Planner) serving(member volumes.Member, source string) (volumes.Volume, bool) {
	v, _ := s.VolumeOf(member, source)
	return v, v.ID != ""
}

// clear fills in j.Replaced with every volume that is tagged as a member, or may
// be after an interrupted run, and is not placed.
func (s Planner) clear(j *journal.Journal, source func(volumes.Member) string) {
	prior := s.Interrupted()
	if prior != nil {
		// Its record of the tags is older than any look, which may find them half renamed.
		for _, old := range prior.Replaced {
			j.Replace(old)
		}
		for _, p := range prior.Placements {
			displaced := p.Displaced()
			displaced.Volume = cmp.Or(p.Volume, s.staged(prior, p.Member))
			_, served := Serving(prior, p.Member)
			displaced.Serving = !served
			j.Replace(displaced)
		}
	}
	for _, v := range s.Inventory.Volumes {
		if v.Status == volumes.Live {
			old := s.found(v)
			serving, _ := s.serving(v.Member, source(v.Member))
			old.Serving = prior == nil && serving.ID == v.ID
			j.Replace(old)
		}
	}
}

// staged returns a volume that a run made for a member and did not live to record, or "".
func (s Planner) staged(run *journal.Journal, member volumes.Member) string {
	for _, v := range s.Inventory.Volumes {
		if v.Status == volumes.Staged && v.Run == run.ID && v.Member == member {
			return v.ID
		}
	}
	return ""
}

// found returns the record of a live volume. One that the last run placed may be
// seen, or have been left, without the last tag that it was due.
func (s Planner) found(v volumes.Volume) journal.Replaced {
	old := journal.Found(v)
	if last := s.Journals.Current(); last != nil {
		for _, p := range last.Placements {
			if p.Volume == v.ID {
				volumetags.Fill(old.Tags, volumetags.Only(p.Tags, func(key string) bool { return key == volumetags.EtcdPrefix+p.Etcd }))
			}
		}
	}
	return old
}

// sizes fills in j.Groups and j.APIServerGroups. A group that is at zero gets perGroup, which the operator
// gave, or else its last size on record. Its size stays zero if neither is known.
func (s Planner) sizes(j *journal.Journal, recorded map[string]masters.Size, perGroup int32) {
	s.apiServers(j)
	for _, g := range s.Groups {
		var known []masters.Size
		if s.Interrupted() == nil {
			known = append(known, g.Size)
		}
		known = append(known, masters.Size{Min: perGroup, Max: perGroup, Desired: perGroup})
		for _, past := range slices.Backward(s.Journals) {
			for _, was := range past.Groups {
				if was.Name == g.Name {
					known = append(known, was.Size)
				}
			}
		}
		known = append(known, recorded[g.Name], g.Size)
		group := journal.Group{Name: g.Name, Zones: g.Zones}
		if i := slices.IndexFunc(known, func(size masters.Size) bool { return size.Desired > 0 }); i >= 0 {
			group.Size = known[i]
		}
		j.Groups = append(j.Groups, group)
	}
}
