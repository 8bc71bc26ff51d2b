package embedded

import (
	"context"
	"errors"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/schema"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
)

// withCleanCopy calls use with a new database that has the engine's records. What was
// deleted from the engine's own is still in its free pages.
func (e *engine) withCleanCopy(ctx context.Context, use func(*bbolt.Tx) error) (err error) {
	dir, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dir.Remove()) }()
	path, err := dir.Create("db")
	if err != nil {
		return err
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return scratch.Explain(err)
	}
	defer db.Close()
	if err := e.copyTo(ctx, db); err != nil {
		return scratch.Explain(err)
	}
	return db.View(use)
}

func (e *engine) copyTo(ctx context.Context, db *bbolt.DB) error {
	e.backend.ForceCommit()
	from := e.backend.ConcurrentReadTx()
	from.RLock()
	defer from.RUnlock()
	for _, bucket := range schema.AllBuckets {
		if err := copyBucket(ctx, from, db, bucket); err != nil {
			return err
		}
	}
	return nil
}

func copyBucket(ctx context.Context, from backend.UnsafeReader, db *bbolt.DB, bucket backend.Bucket) error {
	const transactionSize = 8 << 20
	var keys, values [][]byte
	size := 0
	flush := func(tx *bbolt.Tx) error {
		to, err := tx.CreateBucketIfNotExists(bucket.Name())
		if err != nil {
			return err
		}
		to.FillPercent = 1 // They come in order.
		for i, key := range keys {
			if err := to.Put(key, values[i]); err != nil {
				return err
			}
		}
		keys, values, size = keys[:0], values[:0], 0
		return context.Cause(ctx)
	}
	err := from.UnsafeForEach(bucket, func(key, value []byte) error {
		keys = append(keys, key)
		values = append(values, value)
		if size += len(key) + len(value); size < transactionSize {
			return nil
		}
		return db.Update(flush)
	})
	if err != nil {
		return err
	}
	return db.Update(flush)
}
