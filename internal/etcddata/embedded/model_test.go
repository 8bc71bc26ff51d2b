package embedded_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

// Each key is a resource of its own, so that equal counts mean equal sets of keys.
var (
	anyKey   = rapid.Map(rapid.IntRange(0, 5), func(i int) []byte { return fmt.Appendf(nil, "/registry/r%d/x", i) })
	anyEnd   = rapid.OneOf(rapid.Just([]byte(nil)), rapid.Just([]byte(nil)), anyKey, rapid.Just([]byte{0}))
	anyValue = rapid.SliceOfN(rapid.ByteRange('a', 'c'), 1, 1)
	anyLease = rapid.SampledFrom([]int64{0, 0, 1, 2})
	anyPut   = rapid.Custom(func(t *rapid.T) *pb.PutRequest {
		return &pb.PutRequest{Key: anyKey.Draw(t, "key"), Value: anyValue.Draw(t, "value"), Lease: anyLease.Draw(t, "lease"), IgnoreLease: rapid.IntRange(0, 9).Draw(t, "ignore") == 9}
	})
	anyDelete = rapid.Custom(func(t *rapid.T) *pb.DeleteRangeRequest {
		return &pb.DeleteRangeRequest{Key: anyKey.Draw(t, "key"), RangeEnd: anyEnd.Draw(t, "end")}
	})
	anyCompare = rapid.Custom(func(t *rapid.T) *pb.Compare {
		n := rapid.Int64Range(0, 6).Draw(t, "operand")
		c := rapid.SampledFrom([]*pb.Compare{
			{Target: pb.Compare_VERSION, TargetUnion: &pb.Compare_Version{Version: n}},
			{Target: pb.Compare_CREATE, TargetUnion: &pb.Compare_CreateRevision{CreateRevision: n}},
			{Target: pb.Compare_MOD, TargetUnion: &pb.Compare_ModRevision{ModRevision: n}},
			{Target: pb.Compare_LEASE, TargetUnion: &pb.Compare_Lease{Lease: n}},
			{Target: pb.Compare_VALUE, TargetUnion: &pb.Compare_Value{Value: anyValue.Draw(t, "value")}},
		}).Draw(t, "target")
		c.Key, c.RangeEnd, c.Result = anyKey.Draw(t, "key"), anyEnd.Draw(t, "end"), pb.Compare_CompareResult(rapid.Int32Range(0, 3).Draw(t, "result"))
		return c
	})
	anyRequest = rapid.Custom(func(t *rapid.T) *pb.InternalRaftRequest {
		lease := rapid.Int64Range(1, 2).Draw(t, "lease")
		return rapid.SampledFrom([]*pb.InternalRaftRequest{
			{Put: anyPut.Draw(t, "put")},
			{Txn: &pb.TxnRequest{
				Compare: rapid.SliceOfN(anyCompare, 1, 2).Draw(t, "if"),
				Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestPut{RequestPut: anyPut.Draw(t, "then")}}},
				Failure: []*pb.RequestOp{{Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: anyDelete.Draw(t, "else")}}},
			}},
			{LeaseGrant: &pb.LeaseGrantRequest{ID: lease, TTL: 60}},
			{LeaseRevoke: &pb.LeaseRevokeRequest{ID: lease}},
			{DeleteRange: anyDelete.Draw(t, "delete")},
		}).Draw(t, "request")
	})
)

// A member's report comes from a model of etcd. This holds the model against
// etcd itself, on a database that etcd wrote in the round before.
func TestReportsAgreeWithEtcd(t *testing.T) {
	v := disktest.New("a")
	for seed := range 25 {
		v.Log = rapid.SliceOfN(anyRequest, 1+seed%3*20, 60).Example(seed)
		e, err := openVolume(t, v)
		must(t, err)
		file := exported(t, e)
		e.Close()
		applied, err := disk.KeepDatabase(t.Context(), bytes.NewReader(file))
		must(t, err)
		must(t, applied.Close())
		if got, want := e.Report, applied.Report; got.Revision != want.Revision || !cmp.Equal(got.Resources, want.Resources) {
			t.Fatalf("seed %d: the report has %v at revision %d; etcd has %v at %d", seed, got.Resources, got.Revision, want.Resources, want.Revision)
		}
		v.Database = filepath.Join(t.TempDir(), "db")
		must(t, os.WriteFile(v.Database, file[:len(file)-32], 0o600))
	}
}
