package model

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// entry is one committed Raft entry. One with no key is the empty entry that a new leader appends.
type entry struct {
	term  int
	key   string
	value []byte
	// revision, if set, is the store's revision from this entry on.
	revision int64
}

// disk is guarded by its engine's lock. Entries are shared between disks and never change.
type disk struct {
	engine *Engine
	state  engine.State
	owner  string // the node that first ran here; like a Raft id, it travels with the data
	log    []*entry
}

func (d *disk) State() (engine.State, bool) {
	d.engine.mu.Lock()
	defer d.engine.mu.Unlock()
	return d.state, d.state.Token != ""
}

func (d *disk) SetState(state engine.State) {
	d.engine.mu.Lock()
	defer d.engine.mu.Unlock()
	if state.Token != d.state.Token {
		d.owner, d.log = "", nil
	}
	d.state = state
}

func (d *disk) Copy() (engine.Disk, error) {
	d.engine.mu.Lock()
	defer d.engine.mu.Unlock()
	return &disk{engine: d.engine, state: d.state, owner: d.owner, log: slices.Clip(d.log)}, nil
}

func (d *disk) Summary() engine.Summary {
	d.engine.mu.Lock()
	defer d.engine.mu.Unlock()
	keys, revision := d.replay()
	summary := engine.Summary{State: d.state, Node: d.owner, Revision: revision, Keys: len(keys)}
	at := int64(1)
	for _, e := range d.log {
		if e.key != "" {
			at++
			summary.History = append(summary.History, engine.Pair{Key: e.key, Value: e.value, Revision: at, Deleted: e.value == nil})
		}
		if e.revision != 0 { // what came before is the database that DiskOf was given
			at = max(at, e.revision)
			summary.Base, summary.History = summary.History, nil
			if n := len(summary.Base); n > 0 {
				summary.Base[n-1].Revision = at
			}
		}
	}
	return summary
}

func (d *disk) term() int {
	if len(d.log) == 0 {
		return 0
	}
	return d.log[len(d.log)-1].term
}

// ahead reports whether d would win a vote against other.
func (d *disk) ahead(other *disk) bool {
	if d.term() != other.term() {
		return d.term() > other.term()
	}
	return len(d.log) > len(other.log)
}

// canFollow reports whether the leader has every entry that d has committed.
func (d *disk) canFollow(leader *disk) bool {
	n := len(d.log)
	return n == 0 || n <= len(leader.log) && d.log[n-1] == leader.log[n-1]
}

// replay returns the keys and the revision that the log leads to.
func (d *disk) replay() (map[string]engine.Pair, int64) {
	keys, revision := map[string]engine.Pair{}, int64(1)
	for _, e := range d.log {
		revision = max(revision, e.revision)
		if e.key == "" {
			continue
		}
		revision++
		if e.value == nil {
			delete(keys, e.key)
		} else {
			keys[e.key] = engine.Pair{Key: e.key, Value: e.value, Revision: revision}
		}
	}
	return keys, revision
}
