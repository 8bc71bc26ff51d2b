package snapshot

import (
	"cmp"
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
)

func (d descent) broke() bool { return d.cause.Kind != catalogue.NoBreak }

// breakAt says how the data of s fails to follow from what it descends from.
func (d descent) breakAt(s *Set) catalogue.Break {
	switch {
	case d.parent == nil:
		return catalogue.Break{}
	case d.revivedFrom != "":
		return catalogue.Break{Kind: catalogue.OldVolumes, Run: d.revivedFrom}
	}
	for _, member := range s.Roster {
		found := d.breakIn(s, member.Etcd)
		if found.Kind == catalogue.Collapse {
			found.Set, found.Onset = s.ID, s.served(kops.MainEtcd).Onset
		}
		if found.Kind != catalogue.NoBreak {
			return found
		}
	}
	return catalogue.Break{}
}

func (d descent) breakIn(s *Set, etcd string) catalogue.Break {
	was, is := d.parent.content(etcd), s.content(etcd)
	if was == nil || is == nil || d.rebuild != nil && etcd != kops.MainEtcd {
		return catalogue.Break{}
	}
	if s.lostItsParent(d.parent) {
		was.Objects = 0
	}
	if run := d.rebuild; run != nil { // Rebuilt volumes have a new token, and their data need not be that of any set.
		if was.SystemUID != "" && was.SystemUID != cmp.Or(run.SystemUID, is.SystemUID) {
			was.Objects = 0 // the operator chose another cluster's data
		}
		was = &catalogue.Content{SystemUID: run.SystemUID, Revision: run.Rebuilt.Revision, Objects: was.Objects}
	}
	return catalogue.BreakBetween(etcd, *was, *is)
}

// retiredSince returns the run that retired the volumes of s after its parent was
// taken of them, if no later run gave them back. Terraform does that by itself.
func retiredSince(journals journal.List, parent, s *Set) (id string) {
	if parent == nil || s.During != "" {
		return ""
	}
	onVolumes := func(has func(string) bool) bool {
		return s.hasMajority(kops.MainEtcd, func(one Snapshot) bool { return has(one.VolumeID) })
	}
	for _, run := range journals {
		switch between := run.Started.After(parent.Time) && run.Started.Before(s.Time); {
		case !between:
		case run.Outcome == journal.Abandoned || onVolumes(run.Placed):
			id = ""
		case run.Completed() && onVolumes(run.Replaces) && slices.ContainsFunc(parent.Snapshots, func(one Snapshot) bool { return run.Replaces(one.VolumeID) }):
			id = run.ID
		}
	}
	return id
}

// lostAFifthOf reports whether s has lost a fifth or more of its parent's objects.
func (s *Set) lostAFifthOf(parent *Set) bool {
	is := s.content(kops.MainEtcd)
	return is != nil && parent != nil && !s.lostItsParent(parent) && catalogue.IsLargeLoss(parent.content(kops.MainEtcd).Objects, is.Objects)
}

// lostItsParent reports whether s was compared with a later set than parent, which is pruned by now.
//
// Say A has 100 objects, B 70 and C 45, and B is pruned. C has under half of A's
// objects, but its tags say that it followed B, so it is no break.
func (s *Set) lostItsParent(parent *Set) bool {
	proof := s.served(kops.MainEtcd)
	if proof == nil {
		return false
	}
	byParentsClock := proof.Follows.Equal(parent.Snapshots[0].stamp.Time)
	return proof.Follows.After(parent.Time) && proof.Follows.Before(s.Time) && !byParentsClock
}
