package keyspace

import (
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// span is a range of keys as etcd's requests give it.
type span struct{ key, end string }

func (s span) includes(key string) bool {
	if s.end == "" {
		return key == s.key
	}
	return key >= s.key && (s.end == "\x00" || key < s.end)
}

// reach is the part of the key space that some requests may read or change.
type reach struct {
	keys           map[string]bool
	spans          []span
	leases         map[int64]bool
	comparesValues bool
}

func reachOf(requests []*pb.InternalRaftRequest) *reach {
	r := &reach{keys: map[string]bool{KubeSystemKey: true}, leases: map[int64]bool{}}
	for _, request := range requests {
		r.addTxn(asTxn(request))
		if revoke := request.GetLeaseRevoke(); revoke != nil {
			r.leases[revoke.GetID()] = true
		}
	}
	return r
}

func (r *reach) addTxn(txn *pb.TxnRequest) {
	for _, c := range txn.GetCompare() {
		r.add(c.GetKey(), c.GetRangeEnd())
		r.comparesValues = r.comparesValues || c.GetTarget() == pb.Compare_VALUE
	}
	for _, op := range slices.Concat(txn.GetSuccess(), txn.GetFailure()) {
		r.add(op.GetRequestPut().GetKey(), nil)
		r.add(op.GetRequestDeleteRange().GetKey(), op.GetRequestDeleteRange().GetRangeEnd())
		if nested := op.GetRequestTxn(); nested != nil {
			r.addTxn(nested)
		}
	}
}

func (r *reach) add(key, end []byte) {
	if len(end) == 0 {
		r.keys[string(key)] = true
	} else {
		r.spans = append(r.spans, span{string(key), string(end)})
	}
}

func (r *reach) includes(key []byte, lease int64) bool {
	return r.keys[string(key)] || r.leases[lease] ||
		slices.ContainsFunc(r.spans, func(s span) bool { return s.includes(string(key)) })
}

func (r *reach) needsValue(key []byte) bool {
	return r.comparesValues || string(key) == KubeSystemKey
}
