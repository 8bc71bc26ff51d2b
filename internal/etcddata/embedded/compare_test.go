package embedded_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

func TestEveryKindOfConditionIsReplayed(t *testing.T) {
	changedAt := func(key string, revision int64) *pb.Compare {
		return &pb.Compare{Key: []byte(key), Target: pb.Compare_MOD, TargetUnion: &pb.Compare_ModRevision{ModRevision: revision}}
	}
	hasValue := &pb.Compare{Key: []byte("key"), Target: pb.Compare_VALUE, TargetUnion: &pb.Compare_Value{Value: []byte("x")}}
	hasLease := &pb.Compare{Key: []byte("key"), Target: pb.Compare_LEASE, TargetUnion: &pb.Compare_Lease{Lease: 7}}
	put := func(p *pb.PutRequest) []*pb.RequestOp {
		return []*pb.RequestOp{{Request: &pb.RequestOp_RequestPut{RequestPut: p}}}
	}
	record := func(name string, conditions ...*pb.Compare) *pb.TxnRequest {
		return &pb.TxnRequest{Compare: conditions, Success: put(disktest.Put(name, "held").Put), Failure: put(disktest.Put(name, "failed").Put)}
	}
	nested := func(name string) []*pb.RequestOp {
		return []*pb.RequestOp{{Request: &pb.RequestOp_RequestTxn{RequestTxn: record(name, hasValue)}}}
	}

	leased := disktest.Put("key", "x")
	leased.Put.Lease = 7
	v := disktest.New("a")
	v.Log = []*pb.InternalRaftRequest{
		{LeaseGrant: &pb.LeaseGrantRequest{ID: 7, TTL: 60}},
		leased,
		{Txn: record("current", changedAt("key", 2))},
		{Txn: record("stale", changedAt("key", 1))},
		{Txn: record("absent", changedAt("other", 0))},
		{Txn: record("value", changedAt("key", 2), hasValue)},
		{Txn: record("lease", hasLease)},
		{Txn: &pb.TxnRequest{Success: nested("in success")}},
		{Txn: &pb.TxnRequest{Compare: []*pb.Compare{changedAt("key", 1)}, Failure: nested("in failure")}},
		{Txn: &pb.TxnRequest{Compare: []*pb.Compare{changedAt("key", 2)}, Success: put(&pb.PutRequest{Key: []byte("key"), IgnoreValue: true})}},
	}
	e, err := openVolume(t, v)
	must(t, err)
	defer e.Close()
	want := map[string]string{
		"key": "x", "current": "held", "stale": "failed", "absent": "held",
		"value": "held", "lease": "held", "in success": "held", "in failure": "held",
	}
	if diff := cmp.Diff(want, contents(t, e)); diff != "" {
		t.Error(diff)
	}
}
