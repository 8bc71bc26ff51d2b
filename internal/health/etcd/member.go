package etcd

import (
	"context"
	"errors"
	"fmt"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// scanLimit is the time for a call that walks the whole database.
const scanLimit = 15 * time.Second

// ErrCompacted means that a member no longer holds the revision asked for.
var ErrCompacted = errors.New("the revision is compacted")

// Member is an etcd member, and what it said of itself when it was asked.
type Member struct {
	// ID, Cluster and Leader are etcd's own ids. Leader is 0 when there is none.
	ID, Cluster, Leader uint64
	Version             string
	// Names holds the name of each member of its etcd cluster, by id.
	Names map[uint64]string

	conn *grpc.ClientConn
}

// Name returns the member's own name, as membership.NodeName makes it.
func (m *Member) Name() string { return m.Names[m.ID] }

// Read makes a linearizable read through the member, and returns the revision that it saw.
func (m *Member) Read(ctx context.Context) (int64, error) {
	answer, err := call(ctx, pb.NewKVClient(m.conn).Range, &pb.RangeRequest{Key: []byte("/registry/health"), CountOnly: true})
	return answer.GetHeader().GetRevision(), err
}

// Write has the member apply two log entries: it takes a lease and gives it
// back. No key changes, and a lease that is left over expires by itself.
func (m *Member) Write(ctx context.Context) error {
	leases := pb.NewLeaseClient(m.conn)
	lease, err := call(ctx, leases.LeaseGrant, &pb.LeaseGrantRequest{TTL: 30})
	if err == nil {
		_, err = call(ctx, leases.LeaseRevoke, &pb.LeaseRevokeRequest{ID: lease.GetID()})
	}
	return err
}

// Alarms returns the alarms of the member's etcd cluster, as "NOSPACE on etcd-a".
func (m *Member) Alarms(ctx context.Context) ([]string, error) {
	answer, err := call(ctx, pb.NewMaintenanceClient(m.conn).Alarm, &pb.AlarmRequest{Action: pb.AlarmRequest_GET})
	var alarms []string
	for _, alarm := range answer.GetAlarms() {
		name, ok := m.Names[alarm.GetMemberID()]
		if !ok {
			name = fmt.Sprintf("member %x", alarm.GetMemberID())
		}
		alarms = append(alarms, fmt.Sprintf("%s on %s", alarm.GetAlarm(), name))
	}
	return alarms, err
}

// Span is the history that a hash covers. Only hashes of equal spans compare.
type Span struct{ Compacted, Revision int64 }

// Hash returns the hash of the member's keys up to a revision, or up to its newest for 0.
func (m *Member) Hash(ctx context.Context, revision int64) (uint32, Span, error) {
	answer, err := callWithin(ctx, scanLimit, pb.NewMaintenanceClient(m.conn).HashKV, &pb.HashKVRequest{Revision: revision})
	if err != nil && err.Error() == rpctypes.ErrCompacted.Error() {
		err = ErrCompacted
	}
	if revision == 0 {
		revision = answer.GetHeader().GetRevision()
	}
	return answer.GetHash(), Span{answer.GetCompactRevision(), revision}, err
}

// SystemUID returns the UID of the kube-system namespace, or "" if it has none that can be read.
func (m *Member) SystemUID(ctx context.Context) (uid string, exists bool, err error) {
	answer, err := call(ctx, pb.NewKVClient(m.conn).Range, &pb.RangeRequest{Key: []byte(registry.Prefix + "namespaces/kube-system")})
	if len(answer.GetKvs()) == 0 {
		return "", false, err
	}
	return registry.UID(answer.GetKvs()[0].Value), true, nil
}

// Count adds the member's Kubernetes objects to counts, by resource, as of one revision.
func (m *Member) Count(ctx context.Context, counts map[string]int) error {
	end := []byte(registry.Prefix)
	end[len(end)-1]++
	request := &pb.RangeRequest{Key: []byte(registry.Prefix), RangeEnd: end, KeysOnly: true, Limit: 10000}
	for {
		page, err := callWithin(ctx, scanLimit, pb.NewKVClient(m.conn).Range, request)
		if err != nil {
			return err
		}
		for _, pair := range page.GetKvs() {
			if key, ok := registry.Parse(string(pair.Key)); ok {
				counts[key.Resource]++
			}
			request.Key = append(pair.Key, 0)
		}
		if !page.GetMore() {
			return nil
		}
		if request.Revision == 0 {
			request.Revision = page.GetHeader().GetRevision()
		}
	}
}
