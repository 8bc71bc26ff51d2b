package wal

import "slices"

// Compaction is an entry that asks etcd to discard what came before a revision.
type Compaction struct {
	Position
	Revision int64
}

// First returns the index of the oldest entry, or the one after Last if there is none.
func (l *Log) First() uint64 {
	if len(l.entries) == 0 {
		return l.Last.Index + 1
	}
	return l.entries[0].Index
}

// Term returns the term of the entry at an index, and whether the log holds one.
func (l *Log) Term(index uint64) (uint64, bool) {
	e, ok := l.at(index)
	return e.Term, ok
}

// Size returns how many bytes the entries take.
func (l *Log) Size() (size int64) {
	for _, e := range l.entries {
		size += int64(e.size)
	}
	return size
}

// Compactions returns the log's compactions, oldest first.
func (l *Log) Compactions() []Compaction {
	return slices.DeleteFunc(slices.Clone(l.compactions), func(c Compaction) bool {
		term, ok := l.Term(c.Index)
		return !ok || term != c.Term
	})
}

// Accused returns the Raft ids of the members that a CORRUPT alarm in the log names.
func (l *Log) Accused() []uint64 { return l.accused }

// Shared returns the last index up to which two logs are one history, or zero
// if they cannot be shown to be. That takes an overlap: a restore starts a
// second history under the same cluster id, with the same indexes and often the same terms.
func (l *Log) Shared(other *Log) (last uint64) {
	if l.ClusterID != other.ClusterID {
		return 0
	}
	for index := max(l.First(), other.First()); ; index++ {
		ours, have := l.at(index)
		theirs, haveToo := other.at(index)
		if !have || !haveToo || ours.Term != theirs.Term || ours.sum != theirs.sum {
			return last
		}
		// A request carries an id of its own, but every leader's first entry is the same empty one.
		if ours.sum != 0 || last != 0 {
			last = index
		}
	}
}

// Extended returns the log with the older entries of another that it has Shared entries with.
func (l *Log) Extended(older *Log) *Log {
	if older.First() >= l.First() {
		return l
	}
	longer := *l
	longer.entries = slices.Concat(older.entries[:older.countUpTo(l.First()-1)], l.entries)
	longer.compactions = slices.DeleteFunc(older.Compactions(), func(c Compaction) bool { return c.Index >= l.First() })
	longer.compactions = append(longer.compactions, l.compactions...)
	longer.accused = slices.Concat(older.accused, l.accused)
	return &longer
}
