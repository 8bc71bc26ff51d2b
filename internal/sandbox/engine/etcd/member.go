package etcd

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// member is a process and a client that talks to it alone.
type member struct {
	disk    *disk
	process *process
	client  *clientv3.Client
}

func newMember(id engine.Identity, d *disk, p *process) (*member, error) {
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{fmt.Sprintf("https://%s:%d", hostName(id), id.ClientPort)},
		TLS:       id.ClientsCA.TLS(id.ClientsCA.Client("etcd-manager")),
		Logger:    zap.NewNop(),
		DialOptions: []grpc.DialOption{
			grpc.WithNoProxy(),
			grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
				address := p.currentAddress()
				if address == "" {
					return nil, fmt.Errorf("%s is not listening", id.Node)
				}
				return new(net.Dialer).DialContext(ctx, "tcp", address)
			}),
			grpc.WithConnectParams(grpc.ConnectParams{
				Backoff:           backoff.Config{BaseDelay: 20 * time.Millisecond, Multiplier: 1.2, MaxDelay: 250 * time.Millisecond},
				MinConnectTimeout: 20 * time.Second,
			}),
		},
	})
	return &member{disk: d, process: p, client: client}, err
}

func (m *member) Address() string { return m.process.currentAddress() }

func (m *member) Stop() {
	_ = m.client.Close()
	m.process.stop()
	m.disk.unmount()
}

// Probe deletes a key that never exists, which goes through Raft like any write.
func (m *member) Probe(ctx context.Context) error {
	_, err := m.client.Delete(ctx, "/probe")
	if err != nil && m.Address() == "" {
		return fmt.Errorf("etcd is not running: %w: %s", err, m.process.lastWords())
	}
	return err
}

func (m *member) Replace(ctx context.Context, node string) error {
	list, err := m.client.MemberList(ctx)
	if err != nil {
		return err
	}
	for _, old := range list.Members {
		if slices.Contains(old.PeerURLs, peerURL(node)) {
			if _, err := m.client.MemberRemove(ctx, old.ID); err != nil {
				return err
			}
		}
	}
	_, err = m.client.MemberAdd(ctx, []string{peerURL(node)})
	return err
}

func (m *member) Lists(ctx context.Context, node string) bool {
	list, err := m.client.MemberList(ctx)
	if err != nil {
		return true
	}
	for _, listed := range list.Members {
		if slices.Contains(listed.PeerURLs, peerURL(node)) {
			return true
		}
	}
	return false
}

func (m *member) List(ctx context.Context, prefix string) ([]engine.Pair, int64, error) {
	response, err := m.client.Get(ctx, prefix, clientv3.WithPrefix())
	if err != nil {
		return nil, 0, err
	}
	pairs := make([]engine.Pair, len(response.Kvs))
	for i, kv := range response.Kvs {
		pairs[i] = engine.Pair{Key: string(kv.Key), Value: kv.Value, Revision: kv.ModRevision}
	}
	return pairs, response.Header.Revision, nil
}

func (m *member) Apply(ctx context.Context, change engine.Change) (int64, error) {
	op := clientv3.OpPut(change.Key, string(change.Value))
	if change.Value == nil {
		op = clientv3.OpDelete(change.Key)
	}
	var conditions []clientv3.Cmp
	if change.IfRevision != nil {
		conditions = append(conditions, clientv3.Compare(clientv3.ModRevision(change.Key), "=", *change.IfRevision))
	}
	response, err := m.client.Txn(ctx).If(conditions...).Then(op).Commit()
	if err != nil {
		return 0, err
	}
	if !response.Succeeded {
		return 0, engine.ErrConflict
	}
	return response.Header.Revision, nil
}
