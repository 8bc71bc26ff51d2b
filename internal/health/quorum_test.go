package health_test

import (
	"context"
	"fmt"
	"net"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/test/bufconn"

	"github.com/lifeboat/lifeboat/internal/health"
)

// puppet is a member, without TLS, in a state that real etcd cannot be made to hold still in.
type puppet struct {
	pb.UnimplementedKVServer
	pb.UnimplementedClusterServer
	pb.UnimplementedMaintenanceServer
	pb.UnimplementedLeaseServer

	id, cluster, leader uint64
	name                string
	revision, compacted int64
	// lateHashes is how many hashes it gives before it has caught up with a compaction.
	lateHashes int
	stalled    bool
}

func (p *puppet) header() *pb.ResponseHeader {
	return &pb.ResponseHeader{ClusterId: p.cluster, MemberId: p.id, Revision: p.revision}
}

func (p *puppet) Status(context.Context, *pb.StatusRequest) (*pb.StatusResponse, error) {
	return &pb.StatusResponse{Header: p.header(), Leader: p.leader, Version: "3.5.0"}, nil
}

func (p *puppet) MemberList(context.Context, *pb.MemberListRequest) (*pb.MemberListResponse, error) {
	return &pb.MemberListResponse{Members: []*pb.Member{{ID: 1, Name: "etcd-a"}, {ID: p.id, Name: p.name}}}, nil
}

func (p *puppet) Range(context.Context, *pb.RangeRequest) (*pb.RangeResponse, error) {
	return &pb.RangeResponse{Header: p.header()}, nil
}

func (p *puppet) LeaseGrant(ctx context.Context, _ *pb.LeaseGrantRequest) (*pb.LeaseGrantResponse, error) {
	if p.stalled {
		<-ctx.Done()
	}
	return &pb.LeaseGrantResponse{}, ctx.Err()
}

func (p *puppet) LeaseRevoke(context.Context, *pb.LeaseRevokeRequest) (*pb.LeaseRevokeResponse, error) {
	return &pb.LeaseRevokeResponse{}, nil
}

func (p *puppet) HashKV(_ context.Context, request *pb.HashKVRequest) (*pb.HashKVResponse, error) {
	compacted := p.compacted
	if p.lateHashes--; p.lateHashes >= 0 {
		compacted--
	}
	if request.Revision != 0 && request.Revision <= compacted {
		return nil, rpctypes.ErrGRPCCompacted
	}
	return &pb.HashKVResponse{Header: p.header(), CompactRevision: compacted, Hash: uint32(compacted)}, nil
}

// stage serves three members that agree, but for what edit does to each.
func (b *bench) stage(edit func(*puppet)) {
	pipes := map[string]*bufconn.Listener{}
	for i, name := range []string{"a", "b", "c"} {
		p := &puppet{id: uint64(i + 1), cluster: 7, leader: 1, name: "etcd-" + name, revision: 100, compacted: 50}
		edit(p)
		server, pipe, address := grpc.NewServer(), bufconn.Listen(1<<16), fmt.Sprintf("127.0.0.1:%d", 4001+i)
		pb.RegisterKVServer(server, p)
		pb.RegisterClusterServer(server, p)
		pb.RegisterMaintenanceServer(server, p)
		pb.RegisterLeaseServer(server, p)
		go func() { _ = server.Serve(pipe) }()
		b.t.Cleanup(server.Stop)
		pipes[address], b.access.EtcdEndpoints = pipe, append(b.access.EtcdEndpoints, "http://"+address)
	}
	b.access.Kubeconfig = ""
	b.access.Dial = func(ctx context.Context, _, address string) (net.Conn, error) { return pipes[address].DialContext(ctx) }
}

func TestMembersThatDisagree(t *testing.T) {
	onC := func(edit func(*puppet)) func(*puppet) {
		return func(p *puppet) {
			if p.id == 3 {
				edit(p)
			}
		}
	}
	for name, c := range map[string]struct {
		edit            func(*puppet)
		failing, phrase string
	}{
		"none":                   {func(*puppet) {}, "", "pass etcd-hashes"},
		"ahead of the leader":    {onC(func(p *puppet) { p.revision++ }), "etcd-members", "[main/c] member main/c answers but does not serve: it is at revision 101"},
		"behind for good":        {onC(func(p *puppet) { p.revision-- }), "etcd-members", "revision 99 while the leader is at 100"},
		"applies no write":       {onC(func(p *puppet) { p.stalled = true }), "etcd-members", "a write through it fails"},
		"another cluster id":     {onC(func(p *puppet) { p.cluster++ }), "etcd-leader", "c says id 8"},
		"no leader":              {onC(func(p *puppet) { p.leader = 0 }), "etcd-leader", "c says none"},
		"a stranger":             {onC(func(p *puppet) { p.name = "etcd-z" }), "etcd", `answers as "etcd-z"`},
		"late to compact":        {onC(func(p *puppet) { p.lateHashes = 1 }), "", "pass etcd-hashes"},
		"never compacts":         {onC(func(p *puppet) { p.lateHashes = 99 }), "", "skipped etcd-hashes"},
		"compacted to the limit": {func(p *puppet) { p.compacted = p.revision }, "", "same data at revision 100"},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, mainOnly, func(b *bench) {
				b.stage(c.edit)
				b.sees(health.Expectation{}, c.failing, c.phrase)
			})
		})
	}
}
