// Package wal reads and checks the Raft log in etcd's WAL files.
//
// etcd's wal package holds every entry in memory, panics on some damage, and
// takes a hole in mid-log for the end. This reader streams, and does neither.
package wal

import (
	"cmp"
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

// Log is a member's log from its last Raft snapshot on.
type Log struct {
	NodeID, ClusterID uint64
	// Snapshot is where etcd would start reading, and Last is the newest entry.
	Snapshot, Last Position
	// commit is the last index that the member knew to be committed.
	commit  uint64
	entries []entry // consecutive
}

// Read reads the log in a WAL directory that holds the given file names. It
// calls fetch, newest first, only for the segments that etcd would need; fetch
// returns the path of a local copy.
func Read(names []string, fetch func(name string) (string, error)) (*Log, error) {
	log := &Log{}
	var segments []*segment
	for _, name := range slices.Backward(slices.Sorted(slices.Values(names))) {
		first, ok := firstIndex(name)
		if !ok {
			continue
		}
		path, err := fetch(name)
		if err != nil {
			return nil, err
		}
		s, err := scan(name, path, len(segments) == 0)
		if err != nil {
			return nil, err
		}
		if len(segments) == 0 {
			log.NodeID, log.ClusterID, log.commit = s.nodeID, s.clusterID, s.commit
		} else if next := segments[0]; next.seed != s.checksum || s.nodeID != log.NodeID || s.clusterID != log.ClusterID {
			return nil, damaged("segment %s does not continue %s", next.name, s.name)
		}
		segments = slices.Insert(segments, 0, s)
		if log.findSnapshot(segments) && first <= log.Snapshot.Index {
			return log, log.join(segments)
		}
	}
	if len(segments) == 0 {
		return nil, Damage("there is no WAL segment")
	}
	return nil, damaged("the segments before %s are missing", segments[0].name)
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
			if snapshot.Index <= l.commit {
				l.Snapshot = snapshot
				return true
			}
		}
	}
	return false
}

// join strings the entries together. One that repeats an index replaces that
// entry and all after it: a new leader overwrote them.
func (l *Log) join(segments []*segment) error {
	for _, s := range segments {
		for _, e := range s.entries {
			switch n := len(l.entries); {
			case n > 0 && e.Index >= l.entries[0].Index && e.Index <= l.entries[n-1].Index+1:
				l.entries = append(l.entries[:e.Index-l.entries[0].Index], e)
			case e.Index <= l.Snapshot.Index+1:
				l.entries = append(l.entries[:0], e)
			default:
				return damaged("segment %s lacks the entries before index %d", s.name, e.Index)
			}
		}
		s.entries = nil
	}
	l.Last = l.Snapshot
	if e, ok := l.at(l.Snapshot.Index); ok && e.Term != l.Snapshot.Term {
		l.entries = nil // The leader sent a snapshot to replace them.
	}
	if n := len(l.entries); n > 0 && l.entries[n-1].Index > l.Last.Index {
		l.Last = l.entries[n-1].Position
	}
	if l.commit > l.Last.Index {
		return damaged("the log ends at index %d, but index %d was committed", l.Last.Index, l.commit)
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
		if ours.Term == theirs.Term && ours.sum != theirs.sum || ours.Term != theirs.Term && ours.Index <= min(l.commit, other.commit) {
			return ours.Index, true
		}
	}
	return 0, false
}
