package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/storage/schema"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// database is one etcd cluster's data in a scratch file. It is a new file that gets only what is
// known to be needed: the newest version of each key, the leases, the users and the roles. So the
// source's history, free pages, alarms, members, versions, downgrade and compaction stay behind.
type database struct {
	path string
	size int64
	// version is that of the etcd that wrote the source, or zero.
	version kops.Version
	// digest is equal for sources with the same keys at the same revision.
	digest string
	// alarmed and hadAuth report that the source had an alarm, and authentication turned on.
	alarmed, hadAuth bool
}

// newDatabase makes a database with no keys.
func newDatabase(dir *scratch.Dir, name string) (*database, error) {
	path, err := dir.Create(name)
	if err != nil {
		return nil, err
	}
	d := &database{path: path}
	return d, d.update(func(tx *bbolt.Tx) error {
		for _, bucket := range schema.AllBuckets {
			if _, err := tx.CreateBucket(bucket.Name()); err != nil {
				return err
			}
		}
		return nil
	})
}

func openBolt(path string) (*bbolt.DB, error) {
	const mastersPageSize = 4096
	return bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bbolt.FreelistMapType, PageSize: mastersPageSize})
}

func (d *database) update(change func(*bbolt.Tx) error) error {
	return d.write(func(db *bbolt.DB) error { return db.Update(change) })
}

// write opens the database for a change, and measures it afterwards.
func (d *database) write(change func(*bbolt.DB) error) error {
	db, err := openBolt(d.path)
	if err != nil {
		return err
	}
	measure := func(tx *bbolt.Tx) error {
		d.size = tx.Size()
		return nil
	}
	return errors.Join(change(db), db.View(measure), db.Close())
}

func viewBolt(path string, read func(*bbolt.Tx) error) error {
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	return errors.Join(db.View(read), db.Close())
}

// fill takes the data of a snapshot file, with other values for some keys. A nil one leaves its key out.
func (d *database) fill(ctx context.Context, snapshot string, others map[string][]byte) error {
	return viewBolt(snapshot, func(from *bbolt.Tx) error {
		d.version = writtenBy(from)
		d.hadAuth = bytes.Equal(get(from, schema.Auth.Name(), schema.AuthEnabledKeyName), []byte{1})
		if alarms := from.Bucket(schema.Alarm.Name()); alarms != nil {
			first, _ := alarms.Cursor().First()
			d.alarmed = first != nil
		}
		return d.write(func(to *bbolt.DB) error {
			c := &copier{from: from, to: to, leases: map[int64]bool{}, digest: sha256.New(), others: others}
			if err := c.copyKeys(ctx); err != nil {
				return err
			}
			d.digest = fmt.Sprintf("%x", c.digest.Sum(nil)[:12])
			return cmp.Or(to.Update(c.putOthers), to.Update(c.copyRest))
		})
	})
}

func get(tx *bbolt.Tx, bucket, key []byte) []byte {
	if records := tx.Bucket(bucket); records != nil {
		return records.Get(key)
	}
	return nil
}

// writtenBy returns the later of the cluster's version and the storage version.
func writtenBy(tx *bbolt.Tx) kops.Version {
	cluster, _ := kops.ParseVersion(string(get(tx, schema.Cluster.Name(), schema.ClusterClusterVersionKeyName)))
	storage, _ := kops.ParseVersion(string(get(tx, schema.Meta.Name(), schema.MetaStorageVersionName)))
	if cluster.Before(storage) {
		return storage
	}
	return cluster
}
