// Package embedded opens a copy of etcd's data with etcd's own storage engine,
// and has etcd's own applier replay a log on it. With a member's whole log
// applied, that is what a restore would serve: the database lags the log, and
// the log's commit index lags acknowledged writes.
//
// No server runs. So no lease expires, and nothing is written that is not in the log.
package embedded

import (
	"context"
	"errors"
	"fmt"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// Etcd is an open copy. The caller must Close it.
type Etcd struct {
	View
	// Report describes the data. For a snapshot file it has only the revision and the counts.
	Report *disk.Report
	// Origin is where the database stood in its cluster's log before anything was replayed.
	Origin keyspace.Origin
}

// Open opens a copy with its requests applied, and closes the copy whatever
// happens. Its files are unlinked by the time Open returns, so even a kill leaves none behind.
func Open(ctx context.Context, data *disk.Copy) (*Etcd, error) {
	if data.Database == "" {
		return nil, errors.Join(unsound(data.Report), data.Close())
	}
	engine, err := newEngine(data.Database)
	e := &Etcd{View: View{engine: engine}, Report: data.Report, Origin: data.Origin}
	err = errors.Join(err, data.Close())
	if err == nil {
		err = e.Replay(ctx, data.Requests)
	}
	if err != nil {
		e.Close()
		return nil, fmt.Errorf("open the copy: %w", err)
	}
	return e, nil
}

// Revisions returns the oldest and the newest revision that can be read.
func (e *Etcd) Revisions() (oldest, newest int64) {
	return max(e.engine.kv.FirstRev(), 1), e.engine.kv.Rev()
}

// At returns the keys as they were at one of the Revisions.
func (e *Etcd) At(revision int64) View { return View{engine: e.engine, revision: revision} }

// MoveTo makes reads, Export and the Report those of one of the Revisions.
func (e *Etcd) MoveTo(ctx context.Context, revision int64) error {
	e.revision = revision
	report := e.Report
	report.Revision = revision
	report.Objects = 0
	report.Resources = map[string]int{}
	err := e.Keys(ctx, "", func(key string) error {
		if resource := keyspace.ResourceOf(key); resource != "" {
			report.Resources[resource]++
			report.Objects++
		}
		return nil
	})
	if err != nil {
		return err
	}
	system, _, err := e.Get(ctx, keyspace.KubeSystemKey)
	if err != nil {
		return err
	}
	report.SystemUID = registry.UID(system)
	report.SecretKeys, err = keyspace.SecretKeysOf(ctx, e.Each)
	return err
}

// Close frees the copy's disk space.
func (e *Etcd) Close() { e.engine.close() }
