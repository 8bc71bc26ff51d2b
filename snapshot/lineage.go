package snapshot

import (
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// leastCollapse is the fewest objects whose loss is a collapse, if they are over half.
const leastCollapse = 10

// lineage says, for each set, which earlier data its own descends from.
type lineage map[*Set]descent

type descent struct {
	// parent is the last set that was read among those this one descends from.
	parent *Set
	// restored reports that a restore lies between the parent and this set.
	restored bool
	// rebuild is that restore, if it built the volumes anew.
	rebuild *journal.Journal
	// broke reports that the set does not follow from its parent, accepted or not.
	broke bool
	// guard is the newest break, up to this set, that nobody has dealt with.
	guard *Set
}

// origin says where the data on a volume that a run put in place came from.
type origin struct {
	asOf     time.Time
	restored bool
	rebuild  *journal.Journal
}

// trace finds the lineage of sets, which are newest first, and flags their breaks.
//
// A set descends from the last one of the same volumes. On volumes that a run
// put in place it descends from what that run went back to. So a restore to
// before a break leaves the break behind, and a rollback brings it back.
func trace(sets []*Set, journals journal.List) lineage {
	origins, chosen := origins(journals), restoredSets(journals)
	clearHarmlessMarks(sets, journals)
	line, lastOf := make(lineage, len(sets)), map[string]*Set{}
	var read []*Set // oldest first
	for _, s := range slices.Backward(sets) {
		s.Break, s.BeforeBreak = "", ""
		if s.problem != nil {
			continue
		}
		d := descend(s, read, lastOf, origins)
		if d.parent != nil && !d.restored {
			d.guard = line[d.parent].guard
		}
		if why := d.breakAt(s); why != "" {
			d.broke = true
			if !s.accepted {
				s.Break, s.BeforeBreak, d.guard = why, d.parent.ID, s
			}
		}
		if s.accepted {
			d.guard = nil
		}
		line[s] = d
		if s.State == Complete && s.served(kops.MainEtcd) != nil {
			read = append(read, s)
			for _, one := range s.Snapshots {
				lastOf[one.VolumeID] = s
			}
		}
	}
	for s, d := range line {
		if chosen[s.ID] { // the operator went back to this set, knowing what lay before it
			d.guard = nil
			line[s] = d
		}
	}
	return line
}

func descend(s *Set, read []*Set, lastOf map[string]*Set, origins map[string]origin) descent {
	var d descent
	from := origin{asOf: s.Time}
	for _, one := range s.Snapshots {
		if last := lastOf[one.VolumeID]; last != nil && one.VolumeID != "" && (d.parent == nil || newestFirst(last, d.parent) < 0) {
			d.parent = last
		}
		if placed, ok := origins[one.VolumeID]; ok {
			from = placed
		}
	}
	if d.parent != nil {
		return d
	}
	after, _ := slices.BinarySearchFunc(read, from.asOf, func(r *Set, asOf time.Time) int {
		if r.Time.After(asOf) {
			return 1
		}
		return -1
	})
	if after > 0 {
		d.parent, d.restored, d.rebuild = read[after-1], from.restored, from.rebuild
	}
	return d
}

// origins returns the origin of each volume that a run put in place.
func origins(journals journal.List) map[string]origin {
	found := map[string]origin{}
	for _, run := range journals {
		if run.Kind == journal.Repair {
			continue
		}
		from := origin{asOf: run.SetTime, restored: true}
		if run.Rebuilt != nil {
			from.rebuild = run
		}
		if run.Kind == journal.Rollback {
			from = origin{rebuild: from.rebuild}
			_, from.asOf = journal.ParseID(run.Undoes) // its journal may be gone
			if undone := journals.Find(run.Undoes); undone != nil {
				from.asOf = undone.Started
			}
		}
		for _, volume := range run.Expected() {
			if _, known := found[volume]; !known && volume != "" && run.Outcome != journal.Discarded {
				found[volume] = from
			}
		}
	}
	return found
}

// served returns the proof of an etcd cluster's most advanced sound member, or
// nil unless a majority is sound: a minority may be any way behind.
func (s *Set) served(etcd string) *snapshottags.Proof {
	sound := func(one Snapshot) bool { return one.Etcd == etcd && one.Verdict == Sound }
	if !s.hasMajority(etcd, sound) {
		return nil
	}
	var best *snapshottags.Proof
	for _, one := range s.Snapshots {
		if sound(one) && (best == nil || one.Revision > best.Revision) {
			best = one.stamp.Proof
		}
	}
	return best
}

// breakAt says how the data of s fails to follow from what it descends from, or "".
func (d descent) breakAt(s *Set) string {
	if d.rebuild != nil {
		return s.breakFromRebuild(d.rebuild, d.parent)
	}
	return s.breakFrom(d.parent)
}

const otherSystemUID = "the namespace kube-system has another UID, so this is another Kubernetes cluster"

// breakFrom says how the data of s fails to follow from its parent's, or "".
func (s *Set) breakFrom(parent *Set) string {
	for i, member := range s.Roster {
		if parent == nil || i > 0 && member.Etcd == s.Roster[i-1].Etcd {
			continue
		}
		etcd := member.Etcd
		was, is := parent.served(etcd), s.served(etcd)
		switch {
		case was == nil || is == nil:
		case differ(was.Token, is.Token):
			return fmt.Sprintf("etcd cluster %s has another token, so it was started afresh", etcd)
		case differ(was.SystemUID, is.SystemUID):
			return otherSystemUID
		case is.Revision < was.Revision:
			return fmt.Sprintf("the revision of etcd cluster %s fell from %d to %d", etcd, was.Revision, is.Revision)
		case etcd == kops.MainEtcd && s.collapseFrom(parent) != "":
			return s.collapseFrom(parent)
		}
	}
	return ""
}

// collapseFrom says that s has lost most of its parent's objects, or is "". Both have been read.
func (s *Set) collapseFrom(parent *Set) string {
	was, is := parent.served(kops.MainEtcd), s.served(kops.MainEtcd)
	if s.lostItsParent(is, parent) || !IsCollapse(was.Objects, is.Objects) {
		return ""
	}
	return fmt.Sprintf("the number of objects fell from %d to %d", was.Objects, is.Objects) + describeOnset(s, is.Onset)
}

// IsCollapse reports whether a fall in the number of objects is large enough to be a break.
func IsCollapse(was, is int) bool { return 2*is < was && was-is >= leastCollapse }

// lostAFifthOf reports whether s has lost a fifth or more of its parent's objects.
func (s *Set) lostAFifthOf(parent *Set) bool {
	is := s.served(kops.MainEtcd)
	if is == nil || parent == nil || s.lostItsParent(is, parent) {
		return false
	}
	was := parent.served(kops.MainEtcd).Objects
	return is.Objects < was && 5*(was-is.Objects) >= was
}

// lostItsParent reports whether s was compared with a later set than parent, which
// is pruned by now. A slow decline must not pass for a collapse then.
func (s *Set) lostItsParent(proof *snapshottags.Proof, parent *Set) bool {
	byParentsClock := proof.Follows.Equal(parent.Snapshots[0].stamp.Time)
	return proof.Follows.After(parent.Time) && proof.Follows.Before(s.Time) && !byParentsClock
}

// differ reports whether two facts are both known and not the same.
func differ(a, b string) bool { return a != "" && b != "" && a != b }

// open returns the breaks up to s that nobody has dealt with, newest first.
func (l lineage) open(s *Set) []*Set {
	var breaks []*Set
	for at := l[s].guard; at != nil; at = l[l[at].parent].guard {
		if breaks = append(breaks, at); l[at].restored {
			break
		}
	}
	return breaks
}

// restoredSets returns the ids of the sets that a run has put in place, whole.
func restoredSets(journals journal.List) map[string]bool {
	ids := map[string]bool{}
	for _, run := range journals {
		if from := run.Source(); from.IsWholeSet() && run.Completed() {
			ids[from.Name] = true
		}
	}
	return ids
}
