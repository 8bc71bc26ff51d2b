package model

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

var errNotServing = errors.New("etcdserver: request timed out")

type member struct {
	disk *disk
	raft *raft
}

// whileServing runs f under the engine's lock if the member is part of a quorum.
func (m *member) whileServing(f func() error) error {
	m.disk.engine.mu.Lock()
	defer m.disk.engine.mu.Unlock()
	if !slices.Contains(m.raft.serving, m) {
		return errNotServing
	}
	return f()
}

func (m *member) Probe(context.Context) error {
	return m.whileServing(func() error { return nil })
}

func (m *member) Replace(ctx context.Context, _ string) error { return m.Probe(ctx) }

// Lists is always true: nothing can reach a modelled member to remove one.
func (*member) Lists(context.Context, string) bool { return true }

func (m *member) Address() string { return "" }

func (m *member) List(_ context.Context, prefix string) (pairs []engine.Pair, revision int64, err error) {
	err = m.whileServing(func() error {
		var keys map[string]engine.Pair
		keys, revision = m.disk.replay()
		for key, pair := range keys {
			if strings.HasPrefix(key, prefix) {
				pairs = append(pairs, pair)
			}
		}
		return nil
	})
	slices.SortFunc(pairs, func(a, b engine.Pair) int { return strings.Compare(a.Key, b.Key) })
	return pairs, revision, err
}

func (m *member) Apply(_ context.Context, change engine.Change) (revision int64, err error) {
	err = m.whileServing(func() error {
		var keys map[string]engine.Pair
		keys, revision = m.disk.replay()
		old, exists := keys[change.Key]
		if change.IfRevision != nil && *change.IfRevision != old.Revision {
			return engine.ErrConflict
		}
		if exists || change.Value != nil {
			m.raft.commit(&entry{term: m.disk.term(), key: change.Key, value: bytes.Clone(change.Value)})
			revision++
		}
		return nil
	})
	return revision, err
}

func (m *member) Stop() {
	m.disk.engine.mu.Lock()
	defer m.disk.engine.mu.Unlock()
	m.raft.up = slices.DeleteFunc(m.raft.up, func(other *member) bool { return other == m })
	m.raft.settle()
}
