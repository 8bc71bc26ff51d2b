package rebuild

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"

	"go.etcd.io/bbolt"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/pkg/v3/traceutil"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/kops"
)

// database is one etcd cluster's data in a scratch file, ready to be restored from.
type database struct {
	path string
	size int64
	// version is that of the etcd that wrote it, or zero.
	version kops.Version
	// digest is equal for databases with the same records.
	digest string
	// full reports that etcd had stopped taking writes for lack of space.
	full bool
	// obsolete holds the keys that bump deletes.
	obsolete []string
}

// prepareDatabase turns the snapshot file at path into a bare database with no
// alarm, which would outlive the restore. With no such file it makes an empty one.
func prepareDatabase(path string) (*database, error) {
	if info, err := os.Stat(path); err == nil {
		if err := os.Truncate(path, info.Size()-sha256.Size); err != nil {
			return nil, err
		}
	}
	d := &database{path: path}
	if err := d.update(d.examine); err != nil {
		return nil, err
	}
	if d.full {
		if err := d.shrink(); err != nil {
			return nil, fmt.Errorf("compact the database: %w", err)
		}
	}
	return d, d.update(d.measure)
}

func openBolt(path string) (*bbolt.DB, error) {
	return bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bbolt.FreelistMapType})
}

func (d *database) update(change func(*bbolt.Tx) error) error {
	db, err := openBolt(d.path)
	if err != nil {
		return err
	}
	return errors.Join(db.Update(change), db.Close())
}

func (d *database) examine(tx *bbolt.Tx) error {
	for _, bucket := range schema.AllBuckets {
		if _, err := tx.CreateBucketIfNotExists(bucket.Name()); err != nil {
			return err
		}
	}
	d.version = writtenBy(tx)
	digest := sha256.New()
	err := tx.Bucket(schema.Key.Name()).ForEach(func(revision, record []byte) error {
		digest.Write(revision)
		digest.Write(record)
		return nil
	})
	d.digest = fmt.Sprintf("%x", digest.Sum(nil)[:12])
	return errors.Join(err, d.clearAlarms(tx))
}

// writtenBy returns the later of the cluster's version and the storage version. An older etcd would panic.
func writtenBy(tx *bbolt.Tx) kops.Version {
	cluster, _ := kops.ParseVersion(string(tx.Bucket(schema.Cluster.Name()).Get(schema.ClusterClusterVersionKeyName)))
	storage, _ := kops.ParseVersion(string(tx.Bucket(schema.Meta.Name()).Get(schema.MetaStorageVersionName)))
	if cluster.Before(storage) {
		return storage
	}
	return cluster
}

func (d *database) clearAlarms(tx *bbolt.Tx) error {
	alarms := tx.Bucket(schema.Alarm.Name()).Cursor()
	for record, _ := alarms.First(); record != nil; record, _ = alarms.First() {
		var alarm pb.AlarmMember
		d.full = d.full || proto.Unmarshal(record, &alarm) == nil && alarm.GetAlarm() == pb.AlarmType_NOSPACE
		if err := alarms.Delete(); err != nil {
			return err
		}
	}
	return nil
}

func (d *database) measure(tx *bbolt.Tx) error {
	d.size = tx.Size()
	return nil
}

// bump makes revision the current one by deleting keys at it, and has etcd compact
// everything before it when it starts. etcdutl's --bump-revision writes an empty
// record instead, which stays for good and which older releases of lifeboat take
// for damage.
func (d *database) bump(revision int64) error {
	at := func(sub int) []byte {
		return mvcc.RevToBytes(mvcc.Revision{Main: revision, Sub: int64(sub)}, mvcc.NewRevBytes())
	}
	return d.update(func(tx *bbolt.Tx) error {
		for sub, key := range append([]string{neverUsedKey}, d.obsolete...) {
			const deletes = 't'
			record, err := proto.Marshal(&mvccpb.KeyValue{Key: []byte(key)})
			if err := errors.Join(err, tx.Bucket(schema.Key.Name()).Put(append(at(sub), deletes), record)); err != nil {
				return err
			}
		}
		return tx.Bucket(schema.Meta.Name()).Put(schema.ScheduledCompactKeyName, at(0))
	})
}

// neverUsedKey gives bump something to delete in any database.
const neverUsedKey = "lifeboat-rebuild"

// shrink drops old revisions and free pages. A full database would otherwise raise its alarm again at the first write.
func (d *database) shrink() error {
	if err := compactHistory(d.path); err != nil {
		return err
	}
	const transactionSize = 16 << 20
	from, err := openBolt(d.path)
	if err != nil {
		return err
	}
	to, err := openBolt(d.path + ".small")
	if err != nil {
		return errors.Join(err, from.Close())
	}
	if err := errors.Join(bbolt.Compact(to, from, transactionSize), to.Close(), from.Close()); err != nil {
		return err
	}
	return os.Rename(d.path+".small", d.path)
}

func compactHistory(path string) error {
	config := backend.DefaultBackendConfig(zap.NewNop())
	config.Path, config.UnsafeNoFsync = path, true
	file := backend.New(config)
	keys := mvcc.NewStore(zap.NewNop(), file, &lease.FakeLessor{}, mvcc.StoreConfig{})
	done, err := keys.Compact(traceutil.TODO(), keys.Rev())
	if err == nil {
		<-done
	} else if errors.Is(err, mvcc.ErrCompacted) {
		err = nil
	}
	return errors.Join(err, keys.Close(), file.Close())
}
