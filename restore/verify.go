package restore

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/volumes"
)

// Verify checks the cluster in AWS, Kubernetes and etcd until everything passes
// several times in a row or wait ends; with no wait it looks once. It also
// expects the volumes of the last restore, and the data of the last good set. The error for a cluster that is
// not healthy is volumes.ErrUnhealthy, and comes with the checks.
func Verify(ctx context.Context, target volumes.Target, access Access, wait time.Duration) ([]Check, error) {
	cluster := open.ViewOf(target)
	if err := requireMembers(ctx, cluster); err != nil {
		return nil, err
	}
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	found := cluster.Quiet().Read(ctx, open.Journals|open.Volumes)
	if found.StoreErr != nil && cluster.HasStore() {
		progress.Of(cluster, string(journal.Verify)).Warn("cannot tell which volumes to expect: %s", cloud.Brief(found.StoreErr))
	}
	return await(ctx, cluster, probe, health.Expect(ctx, found), wait)
}

func await(ctx context.Context, cluster *open.View, probe *health.Probe, expect health.Expectation, wait time.Duration) ([]check.Result, error) {
	return health.Await(ctx, wait, progress.Of(cluster, string(journal.Verify)), func(ctx context.Context) ([]check.Result, error) {
		return probe.Check(ctx, expect), context.Cause(ctx)
	})
}
