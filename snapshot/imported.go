package snapshot

import (
	"cmp"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// Import describes a set that lifeboat built from one copy of the data. Such a
// set is a step in a restore and no backup: it is never Latest, and no retention
// rule counts it. It is pending until it has been read back.
type Import struct {
	// Source names where the data came from, as the words of a command.
	Source string `json:"source"`
	// Digest is equal for sets that were built from the same data.
	Digest string `json:"digest"`
	// Revision is the one that etcd starts at.
	Revision int64 `json:"revision"`
}

// importedState returns the state of an imported set whose snapshots are all completed.
func (s *Set) importedState() State {
	switch s.Verdict {
	case Sound:
		return Complete
	case Unsound:
		return Failed
	}
	return Pending
}

// breakFromRebuild says how the data of s fails to follow from what a run rebuilt its volumes with, or "".
// Such volumes have a new token, and their data need not be that of any set.
func (s *Set) breakFromRebuild(run *journal.Journal, parent *Set) string {
	is := s.served(kops.MainEtcd)
	switch {
	case is == nil || parent == nil:
		return ""
	case is.Revision < run.Rebuilt.Revision:
		return "etcd cluster main has a lower revision than " + run.ID + " gave it, so it was started afresh"
	case differ(run.SystemUID, is.SystemUID):
		return otherSystemUID
	case differ(parent.SystemUID, cmp.Or(run.SystemUID, is.SystemUID)):
		return "" // the operator chose another cluster's data
	}
	return s.collapseFrom(parent)
}
