package snapshot

import (
	"cmp"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// importGrace is how long an imported set waits to be restored.
const importGrace = 24 * time.Hour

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

// setImportsApart moves the imported sets from c.sets to c.imports.
func (c *catalogue) setImportsApart() {
	imported := func(s *Set) bool { return s.Import != nil }
	c.imports = slices.DeleteFunc(slices.Clone(c.sets), func(s *Set) bool { return !imported(s) })
	c.sets = slices.DeleteFunc(slices.Clone(c.sets), imported)
}

// everySet returns the sets and the imported ones together, newest first.
func (c *catalogue) everySet() []*Set {
	sets := append(append([]*Set{}, c.sets...), c.imports...)
	slices.SortStableFunc(sets, newestFirst)
	return sets
}

// decideImport keeps an imported set for as long as a run may need it.
func (c *catalogue) decideImport(s *Set, p past) Decision {
	keep := func(reason string) Decision { return Decision{s, true, []string{reason}} }
	current := c.history.Current()
	restored := slices.ContainsFunc(c.history, func(run *journal.Journal) bool { return run.Set == s.ID && run.Completed() })
	switch {
	case s.Pinned:
		return keep("pinned")
	case s.problem != nil || s.Adopted:
		return keep("not lifeboat's to delete")
	case p.unfinished != "":
		return keep(p.unfinished + " is unfinished")
	case current != nil && current.Set == s.ID && current.Outcome != journal.Verified:
		return keep(current.ID + " is not verified")
	case !restored && time.Since(s.forRetention().Touched) < importGrace:
		return keep("imported less than a day ago")
	case s.State == Complete && !slices.ContainsFunc(c.sets, func(other *Set) bool { return other.Unfit == "" }):
		return keep("there is no other set to restore")
	}
	return Decision{s, false, []string{"imported, and no run needs it"}}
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
