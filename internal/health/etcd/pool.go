package etcd

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/lifeboat/lifeboat/internal/health/dial"
)

const callLimit = 3 * time.Second

// Pool keeps a connection to each endpoint that answers.
type Pool struct {
	dialer      *dial.Dialer
	credentials *Credentials
	forward     Forward

	mu    sync.Mutex
	conns map[Endpoint]*grpc.ClientConn
}

// Forward connects to a port of a pod.
type Forward func(ctx context.Context, pod string, port int) (net.Conn, error)

// NewPool returns an empty pool.
func NewPool(dialer *dial.Dialer, credentials *Credentials, forward Forward) *Pool {
	return &Pool{dialer: dialer, credentials: credentials, forward: forward, conns: map[Endpoint]*grpc.ClientConn{}}
}

// Close ends every connection.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, conn := range p.conns {
		_ = conn.Close()
	}
	clear(p.conns)
}

// Ask returns the member that answers at an endpoint. The error wraps
// dial.ErrRefused, dial.ErrUnreachable or ErrNoCredentials where one applies.
func (p *Pool) Ask(ctx context.Context, endpoint Endpoint) (*Member, error) {
	p.mu.Lock()
	conn := p.conns[endpoint]
	delete(p.conns, endpoint)
	p.mu.Unlock()
	if conn != nil {
		member, err := p.identify(ctx, endpoint, conn)
		if err == nil || errors.Is(err, errSlow) {
			return member, err
		}
	}
	conn, err := p.connect(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	return p.identify(ctx, endpoint, conn)
}

// connect makes one connection and gives it to gRPC, which may make no other.
// A client that reconnects and retries would hide which member failed, and why.
func (p *Pool) connect(ctx context.Context, endpoint Endpoint) (*grpc.ClientConn, error) {
	raw, err := p.open(ctx, endpoint)
	if err != nil {
		return nil, err
	}
	once := make(chan net.Conn, 1)
	once <- raw
	close(once)
	return grpc.NewClient("passthrough:///"+serverName,
		grpc.WithTransportCredentials(insecure.NewCredentials()), // open has done the TLS
		grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if raw, ok := <-once; ok {
				return raw, nil
			}
			return nil, errors.New("the connection was lost")
		}))
}

func (p *Pool) dial(ctx context.Context, endpoint Endpoint) (net.Conn, error) {
	switch {
	case endpoint.Pod != "":
		return p.forward(ctx, endpoint.Pod, endpoint.Port)
	case endpoint.Named:
		return p.dialer.DialNamed(ctx, "tcp", endpoint.Address)
	}
	return p.dialer.Dial(ctx, "tcp", endpoint.Address)
}

// open dials before it asks for credentials, since most endpoints that are tried are closed.
func (p *Pool) open(ctx context.Context, endpoint Endpoint) (net.Conn, error) {
	raw, err := p.dial(ctx, endpoint)
	if err != nil || endpoint.Plain {
		return raw, err
	}
	config, err := p.credentials.config(ctx)
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	secure := tls.Client(raw, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = raw.Close()
		return nil, brief(err)
	}
	return secure, nil
}

// identify asks the member who it is, and keeps the connection if it says.
func (p *Pool) identify(ctx context.Context, endpoint Endpoint, conn *grpc.ClientConn) (*Member, error) {
	member := &Member{client: clientOn(conn)}
	if err := member.identify(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept := p.conns[endpoint]; kept != nil { // another caller connected meanwhile
		_ = conn.Close()
		conn, member.client = kept, clientOn(kept)
	}
	p.conns[endpoint] = conn
	return member, nil
}

func clientOn(conn *grpc.ClientConn) *clientv3.Client {
	return &clientv3.Client{
		KV:          clientv3.NewKVFromKVClient(pb.NewKVClient(conn), nil),
		Lease:       clientv3.NewLeaseFromLeaseClient(pb.NewLeaseClient(conn), nil, callLimit),
		Cluster:     clientv3.NewClusterFromClusterClient(pb.NewClusterClient(conn), nil),
		Maintenance: clientv3.NewMaintenanceFromMaintenanceClient(pb.NewMaintenanceClient(conn), nil),
	}
}

var errSlow = errors.New("no answer in time")

// brief returns an error without gRPC's code.
func brief(err error) error {
	if errors.Is(err, context.DeadlineExceeded) || status.Code(err) == codes.DeadlineExceeded {
		return errSlow
	}
	if s, ok := status.FromError(err); ok && err != nil {
		return errors.New(s.Message())
	}
	return err
}
