// Package embedded serves a copy of a member's data from an embedded etcd, with
// the member's whole log applied. That is what a restore would serve: the
// database lags the log, and the log's commit index lags acknowledged writes.
//
// The server listens on nothing and never becomes leader. So no lease expires
// and nothing is written while it is open, and every read sees one revision.
package embedded

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/config"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/features"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
)

// Etcd is an open copy. The caller must Close it.
type Etcd struct {
	// Report describes the data. For a snapshot file it has only the revision and the counts.
	Report *disk.Report

	guard  *guard
	server *etcdserver.EtcdServer
	client *clientv3.Client
}

// Open starts etcd on a copy, and closes the copy whatever happens. Its files
// are unlinked by the time Open returns, so even a kill leaves none behind.
func Open(ctx context.Context, data *disk.Copy) (*Etcd, error) {
	if data.Database == "" {
		return nil, errors.Join(unsound(data.Report), data.Close())
	}
	e := &Etcd{Report: data.Report, guard: newGuard()}
	err := e.guard.run(func() error { return e.start(ctx, data) })
	if err := errors.Join(err, data.Close()); err != nil {
		e.Close()
		return nil, fmt.Errorf("start etcd on the copy: %w", err)
	}
	return e, nil
}

func (e *Etcd) start(ctx context.Context, data *disk.Copy) error {
	cfg := serverConfig(data.Database+".etcd", e.guard.logger())
	last, err := prepare(cfg, data)
	if err != nil {
		return err
	}
	server, err := etcdserver.NewServer(cfg)
	if err != nil {
		return err
	}
	server.Start()
	e.server, e.client = server, v3client.New(server)
	for server.AppliedIndex() < last {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-e.guard.broken.Done():
			return context.Cause(e.guard.broken)
		case <-time.After(time.Millisecond):
		}
	}
	return nil
}

func serverConfig(dir string, logger *zap.Logger) config.ServerConfig {
	const never = 365 * 24 * time.Hour
	return config.ServerConfig{
		Name:              "lifeboat",
		DataDir:           dir,
		Logger:            logger,
		ServerFeatureGate: features.NewDefaultServerFeatureGate("lifeboat", logger),
		// The tick that would start an election does not come.
		TickMs:               uint(never.Milliseconds()),
		ElectionTicks:        10,
		SnapshotCount:        math.MaxUint32,
		QuotaBackendBytes:    -1,
		UnsafeNoFsync:        true,
		BackendFreelistType:  "hashmap",
		WarningApplyDuration: never,
		MaxLearners:          1,
		BcryptCost:           10,
		// The server's announcement of itself must fit, to wait for a leader. If refused, it is retried in a tight loop.
		MaxRequestBytes: 1 << 20,
	}
}

// Close stops the server and frees the copy's disk space.
func (e *Etcd) Close() {
	// Stopping fails only if the server broke, and then it is abandoned.
	_ = e.guard.run(func() error {
		if e.server == nil {
			return nil
		}
		defer e.server.Stop()
		return e.client.Close()
	})
}
