// Package wal reads and checks the Raft log in etcd's WAL files.
//
// etcd's wal package holds every entry in memory, panics on some damage, and
// takes a hole in mid-log for the end. This reader streams, and does neither.
package wal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// Damage is an error in the log's contents, as opposed to a failure to read it.
type Damage string

func (d Damage) Error() string { return string(d) }

func damaged(format string, args ...any) error { return Damage(fmt.Sprintf(format, args...)) }

// Position names an entry of a Raft log.
type Position struct {
	Term  uint64
	Index uint64
}

// Compare orders logs by their last entries as Raft's elections do: by term, then by index.
func (p Position) Compare(other Position) int {
	return cmp.Or(cmp.Compare(p.Term, other.Term), cmp.Compare(p.Index, other.Index))
}

// Log is a run of consecutive entries that ends with a member's newest.
type Log struct {
	NodeID, ClusterID uint64
	// Snapshot is where etcd would start reading, and Last is the newest entry.
	Snapshot, Last Position
	// Commit is the last index that the member knew to be committed.
	Commit uint64

	entries     []entry
	compactions []Compaction
	accused     []uint64
}

// Fetch returns the path of a local copy of a file in a WAL directory.
type Fetch func(name string) (string, error)

// Read reads the log in a WAL directory that holds the given file names. It
// calls fetch, newest first, only for the segments that etcd would need.
func Read(names []string, fetch Fetch) (*Log, error) { return ReadBack(names, fetch, 0) }

// ReadBack is Read, but goes on to older segments until it has the given
// number. Damage in one of those only ends the log there.
func ReadBack(names []string, fetch Fetch, count int) (*Log, error) {
	log := &Log{}
	var segments []*segment // oldest first
	enough := false
	for _, name := range slices.Backward(Segments(names)) {
		if enough && len(segments) >= count {
			break
		}
		s, err := scanBefore(segments, name, fetch)
		if _, damage := errors.AsType[Damage](err); damage && enough {
			break
		}
		if err != nil {
			return nil, err
		}
		if len(segments) == 0 {
			log.NodeID, log.ClusterID, log.Commit = s.nodeID, s.clusterID, s.commit
		}
		segments = slices.Insert(segments, 0, s)
		first, _ := firstIndex(name)
		enough = log.findSnapshot(segments) && first <= log.Snapshot.Index
	}
	switch {
	case len(segments) == 0:
		return nil, Damage("there is no WAL segment")
	case !enough:
		return nil, damaged("the segments before %s are missing", segments[0].name)
	}
	return log, log.join(segments)
}

// Segments returns the names that are those of segments, oldest first.
func Segments(names []string) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(names)), func(name string) bool {
		_, ok := firstIndex(name)
		return !ok
	})
}

// scanBefore reads the segment that comes before the later ones.
func scanBefore(later []*segment, name string, fetch Fetch) (*segment, error) {
	path, err := fetch(name)
	if err != nil {
		return nil, err
	}
	s, err := scan(name, path, len(later) == 0)
	if err != nil || len(later) == 0 {
		return s, err
	}
	if next := later[0]; next.seed != s.checksum || s.nodeID != next.nodeID || s.clusterID != next.clusterID {
		return nil, damaged("segment %s does not continue %s", next.name, s.name)
	}
	return s, nil
}

// firstIndex returns the index in a segment's name, and whether it is the name of one.
func firstIndex(name string) (uint64, bool) {
	const format = "%016x-%016x.wal"
	var sequence, index uint64
	_, err := fmt.Sscanf(name, format, &sequence, &index)
	return index, err == nil && name == fmt.Sprintf(format, sequence, index)
}

// findSnapshot sets Snapshot to the newest one that was committed.
func (l *Log) findSnapshot(segments []*segment) bool {
	for _, s := range slices.Backward(segments) {
		for _, snapshot := range slices.Backward(s.snapshots) {
			if snapshot.Index <= l.Commit {
				l.Snapshot = snapshot.Position
				return true
			}
		}
	}
	return false
}

// join strings the entries together, in the order in which they were written.
func (l *Log) join(segments []*segment) error {
	for _, s := range segments {
		taken := 0
		for _, snapshot := range s.snapshots {
			if err := l.add(s.entries[taken:snapshot.after]); err != nil {
				return err
			}
			taken = snapshot.after
			if e, ok := l.at(snapshot.Index); ok && e.Term != snapshot.Term && snapshot.Index <= l.Commit {
				l.entries = nil // The leader sent a snapshot to replace them.
			}
		}
		if err := l.add(s.entries[taken:]); err != nil {
			return err
		}
		s.entries = nil
		l.compactions = append(l.compactions, s.compactions...)
		l.accused = append(l.accused, s.accused...)
	}
	l.Last = l.Snapshot
	if n := len(l.entries); n > 0 && l.entries[n-1].Index >= l.Last.Index {
		l.Last = l.entries[n-1].Position
	} else {
		l.entries = nil // The leader sent a snapshot from beyond them.
	}
	if l.Commit > l.Last.Index {
		return damaged("the log ends at index %d, but index %d was committed", l.Last.Index, l.Commit)
	}
	return nil
}

// add appends entries. One that repeats an index replaces that entry and all
// after it: a new leader overwrote them.
func (l *Log) add(entries []entry) error {
	for _, e := range entries {
		switch n := len(l.entries); {
		case n > 0 && e.Index >= l.entries[0].Index && e.Index <= l.entries[n-1].Index+1:
			l.entries = append(l.entries[:e.Index-l.entries[0].Index], e)
		case e.Index <= l.Snapshot.Index+1:
			l.entries = append(l.entries[:0], e)
		default:
			return damaged("segment %s lacks the entries before index %d", e.segment.name, e.Index)
		}
	}
	return nil
}

func (l *Log) at(index uint64) (entry, bool) {
	if len(l.entries) == 0 || index < l.entries[0].Index || index-l.entries[0].Index >= uint64(len(l.entries)) {
		return entry{}, false
	}
	return l.entries[index-l.entries[0].Index], true
}

// Conflict returns the first index at which two logs cannot both be right, if
// there is one. Tails that differ in term and are not committed are no conflict.
func (l *Log) Conflict(other *Log) (uint64, bool) {
	for _, ours := range l.entries {
		theirs, ok := other.at(ours.Index)
		if !ok {
			continue
		}
		if ours.Term == theirs.Term && ours.sum != theirs.sum || ours.Term != theirs.Term && ours.Index <= min(l.Commit, other.Commit) {
			return ours.Index, true
		}
	}
	return 0, false
}
