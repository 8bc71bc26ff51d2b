// Package model is an engine that imitates etcd in memory, with no socket, file, goroutine or timer. It keeps
// what decides a restore: a quorum elects the most advanced log among those present, and a member that holds
// committed entries which the leader lacks is wedged.
package model

import (
	"errors"
	"slices"
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// Engine runs modelled members. The zero value is ready to use.
type Engine struct {
	mu    sync.Mutex
	rafts map[raftID]*raft
	// firstLogs holds, by token, the log of the disks that DiskOf made.
	firstLogs map[string][]*entry
}

type raftID struct{ cluster, token string }

// NewDisk returns a blank disk.
func (e *Engine) NewDisk() engine.Disk { return &disk{engine: e} }

// Start adds a member to those that share its token, and holds an election if they lack a leader.
func (e *Engine) Start(id engine.Identity, on engine.Disk) (engine.Member, error) {
	d, ok := on.(*disk)
	if !ok {
		return nil, errors.New("the disk belongs to another engine")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if d.owner == "" {
		d.owner = id.Node
	}
	if e.rafts == nil {
		e.rafts = map[raftID]*raft{}
	}
	key := raftID{id.Cluster, d.state.Token}
	if e.rafts[key] == nil {
		e.rafts[key] = &raft{quorum: len(d.state.Nodes)/2 + 1}
	}
	m := &member{disk: d, raft: e.rafts[key]}
	if d.owner == id.Node { // a clone of another member's disk is never heard by the others
		m.raft.up = append(m.raft.up, m)
		m.raft.settle()
	}
	return m, nil
}

// raft is the running members of one etcd cluster.
type raft struct {
	quorum  int
	up      []*member
	leader  *member
	serving []*member // the leader and its followers; empty without a quorum
}

// settle keeps or elects a leader, and brings every member that can follow it up to date.
func (r *raft) settle() {
	if slices.Contains(r.up, r.leader) && r.follow(r.leader) {
		return
	}
	r.leader, r.serving = nil, nil
	var best *member
	for _, m := range r.up {
		if best == nil || m.disk.ahead(best.disk) {
			best = m
		}
	}
	if best != nil && r.follow(best) {
		r.commit(&entry{term: best.disk.term() + 1})
	}
}

// follow makes leader the leader if a quorum can follow it.
func (r *raft) follow(leader *member) bool {
	followers := slices.DeleteFunc(slices.Clone(r.up), func(m *member) bool { return !m.disk.canFollow(leader.disk) })
	if len(followers) < r.quorum {
		return false
	}
	r.leader, r.serving = leader, followers
	r.commit()
	return true
}

func (r *raft) commit(entries ...*entry) {
	log := append(r.leader.disk.log, entries...)
	for _, m := range r.serving {
		m.disk.log = slices.Clip(log)
	}
	r.leader.disk.log = log // only the leader may append in place
}
