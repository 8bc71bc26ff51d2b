package embedded

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/coreos/go-semver/semver"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/server/v3/config"
	"go.etcd.io/etcd/server/v3/storage/schema"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
)

// The copy becomes a new cluster of one, whose log starts over.
const (
	memberID   uint64 = 1
	clusterID  uint64 = 1
	term       uint64 = 1
	firstIndex uint64 = 1
)

// prepare makes a data directory as etcdutl's restore does, but with the
// unapplied requests committed in its WAL. It returns the last index.
//
// A new WAL, rather than the member's own with ForceNewCluster, has no peers to
// dial, none of the v2 requests that etcd 3.7 rejects, and the ConfState that 3.4 leaves out.
func prepare(cfg config.ServerConfig, data *disk.Copy) (uint64, error) {
	if err := os.MkdirAll(cfg.SnapDir(), 0o700); err != nil {
		return 0, err
	}
	if err := os.Rename(data.Database, cfg.BackendPath()); err != nil {
		return 0, err
	}
	db, err := bbolt.Open(cfg.BackendPath(), 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, FreelistType: bbolt.FreelistMapType})
	if err != nil {
		return 0, err
	}
	if err := errors.Join(db.Update(standAlone), db.Update(endDowngrade), db.Close()); err != nil {
		return 0, err
	}
	return writeLog(cfg, data.Requests)
}

func standAlone(tx *bbolt.Tx) error {
	for _, bucket := range [][]byte{schema.Members.Name(), schema.MembersRemoved.Name()} {
		if err := tx.DeleteBucket(bucket); err != nil && !errors.Is(err, bolterrors.ErrBucketNotFound) {
			return err
		}
	}
	members, err := tx.CreateBucket(schema.Members.Name())
	if err != nil {
		return err
	}
	meta, err := tx.CreateBucketIfNotExists(schema.Meta.Name())
	if err != nil {
		return err
	}
	return errors.Join(
		members.Put(fmt.Appendf(nil, "%x", memberID), fmt.Appendf(nil, `{"id":%d,"peerURLs":["http://localhost:2380"],"name":"lifeboat"}`, memberID)),
		meta.Put(schema.MetaConsistentIndexKeyName, binary.BigEndian.AppendUint64(nil, firstIndex)),
	)
}

// endDowngrade drops a cluster version below the storage version. etcd would
// otherwise migrate the file after a few seconds, and reopen the WAL to do so.
func endDowngrade(tx *bbolt.Tx) error {
	cluster := tx.Bucket(schema.Cluster.Name())
	if cluster == nil {
		return nil
	}
	running, _ := semver.NewVersion(string(cluster.Get(schema.ClusterClusterVersionKeyName)))
	stored, _ := semver.NewVersion(string(tx.Bucket(schema.Meta.Name()).Get(schema.MetaStorageVersionName)))
	if stored == nil {
		stored = &semver.Version{Major: 3, Minor: 4}
	}
	if running != nil && running.LessThan(*stored) {
		if err := cluster.Delete(schema.ClusterClusterVersionKeyName); err != nil {
			return err
		}
	}
	return cluster.Delete(schema.ClusterDowngradeKeyName)
}

func writeLog(cfg config.ServerConfig, requests []*pb.InternalRaftRequest) (last uint64, err error) {
	entries, err := entriesOf(requests)
	if err != nil {
		return 0, err
	}
	metadata, err := proto.Marshal(&pb.Metadata{NodeID: new(memberID), ClusterID: new(clusterID)})
	if err != nil {
		return 0, err
	}
	w, err := wal.Create(cfg.Logger, cfg.WALDir(), metadata)
	if err != nil {
		return 0, err
	}
	w.SetUnsafeNoFsync()
	last = firstIndex + uint64(len(entries))
	return last, errors.Join(
		w.SaveSnapshot(&walpb.Snapshot{Index: new(firstIndex), Term: new(term), ConfState: &raftpb.ConfState{Voters: []uint64{memberID}}}),
		w.Save(&raftpb.HardState{Term: new(term), Commit: &last}, entries),
		w.Close(),
	)
}

// entriesOf starts with an empty entry, so that there is always one to wait for.
func entriesOf(requests []*pb.InternalRaftRequest) ([]*raftpb.Entry, error) {
	entries := []*raftpb.Entry{{Term: new(term), Index: new(firstIndex + 1)}}
	for _, r := range requests {
		if r.ClusterMemberAttrSet != nil || r.ClusterVersionSet != nil || r.DowngradeInfoSet != nil || r.DowngradeVersionTest != nil {
			continue // These concern the cluster that was left behind.
		}
		data, err := proto.Marshal(r)
		if err != nil {
			return nil, err
		}
		entries = append(entries, &raftpb.Entry{Term: new(term), Index: new(firstIndex + 1 + uint64(len(entries))), Data: data})
	}
	return entries, nil
}
