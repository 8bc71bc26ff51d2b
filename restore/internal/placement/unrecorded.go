package placement

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// Unrecorded rebuilds, from the tags of the volumes, as much of a run's lost
// journal as a rollback needs.
func (s Planner) Unrecorded(id string) (*journal.Journal, error) {
	j := &journal.Journal{ID: id}
	j.Kind, j.Started = journal.ParseID(id)
	var touched []volumes.Member
	for _, v := range s.Inventory.Volumes {
		if v.Run == id {
			touched = append(touched, v.Member)
		}
	}
	for _, member := range kops.Roster(s.Inventory.Roster, touched) {
		if !slices.ContainsFunc(touched, func(m volumes.Member) bool { return m.Etcd == member.Etcd }) {
			continue
		}
		old := s.replacedBy(j, member)
		if len(old) > 1 {
			return nil, failure.Refused("%s retired both %s and %s for %s, and without its journal nothing says which one was in use", id, old[0].ID, old[1].ID, member).
				Next("Take the tag %s off the one that you do not want, or restore a set instead: `lifeboat list`.", volumetags.RetiredKey)
		}
		for _, v := range old {
			tags := volumetags.Unretired(v.Tags, s.Inventory.Cluster)
			j.Replace(journal.Replaced{Volume: v.ID, Member: member, Shape: v.Shape, Tags: tags, Serving: true})
		}
		j.Placements = append(j.Placements, journal.Placement{Member: member})
	}
	return j, nil
}

// replacedBy returns the volumes that a member may have had before a run.
func (s Planner) replacedBy(j *journal.Journal, member volumes.Member) []volumes.Volume {
	var old, notRemade []volumes.Volume
	for _, v := range s.Inventory.Volumes {
		if v.Member != member || v.Run != j.ID || v.Tags[volumetags.RetiredKey] == "" {
			continue
		}
		old = append(old, v)
		if v.Created.Before(j.Started) {
			notRemade = append(notRemade, v)
		}
	}
	switch {
	case len(notRemade) > 0: // a run also retires its own volumes, and twins that appear meanwhile
		return notRemade
	case len(old) == 0 && s.staged(j, member) != "": // it stopped before it had retired this one
		return s.Inventory.Live(member)
	}
	return old
}

// RetireStaged makes j retire what a run that has no journal here left staged.
// If that journal turns up again, the marks show that its run is stale.
func (s Planner) RetireStaged(j *journal.Journal, run string) {
	for _, v := range s.Inventory.Volumes {
		if v.Status == volumes.Staged && v.Run == run {
			j.Replace(journal.Found(v))
		}
	}
}
