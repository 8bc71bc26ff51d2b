package snapshot

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// judge is the one rule for whether a set can be restored as it is. It returns
// what goes into Set.Unfit. Latest, retention, check, doctor and completion all
// go by that field.
func (s *Set) judge() string {
	archived := s.members(func(one Snapshot) bool { return one.Archived })
	switch {
	case s.problem != nil:
		return "cannot be read: " + s.Problem
	case s.State == Partial:
		return "is partial: it lacks " + kops.List(s.Missing())
	case s.State == Pending:
		return "is still pending"
	case s.State == Failed:
		return "has failed"
	case s.Verdict == Unsound:
		return "is corrupt in " + kops.List(s.members(Snapshot.corrupt))
	case len(archived) > 0:
		return "has archived snapshots of " + kops.List(archived)
	case s.Import != nil:
		return "was imported from " + s.Import.Source
	case journal.IsDeletion(s.RetiredBy):
		return "is of the volumes that came out of the Recycle Bin"
	case s.RetiredBy != "":
		return "is of the volumes that " + s.RetiredBy + " retired"
	case s.During != "":
		return fmt.Sprintf("was taken while %s was unfinished", s.During)
	}
	return ""
}

// Usable reports whether EC2 can make a volume from the snapshot, or serve its blocks, now.
func (s Snapshot) Usable() bool { return s.completed() && !s.Archived }

func (s Snapshot) corrupt() bool { return s.Verdict == Unsound }

// Quorate reports whether each etcd cluster has a majority of snapshots that are
// usable and not known to be corrupt. Such a set restores when it is named, with
// the other members left out.
func (s *Set) Quorate() bool { return s.describe().Quorate() }

// hasMajority reports whether a majority of an etcd cluster has a snapshot that counts.
func (s *Set) hasMajority(etcd string, counts func(Snapshot) bool) bool {
	members := lists.Count(s.Roster, func(m volumes.Member) bool { return m.Etcd == etcd })
	return lists.Count(s.Snapshots, func(one Snapshot) bool { return one.Etcd == etcd && counts(one) }) >= kops.Majority(members)
}

func (s *Set) members(is func(Snapshot) bool) []volumes.Member {
	var members []volumes.Member
	for _, one := range s.Snapshots {
		if is(one) {
			members = append(members, one.Member)
		}
	}
	return members
}

// clearHarmlessMarks takes the mark off each set whose run had not stopped the
// masters, and so had not touched the volumes. Older releases marked those too.
func clearHarmlessMarks(sets []*Set, journals journal.List) {
	for _, s := range sets {
		if s.During == "" {
			continue
		}
		run := journals.Find(s.During)
		if run == nil || run.TookOver {
			continue
		}
		stopped := slices.ContainsFunc(run.Trail, func(v journal.Visit) bool {
			return v.Step == journal.Stop && v.At.Before(s.Time.Add(clockTolerance))
		})
		if !stopped {
			s.During = ""
			s.Unfit = s.judge()
		}
	}
}
