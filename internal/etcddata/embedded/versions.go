package embedded

import (
	"context"
	"fmt"
	"math"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"google.golang.org/protobuf/proto"
)

// Version is what one revision did to one key.
type Version struct {
	Revision int64
	Key      string
	// Value is nil if the key was deleted.
	Value            []byte
	Created, Deleted bool
}

// Versions calls visit for every version after a revision, oldest first, until it fails.
func (e *Etcd) Versions(ctx context.Context, after int64, visit func(Version) error) error {
	for from := (mvcc.Revision{Main: after + 1}); ; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		var page []Version
		err := e.engine.guard.run(func() (err error) {
			page, from, err = e.engine.versions(from)
			return err
		})
		if err != nil {
			return fmt.Errorf("read the copy's history: %w", err)
		}
		for _, version := range page {
			if err := visit(version); err != nil {
				return err
			}
		}
		if len(page) < valuesPerPage {
			return nil
		}
	}
}

// versions returns one page, and where the next begins.
func (e *engine) versions(from mvcc.Revision) (page []Version, next mvcc.Revision, err error) {
	tx := e.backend.ConcurrentReadTx()
	tx.RLock()
	defer tx.RUnlock()
	keys, values := tx.UnsafeRange(schema.Key, revisionKey(from), endOfRevisions(), valuesPerPage)
	for i, key := range keys {
		var kv mvccpb.KeyValue
		if err := proto.Unmarshal(values[i], &kv); err != nil {
			return nil, next, err
		}
		next = mvcc.BytesToRev(key)
		page = append(page, Version{
			Revision: next.Main,
			Key:      string(kv.Key),
			Value:    kv.Value,
			Created:  kv.Version == 1,
			Deleted:  mvcc.IsTombstone(key),
		})
		next.Sub++
	}
	return page, next, nil
}

func revisionKey(revision mvcc.Revision) []byte { return mvcc.RevToBytes(revision, mvcc.NewRevBytes()) }

func endOfRevisions() []byte { return revisionKey(mvcc.Revision{Main: math.MaxInt64}) }
