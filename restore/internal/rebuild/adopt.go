package rebuild

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/keyspace"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// adopt makes the database that of a new etcd cluster at a revision. The file at
// seed is what etcdutl made of an empty database for a member of that cluster.
func (d *database) adopt(seed string, version kops.Version, revision int64) error {
	return viewBolt(seed, func(from *bbolt.Tx) error {
		return d.update(func(to *bbolt.Tx) error {
			return errors.Join(copyBuckets(from, to, schema.Members, schema.Meta), setVoters(to), setVersion(to, version), bump(to, revision))
		})
	})
}

// setVoters writes what etcdutl leaves out, and etcd 3.6 needs to tell the format of a database of 3.5.
func setVoters(tx *bbolt.Tx) error {
	var state struct {
		Voters []uint64 `json:"voters"`
	}
	err := tx.Bucket(schema.Members.Name()).ForEach(func(key, _ []byte) error {
		id, err := strconv.ParseUint(string(key), 16, 64)
		state.Voters = append(state.Voters, id)
		return err
	})
	encoded, encodeErr := json.Marshal(state)
	return errors.Join(err, encodeErr, tx.Bucket(schema.Meta.Name()).Put(schema.MetaConfStateName, encoded))
}

// setVersion records the version that the members run, as a new cluster of theirs would.
func setVersion(tx *bbolt.Tx, version kops.Version) error {
	minor := fmt.Appendf(nil, "%d.%d.0", version[0], version[1])
	err := tx.Bucket(schema.Cluster.Name()).Put(schema.ClusterClusterVersionKeyName, minor)
	if version.Before(kops.Version{3, 6}) { // there is no storage version yet
		return err
	}
	return errors.Join(err, tx.Bucket(schema.Meta.Name()).Put(schema.MetaStorageVersionName, minor))
}

// bump makes revision the current one, and marks everything before it as compacted, for etcd and for
// the API server. An API server that outlives the masters would crash if its key for that were missing.
func bump(tx *bbolt.Tx, revision int64) error {
	at := mvcc.RevToBytes(mvcc.Revision{Main: revision}, mvcc.NewRevBytes())
	stored, err := proto.Marshal(&mvccpb.KeyValue{
		Key: []byte(keyspace.CompactionKey), Value: strconv.AppendInt(nil, revision, 10),
		CreateRevision: revision, ModRevision: revision, Version: 1,
	})
	meta := tx.Bucket(schema.Meta.Name())
	return errors.Join(err, tx.Bucket(schema.Key.Name()).Put(at, stored),
		meta.Put(schema.ScheduledCompactKeyName, at), meta.Put(schema.FinishedCompactKeyName, at))
}
