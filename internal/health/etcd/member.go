package etcd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

// scanLimit is the time for a call that walks the whole database.
const scanLimit = 15 * time.Second

// ErrCompacted means that a member no longer holds the revision asked for.
var ErrCompacted = rpctypes.ErrCompacted

// Member is an etcd member, and what it said of itself when it was asked.
type Member struct {
	// ID, Cluster and Leader are etcd's own ids. Leader is 0 when there is none.
	ID, Cluster, Leader uint64
	Version             string
	// Names holds the name of each member of its etcd cluster, by id.
	Names map[uint64]string

	client *clientv3.Client
}

// Name returns the member's own name, as kops.NodeName makes it.
func (m *Member) Name() string { return m.Names[m.ID] }

func (m *Member) identify(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	state, err := m.client.Status(ctx, "")
	if err != nil {
		return brief(err)
	}
	peers, err := m.client.MemberList(ctx, clientv3.WithSerializable()) // needs no quorum
	if err != nil {
		return brief(err)
	}
	m.ID, m.Cluster = state.Header.GetMemberId(), state.Header.GetClusterId()
	m.Leader, m.Version = state.Leader, state.Version
	m.Names = map[uint64]string{}
	for _, peer := range peers.Members {
		m.Names[peer.GetID()] = cmp.Or(peer.GetName(), nameInURL(peer.GetPeerURLs()))
	}
	return nil
}

// nameInURL names a member that was added and has never started. kops's peer URLs begin with the name.
func nameInURL(peerURLs []string) string {
	for _, peerURL := range peerURLs {
		if parsed, err := url.Parse(peerURL); err == nil {
			name, _, _ := strings.Cut(parsed.Hostname(), ".")
			return name
		}
	}
	return ""
}

// Remove removes the member with this name from the etcd cluster, unless it is gone already.
func (m *Member) Remove(ctx context.Context, name string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callLimit)
	defer cancel()
	for id, listed := range m.Names {
		if listed != name {
			continue
		}
		if _, err := m.client.MemberRemove(ctx, id); err != nil && !errors.Is(err, rpctypes.ErrMemberNotFound) {
			return brief(err)
		}
	}
	return nil
}

func (m *Member) get(ctx context.Context, limit time.Duration, key string, options ...clientv3.OpOption) (*pb.RangeResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := m.client.Get(ctx, key, options...)
	return (*pb.RangeResponse)(answer), brief(err)
}

// Read makes a linearizable read through the member, and returns the revision that it saw.
func (m *Member) Read(ctx context.Context) (int64, error) {
	answer, err := m.get(ctx, callLimit, "/registry/health", clientv3.WithCountOnly())
	return answer.GetHeader().GetRevision(), err
}

// Write has the member apply two log entries: it takes a lease and gives it
// back. No key changes, and a lease that is left over expires by itself.
func (m *Member) Write(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*callLimit)
	defer cancel()
	lease, err := m.client.Grant(ctx, 30)
	if err == nil {
		_, err = m.client.Revoke(ctx, lease.ID)
	}
	return brief(err)
}

// Alarms returns the alarms of the member's etcd cluster, as "NOSPACE on etcd-a".
func (m *Member) Alarms(ctx context.Context) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	answer, err := m.client.AlarmList(ctx)
	var alarms []string
	for _, alarm := range (*pb.AlarmResponse)(answer).GetAlarms() {
		name := cmp.Or(m.Names[alarm.GetMemberID()], fmt.Sprintf("member %x", alarm.GetMemberID()))
		alarms = append(alarms, fmt.Sprintf("%s on %s", alarm.GetAlarm(), name))
	}
	return alarms, brief(err)
}

// Span is the history that a hash covers. Only hashes of equal spans compare.
type Span struct{ Compacted, Revision int64 }

// Hash returns the hash of the member's keys up to a revision, or up to its newest for 0.
func (m *Member) Hash(ctx context.Context, revision int64) (uint32, Span, error) {
	ctx, cancel := context.WithTimeout(ctx, scanLimit)
	defer cancel()
	answer, err := m.client.HashKV(ctx, "", revision)
	if err != nil {
		return 0, Span{}, brief(err)
	}
	return answer.Hash, Span{answer.CompactRevision, cmp.Or(revision, answer.Header.GetRevision())}, nil
}

// SystemUID returns the UID of the kube-system namespace, or "" if it has none that can be read.
func (m *Member) SystemUID(ctx context.Context) (uid string, exists bool, err error) {
	answer, err := m.get(ctx, callLimit, registry.Prefix+"namespaces/kube-system")
	if len(answer.GetKvs()) == 0 {
		return "", false, err
	}
	return registry.UID(answer.GetKvs()[0].Value), true, nil
}

// Count adds the member's Kubernetes objects to counts, by resource, as of one revision.
func (m *Member) Count(ctx context.Context, counts map[string]int) error {
	end := clientv3.WithRange(clientv3.GetPrefixRangeEnd(registry.Prefix))
	for from, revision := registry.Prefix, int64(0); ; {
		page, err := m.get(ctx, scanLimit, from, end, clientv3.WithKeysOnly(), clientv3.WithLimit(10000), clientv3.WithRev(revision))
		if err != nil {
			return err
		}
		for _, pair := range page.GetKvs() {
			if key, ok := registry.Parse(string(pair.Key)); ok {
				counts[key.Resource]++
			}
			from = string(pair.Key) + "\x00"
		}
		if !page.GetMore() {
			return nil
		}
		revision = cmp.Or(revision, page.GetHeader().GetRevision())
	}
}

// Keys returns how many keys the member holds.
func (m *Member) Keys(ctx context.Context) (int, error) {
	answer, err := m.get(ctx, scanLimit, "", clientv3.WithFromKey(), clientv3.WithCountOnly())
	return int(answer.GetCount()), err
}

// Client returns the keys and leases of the member's etcd cluster. It ends when the Pool is closed.
func (m *Member) Client() *clientv3.Client { return m.client }
