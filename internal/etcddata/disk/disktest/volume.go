// Package disktest writes volumes for tests, with bbolt and etcd's own WAL writer.
package disktest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.etcd.io/bbolt"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/etcd/server/v3/storage/wal/walpb"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
)

// Token is the cluster token of a new Volume.
const Token = "Xq3-token_A"

// DataDir is where a new Volume has etcd's files.
const DataDir = "data/" + Token + "/member"

// Volume describes a member of the etcd cluster main, whose members are a, b and c.
type Volume struct {
	Token, Version    string
	ClusterID, RaftID uint64
	// Stored is put in the database, one revision each, unless Database names a file to start from.
	Stored   []*pb.PutRequest
	Database string
	// Applied is the database's consistent index, and Snapshot the index of the log's snapshot.
	Applied, Snapshot uint64
	// Log holds the entries from index 1, all of one Term. The last is not committed.
	Log  []*pb.InternalRaftRequest
	Term uint64
	// SegmentSize is that of the WAL files.
	SegmentSize int64
}

// New returns an empty volume of member a, b or c.
func New(member string) Volume {
	return Volume{Token: Token, Version: "3.7.0", ClusterID: 0xc1, RaftID: uint64(member[0]), Term: 2, SegmentSize: 32 << 10}
}

// Put returns the request that writes a key.
func Put(key, value string) *pb.InternalRaftRequest {
	return &pb.InternalRaftRequest{Put: &pb.PutRequest{Key: []byte(key), Value: []byte(value)}}
}

// State returns etcd-manager's state file for a cluster of etcd-a, etcd-b and etcd-c.
func State(token, version string) []byte {
	field := func(b []byte, number protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(b, number, protowire.BytesType), value)
	}
	cluster := field(nil, 5, []byte(token))
	for _, name := range []string{"etcd-a", "etcd-b", "etcd-c"} {
		cluster = field(cluster, 7, field(nil, 1, []byte(name)))
	}
	return field(field(nil, 2, cluster), 3, []byte(version))
}

// Write returns a directory that holds the volume's files. It sets etcd's
// segment size, so tests that call it cannot run in parallel.
func (v Volume) Write(t testing.TB) string {
	t.Helper()
	root := t.TempDir()
	dir := filepath.Join(root, "data", v.Token, "member")
	err := errors.Join(
		os.MkdirAll(filepath.Join(dir, "snap"), 0o700),
		os.WriteFile(filepath.Join(root, "state"), State(v.Token, v.Version), 0o600),
		v.writeDatabase(filepath.Join(dir, "snap", "db")),
		v.writeLog(filepath.Join(dir, "wal")),
	)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func (v Volume) writeDatabase(path string) error {
	if v.Database != "" {
		if err := os.Rename(v.Database, path); err != nil {
			return err
		}
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true, NoFreelistSync: true, PageSize: 4096})
	if err != nil {
		return err
	}
	err = put(db, "meta", []byte("consistent_index"), binary.BigEndian.AppendUint64(nil, v.Applied))
	for _, name := range "abc" {
		err = errors.Join(err, put(db, "members", fmt.Appendf(nil, "%x", name), fmt.Appendf(nil, `{"id":%d,"name":"etcd-%c"}`, name, name)))
	}
	const batch = 10_000
	for from := 0; from <= len(v.Stored); from += batch {
		err = errors.Join(err, db.Update(func(tx *bbolt.Tx) error { return store(tx, v.Stored[from:min(from+batch, len(v.Stored))], from+2) }))
	}
	return errors.Join(err, db.Close())
}

func put(db *bbolt.DB, bucket string, key, value []byte) error {
	return db.Update(func(tx *bbolt.Tx) error {
		b, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err != nil {
			return err
		}
		return b.Put(key, value)
	})
}

func store(tx *bbolt.Tx, puts []*pb.PutRequest, first int) error {
	keys, err := tx.CreateBucketIfNotExists([]byte("key"))
	if err != nil {
		return err
	}
	keys.FillPercent = 0.9
	for i, p := range puts {
		revision := int64(first + i)
		value, err := proto.Marshal(&mvccpb.KeyValue{Key: p.Key, Value: p.Value, CreateRevision: revision, ModRevision: revision, Version: 1})
		key := append(binary.BigEndian.AppendUint64(nil, uint64(revision)), "_\x00\x00\x00\x00\x00\x00\x00\x00"...)
		if err := errors.Join(err, keys.Put(key, value)); err != nil {
			return err
		}
	}
	return nil
}

func (v Volume) writeLog(dir string) error {
	defer func(size int64) { wal.SegmentSizeBytes = size }(wal.SegmentSizeBytes)
	wal.SegmentSizeBytes = v.SegmentSize
	metadata, err := proto.Marshal(&pb.Metadata{NodeID: &v.RaftID, ClusterID: &v.ClusterID})
	if err != nil {
		return err
	}
	w, err := wal.Create(zap.NewNop(), dir, metadata)
	if err != nil {
		return err
	}
	w.SetUnsafeNoFsync()
	for i, request := range v.Log {
		index := uint64(i + 1)
		request.ID = index
		data, marshalErr := proto.Marshal(request)
		err = errors.Join(err, marshalErr,
			w.Save(&raftpb.HardState{Term: &v.Term, Commit: new(index - 1)}, []*raftpb.Entry{{Term: &v.Term, Index: &index, Data: data}}))
		if index == v.Snapshot {
			err = errors.Join(err, w.SaveSnapshot(&walpb.Snapshot{Term: &v.Term, Index: &index, ConfState: &raftpb.ConfState{}}))
		}
	}
	return errors.Join(err, w.Close())
}
