// Package database reads and writes etcd's database file, as far as keys and the revision go.
package database

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// A record's key is its revision, "_", a second number, and "t" if it deletes.
const recordKeySize = 17

var (
	keyBucket  = []byte("key")
	metaBucket = []byte("meta")
)

// Snapshot returns an etcd snapshot file with these keys, whose revision is that of the newest.
func Snapshot(pairs []engine.Pair, etcdVersion string) ([]byte, error) {
	var file bytes.Buffer
	err := withDatabase(nil, func(db *bbolt.DB) error {
		if err := db.Update(func(tx *bbolt.Tx) error { return fill(tx, pairs, etcdVersion) }); err != nil {
			return err
		}
		return db.View(func(tx *bbolt.Tx) error {
			_, err := tx.WriteTo(&file)
			return err
		})
	})
	sum := sha256.Sum256(file.Bytes())
	return append(file.Bytes(), sum[:]...), err
}

func fill(tx *bbolt.Tx, pairs []engine.Pair, etcdVersion string) error {
	keys, keysErr := tx.CreateBucket(keyBucket)
	meta, metaErr := tx.CreateBucket(metaBucket)
	cluster, clusterErr := tx.CreateBucket([]byte("cluster"))
	if err := errors.Join(keysErr, metaErr, clusterErr); err != nil {
		return err
	}
	last := map[string]*mvccpb.KeyValue{}
	for i, pair := range pairs {
		key := append(binary.BigEndian.AppendUint64(nil, uint64(pair.Revision)), '_')
		key = binary.BigEndian.AppendUint64(key, uint64(i))
		version := &mvccpb.KeyValue{Key: []byte(pair.Key)}
		if pair.Deleted {
			key = append(key, 't')
		} else {
			version.Value = pair.Value
			version.CreateRevision = cmp.Or(last[pair.Key].GetCreateRevision(), pair.Revision)
			version.ModRevision = pair.Revision
			version.Version = last[pair.Key].GetVersion() + 1
		}
		last[pair.Key] = version
		record, err := proto.Marshal(version)
		if err != nil {
			return err
		}
		if err := keys.Put(key, record); err != nil {
			return err
		}
	}
	minor := etcdVersion[:strings.LastIndex(etcdVersion, ".")]
	return errors.Join(
		meta.Put([]byte("consistent_index"), binary.BigEndian.AppendUint64(nil, 1)),
		cluster.Put([]byte("clusterVersion"), []byte(minor+".0")),
	)
}

// Read returns the keys of a database in order, and its revision.
func Read(file []byte) (pairs []engine.Pair, revision int64, err error) {
	live := map[string]engine.Pair{}
	visit := func(key, record []byte) error {
		var kv mvccpb.KeyValue
		revision = int64(binary.BigEndian.Uint64(key))
		if err := proto.Unmarshal(record, &kv); err != nil {
			return err
		}
		if name := string(kv.Key); len(key) > recordKeySize || name == "" {
			delete(live, name)
		} else {
			live[name] = engine.Pair{Key: name, Value: kv.Value, Revision: revision}
		}
		return nil
	}
	err = withDatabase(file, func(db *bbolt.DB) error {
		return db.View(func(tx *bbolt.Tx) error {
			if tx.Bucket(keyBucket) == nil {
				return errors.New("the file is not etcd's database")
			}
			return tx.Bucket(keyBucket).ForEach(visit)
		})
	})
	return slices.SortedFunc(maps.Values(live), func(a, b engine.Pair) int { return strings.Compare(a.Key, b.Key) }), revision, err
}

// withDatabase opens a temporary database that starts with content.
func withDatabase(content []byte, use func(*bbolt.DB) error) error {
	file, err := os.CreateTemp("", "lifeboat-sandbox-db-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	_, err = file.Write(content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	db, err := bbolt.Open(file.Name(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}
