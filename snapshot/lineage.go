package snapshot

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
)

// lineage says, for each set, which earlier data its own descends from.
type lineage map[*Set]descent

type descent struct {
	// parent is the last set that was read among those this one descends from.
	parent *Set
	// restored reports that a restore lies between the parent and this set.
	restored bool
	// rebuild is that restore, if it built the volumes anew.
	rebuild *journal.Journal
	// revivedFrom is the run that had retired the set's volumes, if nothing gave them back.
	revivedFrom string
	// cause says how the set fails to follow from its parent, accepted or not.
	cause catalogue.Break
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
// before a break leaves the break behind, and a rollback brings it back:
//
//	A  09:00  old volumes  good
//	B  10:00  old volumes  most objects gone     descends from A: a break
//	          10:30        restore of A
//	C  11:00  new volumes  good                  descends from A: no break
//	          11:30        rollback
//	D  12:00  old volumes  most objects gone     descends from B: its break is open again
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
		if run := retiredSince(journals, d.parent, s); run != "" {
			d = descent{parent: read[len(read)-1], revivedFrom: run}
		}
		if d.parent != nil && !d.restored {
			d.guard = line[d.parent].guard
		}
		switch d.cause = d.breakAt(s); {
		case s.accepted:
			d.guard = nil
		case d.broke():
			s.Break, s.BeforeBreak, d.guard = d.cause.String(), d.parent.ID, s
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
