package etcd

import (
	"context"
	"errors"
	"net"
	"strings"
	"sync"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/lifeboat/lifeboat/internal/health/dial"
)

const callLimit = 3 * time.Second

// Pool keeps a connection to each endpoint that answers.
type Pool struct {
	dialer      *dial.Dialer
	credentials *Credentials

	mu    sync.Mutex
	conns map[Endpoint]*grpc.ClientConn
}

// NewPool returns an empty pool.
func NewPool(dialer *dial.Dialer, credentials *Credentials) *Pool {
	return &Pool{dialer: dialer, credentials: credentials, conns: map[Endpoint]*grpc.ClientConn{}}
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

// connect dials before it does anything else, since most endpoints that are
// tried are shut. The gRPC client gets that one connection and makes no other.
func (p *Pool) connect(ctx context.Context, endpoint Endpoint) (*grpc.ClientConn, error) {
	reach := p.dialer.Dial
	if endpoint.Named {
		reach = p.dialer.DialPatiently
	}
	raw, err := reach(ctx, "tcp", endpoint.Address)
	if err != nil {
		return nil, err
	}
	security := insecure.NewCredentials()
	if !endpoint.Plain {
		config, err := p.credentials.config(ctx)
		if err != nil {
			_ = raw.Close()
			return nil, err
		}
		security = credentials.NewTLS(config)
	}
	once := make(chan net.Conn, 1)
	once <- raw
	close(once)
	return grpc.NewClient("passthrough:///"+serverName, grpc.WithTransportCredentials(security), grpc.WithNoProxy(),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(64<<20)),
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if raw, ok := <-once; ok {
				return raw, nil
			}
			return nil, errors.New("the connection was lost")
		}))
}

// identify asks the member who it is, and keeps the connection if it says.
func (p *Pool) identify(ctx context.Context, endpoint Endpoint, conn *grpc.ClientConn) (*Member, error) {
	state, err := call(ctx, pb.NewMaintenanceClient(conn).Status, &pb.StatusRequest{})
	var peers *pb.MemberListResponse
	if err == nil {
		peers, err = call(ctx, pb.NewClusterClient(conn).MemberList, &pb.MemberListRequest{})
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if kept := p.conns[endpoint]; kept != nil { // another caller connected meanwhile
		_ = conn.Close()
		conn = kept
	}
	p.conns[endpoint] = conn
	member := &Member{
		ID: state.GetHeader().GetMemberId(), Cluster: state.GetHeader().GetClusterId(), Leader: state.GetLeader(),
		Version: state.GetVersion(), Names: map[uint64]string{}, conn: conn,
	}
	for _, peer := range peers.GetMembers() {
		member.Names[peer.GetID()] = peer.GetName()
	}
	return member, nil
}

var errSlow = errors.New("no answer in time")

type method[Q, A any] func(context.Context, Q, ...grpc.CallOption) (A, error)

func call[Q, A any](ctx context.Context, do method[Q, A], request Q) (A, error) {
	return callWithin(ctx, callLimit, do, request)
}

// callWithin makes one call, and words its failure without gRPC's wrapping.
func callWithin[Q, A any](ctx context.Context, limit time.Duration, do method[Q, A], request Q) (A, error) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := do(ctx, request)
	switch {
	case err == nil:
		return answer, nil
	case status.Code(err) == codes.DeadlineExceeded:
		return answer, errSlow
	}
	message := status.Convert(err).Message()
	if _, cause, ok := strings.Cut(message, `desc = "`); ok {
		message = strings.ReplaceAll(strings.TrimSuffix(cause, `"`), `\"`, `"`)
	}
	return answer, errors.New(strings.TrimPrefix(message, "transport: "))
}
