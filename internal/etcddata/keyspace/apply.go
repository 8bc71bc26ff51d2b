package keyspace

import (
	"bytes"
	"cmp"
	"maps"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// asTxn returns the request as a transaction, or nil if it names no keys.
func asTxn(request *pb.InternalRaftRequest) *pb.TxnRequest {
	switch {
	case request.Put != nil:
		return &pb.TxnRequest{Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestPut{RequestPut: request.Put}}}}
	case request.DeleteRange != nil:
		return &pb.TxnRequest{Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestDeleteRange{RequestDeleteRange: request.DeleteRange}}}}
	}
	return request.Txn
}

func (m *model) apply(request *pb.InternalRaftRequest) {
	switch txn := asTxn(request); {
	case txn != nil:
		m.write(m.choose(txn))
	case request.LeaseGrant != nil:
		m.leases[request.LeaseGrant.GetID()] = true
	case request.LeaseRevoke != nil:
		m.revoke(request.LeaseRevoke.GetID())
	case request.Alarm != nil:
		raised := alarm{request.Alarm.GetMemberID(), request.Alarm.GetAlarm()}
		if action := request.Alarm.GetAction(); action == pb.AlarmRequest_DEACTIVATE {
			delete(m.alarms, raised)
		} else if action == pb.AlarmRequest_ACTIVATE && raised.kind != pb.AlarmType_NONE {
			m.alarms[raised] = true
		}
	}
}

// choose returns the operations that a transaction's conditions select.
func (m *model) choose(txn *pb.TxnRequest) []*pb.RequestOp {
	branch := txn.GetSuccess()
	if slices.ContainsFunc(txn.GetCompare(), m.fails) {
		branch = txn.GetFailure()
	}
	var ops []*pb.RequestOp
	for _, op := range branch {
		if nested := op.GetRequestTxn(); nested != nil {
			ops = append(ops, m.choose(nested)...)
		} else {
			ops = append(ops, op)
		}
	}
	return ops
}

func (m *model) fails(c *pb.Compare) bool {
	keys := m.keysIn(c.GetKey(), c.GetRangeEnd())
	if len(keys) == 0 {
		return c.GetTarget() == pb.Compare_VALUE || !holds(c, item{})
	}
	return slices.ContainsFunc(keys, func(key string) bool { return !holds(c, m.items[key]) })
}

func holds(c *pb.Compare, it item) bool {
	var order int
	switch c.GetTarget() {
	case pb.Compare_VALUE:
		order = bytes.Compare(it.value, c.GetValue())
	case pb.Compare_CREATE:
		order = cmp.Compare(it.created, c.GetCreateRevision())
	case pb.Compare_MOD:
		order = cmp.Compare(it.modified, c.GetModRevision())
	case pb.Compare_VERSION:
		order = cmp.Compare(it.version, c.GetVersion())
	case pb.Compare_LEASE:
		order = cmp.Compare(it.lease, c.GetLease())
	}
	switch c.GetResult() {
	case pb.Compare_NOT_EQUAL:
		return order != 0
	case pb.Compare_GREATER:
		return order > 0
	case pb.Compare_LESS:
		return order < 0
	}
	return order == 0
}

// write makes the changes as one revision, or none if etcd would refuse a put.
func (m *model) write(ops []*pb.RequestOp) {
	if slices.ContainsFunc(ops, m.refuses) {
		return
	}
	next := m.revision + 1
	for _, op := range ops {
		if put := op.GetRequestPut(); put != nil {
			m.put(put, next)
			m.revision = next
		} else if del := op.GetRequestDeleteRange(); del != nil {
			for _, key := range m.keysIn(del.GetKey(), del.GetRangeEnd()) {
				delete(m.items, key)
				m.revision = next
			}
		}
	}
}

func (m *model) refuses(op *pb.RequestOp) bool {
	put := op.GetRequestPut()
	if put == nil {
		return false
	}
	_, exists := m.items[string(put.GetKey())]
	return len(m.alarms) > 0 || put.GetLease() != 0 && !m.leases[put.GetLease()] ||
		!exists && (put.GetIgnoreValue() || put.GetIgnoreLease())
}

func (m *model) put(put *pb.PutRequest, revision int64) {
	it := m.items[string(put.GetKey())]
	it.created, it.modified, it.version = cmp.Or(it.created, revision), revision, it.version+1
	if !put.GetIgnoreValue() {
		it.value = put.GetValue()
		it.secretKey = m.noteSecret(put.GetKey(), it.value)
	}
	if !put.GetIgnoreLease() {
		it.lease = put.GetLease()
	}
	m.items[string(put.GetKey())] = it
}

func (m *model) revoke(lease int64) {
	if !m.leases[lease] {
		return
	}
	delete(m.leases, lease)
	before := len(m.items)
	maps.DeleteFunc(m.items, func(_ string, it item) bool { return it.lease == lease })
	if len(m.items) < before {
		m.revision++
	}
}

func (m *model) keysIn(key, end []byte) []string {
	within := span{string(key), string(end)}
	if within.end == "" {
		if _, ok := m.items[within.key]; ok {
			return []string{within.key}
		}
		return nil
	}
	var keys []string
	for key := range m.items {
		if within.includes(key) {
			keys = append(keys, key)
		}
	}
	return keys
}
