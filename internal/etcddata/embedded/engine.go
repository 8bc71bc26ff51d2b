package embedded

import (
	"context"
	"errors"
	"sync"
	"time"

	"go.etcd.io/bbolt"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/client/pkg/v3/types"
	"go.etcd.io/etcd/server/v3/auth"
	"go.etcd.io/etcd/server/v3/etcdserver/api/membership"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3alarm"
	"go.etcd.io/etcd/server/v3/etcdserver/apply"
	"go.etcd.io/etcd/server/v3/etcdserver/cindex"
	"go.etcd.io/etcd/server/v3/lease"
	"go.etcd.io/etcd/server/v3/storage/backend"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.etcd.io/etcd/server/v3/storage/schema"
)

// engine is the parts of an etcd server that lie below Raft.
type engine struct {
	guard   *guard
	backend backend.Backend
	lessor  lease.Lessor
	kv      mvcc.KV
	auth    auth.AuthStore
	applier apply.UberApplier
	applied applierStore
	closing sync.Once
}

// newEngine returns an engine that must be closed, even with an error.
func newEngine(path string) (*engine, error) {
	e := &engine{guard: newGuard()}
	return e, e.guard.run(func() error { return e.start(path) })
}

func (e *engine) start(path string) error {
	const bcryptCost = 10 // etcd's default
	logger := e.guard.logger()
	config := backend.DefaultBackendConfig(logger)
	config.Path = path
	config.UnsafeNoFsync = true
	config.BatchLimit = 1000 // A batch is held in memory several times over.
	config.BackendFreelistType = bbolt.FreelistMapType
	e.backend = backend.New(config)

	// The lessor comes before the store, which attaches keys to its leases.
	cluster := membership.NewCluster(logger)
	e.lessor = lease.NewLessor(logger, e.backend, cluster, lease.LessorConfig{})
	e.kv = mvcc.NewStore(logger, e.backend, e.lessor, mvcc.StoreConfig{})

	tokens, err := auth.NewTokenProvider(logger, "", nil, 0)
	if err != nil {
		return err
	}
	e.auth = auth.NewAuthStore(logger, schema.NewAuthBackend(logger, e.backend), tokens, bcryptCost)
	alarms, err := v3alarm.NewAlarmStore(logger, schema.NewAlarmBackend(logger, e.backend))
	if err != nil {
		return err
	}
	e.applied.KV = e.kv
	e.applier = apply.NewUberApplier(apply.ApplierOptions{
		Logger:                       logger,
		KV:                           &e.applied,
		AlarmStore:                   alarms,
		AuthStore:                    e.auth,
		Lessor:                       e.lessor,
		Cluster:                      cluster,
		RaftStatus:                   noRaft{},
		ConsistentIndex:              cindex.NewFakeConsistentIndex(0),
		TxnModeWriteWithSharedBuffer: true,
		Backend:                      e.backend,
		QuotaBackendBytesCfg:         -1,
		WarningApplyDuration:         time.Hour,
	})
	return nil
}

func (e *engine) close() {
	e.closing.Do(func() {
		// Closing fails only if etcd broke, and then it is abandoned.
		_ = e.guard.run(func() error {
			e.lessor.Stop()
			return errors.Join(e.kv.Close(), e.auth.Close(), e.backend.Close())
		})
	})
}

// Replay applies the requests of a log. It skips their compactions, so
// every revision from the database's own last compaction on can be read.
func (e *Etcd) Replay(ctx context.Context, requests []*pb.InternalRaftRequest) error {
	return e.engine.guard.run(func() error {
		for _, request := range requests {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if !skipped(request) {
				e.engine.apply(request)
			}
		}
		e.engine.backend.ForceCommit()
		e.revision = e.engine.kv.Rev()
		return nil
	})
}

func (e *engine) apply(r *pb.InternalRaftRequest) {
	e.applied.indexOnly = comparesOnlyRevisions(r.Txn)
	request := &apply.InternalRaftRequestWrapper{InternalRaftRequest: r, SkipRangeExecution: true}
	e.applier.Apply(request, membership.ApplyBoth) // A request that fails here failed in the cluster too.
}

// skipped reports whether a request is a compaction, or is about the cluster that was left behind.
func skipped(r *pb.InternalRaftRequest) bool {
	return r.Compaction != nil || r.ClusterMemberAttrSet != nil || r.ClusterVersionSet != nil || r.DowngradeInfoSet != nil
}

// noRaft fills in the headers of responses that nobody reads.
type noRaft struct{}

func (noRaft) MemberID() types.ID     { return 0 }
func (noRaft) Leader() types.ID       { return 0 }
func (noRaft) CommittedIndex() uint64 { return 0 }
func (noRaft) AppliedIndex() uint64   { return 0 }
func (noRaft) Term() uint64           { return 0 }
