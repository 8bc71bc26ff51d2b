package embedded

import (
	"context"
	"slices"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/lease/leasepb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"

	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
)

// cut takes what came after the view's revision out of the database. Later
// revisions cannot be read from then on.
func (e *Etcd) cut(ctx context.Context) error {
	// Without its lease a key would never expire.
	ended := map[int64]bool{}
	err := e.scan(ctx, "", mvcc.RangeOptions{Limit: valuesPerPage}, func(kv *mvccpb.KeyValue) error {
		if kv.Lease != 0 && e.engine.lessor.Lookup(lease.LeaseID(kv.Lease)) == nil {
			ended[kv.Lease] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	return e.engine.guard.run(func() error {
		for e.engine.deletePageAfter(e.revision) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		tx := e.engine.backend.BatchTx()
		tx.LockOutsideApply()
		defer tx.Unlock()
		for id := range ended {
			schema.MustUnsafePutLease(tx, &leasepb.Lease{ID: id, TTL: keyspace.RevivedTTL})
		}
		// An alarm that was raised later would make the exported data read-only.
		tx.UnsafeDeleteBucket(schema.Alarm)
		tx.UnsafeCreateBucket(schema.Alarm)
		return nil
	})
}

// deletePageAfter deletes some of the versions after a revision, and reports whether there were any.
func (e *engine) deletePageAfter(revision int64) bool {
	tx := e.backend.BatchTx()
	tx.LockOutsideApply()
	defer tx.Unlock()
	keys, _ := tx.UnsafeRange(schema.Key, revisionKey(mvcc.Revision{Main: revision + 1}), endOfRevisions(), keysPerPage)
	for _, key := range slices.Backward(keys) {
		tx.UnsafeDelete(schema.Key, key)
	}
	return len(keys) > 0
}
