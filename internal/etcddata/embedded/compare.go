package embedded

import (
	"context"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/pkg/v3/traceutil"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
)

// applierStore is the store as the applier sees it. To test a transaction's
// conditions, etcd loads and decodes each key's value. Kubernetes's writes only
// compare the revision of a key's last change, and the index has that.
type applierStore struct {
	mvcc.KV
	// indexOnly says that the index is enough for the conditions of the request that is being applied.
	indexOnly bool
}

func (s *applierStore) Read(mode mvcc.ReadTxMode, trace *traceutil.Trace) mvcc.TxnRead {
	read := s.KV.Read(mode, trace)
	if s.indexOnly {
		return indexRead{read}
	}
	return read
}

// indexRead gives keys without their values and leases.
type indexRead struct{ mvcc.TxnRead }

func (r indexRead) Range(ctx context.Context, key, end []byte, options mvcc.RangeOptions) (*mvcc.RangeResult, error) {
	options.FastKeysOnly = true
	return r.TxnRead.Range(ctx, key, end, options)
}

// comparesOnlyRevisions reports whether every condition of a transaction is on the revision of a key's last change.
func comparesOnlyRevisions(txn *pb.TxnRequest) bool {
	isOther := func(c *pb.Compare) bool { return c.GetTarget() != pb.Compare_MOD }
	isNested := func(op *pb.RequestOp) bool { return op.GetRequestTxn() != nil }
	return txn != nil &&
		!slices.ContainsFunc(txn.Compare, isOther) &&
		!slices.ContainsFunc(txn.Success, isNested) &&
		!slices.ContainsFunc(txn.Failure, isNested)
}
