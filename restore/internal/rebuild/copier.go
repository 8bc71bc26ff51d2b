package rebuild

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"maps"
	"slices"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/lease/leasepb"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

const (
	// masterLeases holds the masters' addresses. Those of dead ones would stay in the kubernetes Service until their leases ran out.
	masterLeases = registry.Prefix + "masterleases/"
	// transactionSize bounds what bbolt holds in memory.
	transactionSize = 8 << 20
)

// copier moves what a rebuild keeps from a source's database into a new one.
type copier struct {
	from *bbolt.Tx
	to   *bbolt.DB
	// leases holds the ids of those that the copied keys have.
	leases map[int64]bool
	// digest covers the source alone, and not others, which holds the values that replace some of its own.
	digest hash.Hash
	others map[string][]byte
}

// record is an entry of the bucket of keys: one version of one key.
type record struct {
	revision, stored []byte
	key              []byte
	lease            int64
}

// keyID stands for a key in less memory.
type keyID [16]byte

func (r record) id() keyID {
	sum := sha256.Sum256(r.key)
	return keyID(sum[:])
}

// eachRecord visits the source's records, oldest first.
func (c *copier) eachRecord(ctx context.Context, visit func(n int, r record) error) error {
	const keyField, leaseField = 1, 6
	n := 0
	return c.from.Bucket(schema.Key.Name()).ForEach(func(revision, stored []byte) error {
		r := record{revision: revision, stored: stored}
		err := wire.Each(stored, func(f wire.Field) {
			switch f.Number {
			case keyField:
				r.key = f.Bytes
			case leaseField:
				r.lease = int64(f.Int)
			}
		})
		if err := errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		n++
		return visit(n, r)
	})
}

// copyKeys copies the newest version of each key that exists.
func (c *copier) copyKeys(ctx context.Context) error {
	newest := map[keyID]int{}
	err := c.eachRecord(ctx, func(n int, r record) error {
		// `etcdutl snapshot restore --bump-revision` leaves a record with no key.
		if mvcc.IsTombstone(r.revision) || len(r.key) == 0 {
			delete(newest, r.id())
		} else {
			newest[r.id()] = n
		}
		return nil
	})
	if err != nil {
		return err
	}
	var batch []record
	size := 0
	err = c.eachRecord(ctx, func(n int, r record) error {
		if newest[r.id()] != n {
			return nil
		}
		batch = append(batch, r)
		if size += len(r.stored); size < transactionSize {
			return nil
		}
		err := c.put(batch)
		batch, size = batch[:0], 0
		return err
	})
	if err != nil {
		return err
	}
	err = c.put(batch)
	last, _ := c.from.Bucket(schema.Key.Name()).Cursor().Last()
	c.digest.Write(last)
	return err
}

func (c *copier) put(batch []record) error {
	return c.to.Update(func(tx *bbolt.Tx) error {
		keys := tx.Bucket(schema.Key.Name())
		keys.FillPercent = 1 // etcd only appends
		for _, r := range batch {
			c.digest.Write(r.revision)
			c.digest.Write(r.stored)
			if _, replaced := c.others[string(r.key)]; replaced || bytes.HasPrefix(r.key, []byte(masterLeases)) || string(r.key) == keyspace.CompactionKey {
				continue
			}
			if r.lease != 0 {
				c.leases[r.lease] = true
			}
			if err := keys.Put(r.revision, r.stored); err != nil {
				return err
			}
		}
		return nil
	})
}

// putOthers writes the values that replace the source's, as one more revision.
func (c *copier) putOthers(to *bbolt.Tx) error {
	at := mvcc.Revision{Main: 2}
	if last, _ := c.from.Bucket(schema.Key.Name()).Cursor().Last(); last != nil {
		at.Main = mvcc.BytesToRev(last).Main + 1
	}
	for _, key := range slices.Sorted(maps.Keys(c.others)) {
		if c.others[key] == nil {
			continue
		}
		stored, err := proto.Marshal(&mvccpb.KeyValue{Key: []byte(key), Value: c.others[key], CreateRevision: at.Main, ModRevision: at.Main, Version: 1})
		if err := errors.Join(err, to.Bucket(schema.Key.Name()).Put(mvcc.RevToBytes(at, mvcc.NewRevBytes()), stored)); err != nil {
			return err
		}
		at.Sub++
	}
	return nil
}

// copyRest copies the leases, the users and the roles. Authentication is left off: the
// API server and etcd-manager have no user, and etcd still asks every client for a certificate.
func (c *copier) copyRest(to *bbolt.Tx) error {
	if err := copyBuckets(c.from, to, schema.Lease, schema.Auth, schema.AuthUsers, schema.AuthRoles); err != nil {
		return err
	}
	leases := to.Bucket(schema.Lease.Name())
	for id := range c.leases {
		key := binary.BigEndian.AppendUint64(nil, uint64(id))
		if leases.Get(key) != nil {
			continue
		}
		lease, err := proto.Marshal(&leasepb.Lease{ID: id, TTL: keyspace.RevivedTTL})
		if err := errors.Join(err, leases.Put(key, lease)); err != nil {
			return err
		}
	}
	return to.Bucket(schema.Auth.Name()).Delete(schema.AuthEnabledKeyName)
}

func copyBuckets(from, to *bbolt.Tx, buckets ...backend.Bucket) error {
	for _, bucket := range buckets {
		if records := from.Bucket(bucket.Name()); records != nil {
			if err := records.ForEach(to.Bucket(bucket.Name()).Put); err != nil {
				return err
			}
		}
	}
	return nil
}
