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
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/volumes"
)

// Verify checks the cluster in AWS, Kubernetes and etcd until everything passes
// several times in a row or wait ends; with no wait it looks once. After a
// restore it also expects that run's volumes. The error for a cluster that is
// not shown healthy is volumes.ErrUnhealthy, and comes with the checks.
func Verify(ctx context.Context, target volumes.Target, access Access, wait time.Duration) ([]Check, error) {
	cluster := open.ViewOf(target)
	inventory, err := knownInventory(ctx, cluster)
	if err != nil {
		return nil, err
	}
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	var expect health.Expectation
	if cluster.HasStore() {
		found := cluster.Read(ctx, open.Journals)
		if found.StoreErr != nil {
			progress.Of(cluster, string(journal.Verify)).Warn("cannot tell which volumes to expect: %s", cloud.Brief(found.StoreErr))
		}
		expect = expectation(found.Journals.Current(), inventory)
		expect.Rewind = found.Journals.Rewind()
	}
	return await(ctx, cluster, probe, expect, wait)
}

// expectation returns what the last run left, as far as the cluster still stands on it.
func expectation(last *journal.Journal, inventory *volumes.Inventory) health.Expectation {
	if last == nil || !last.Reached(journal.Retire) {
		return health.Expectation{}
	}
	expect := health.Expectation{Volumes: runs.State{Volumes: inventory.Volumes}.Expected(last)}
	if len(expect.Volumes) > 0 {
		expect.SystemUID = last.SystemUID
	}
	return expect
}

func await(ctx context.Context, cluster *open.View, probe *health.Probe, expect health.Expectation, wait time.Duration) ([]check.Result, error) {
	return health.Await(ctx, wait, progress.Of(cluster, string(journal.Verify)), func(ctx context.Context) ([]check.Result, error) {
		return probe.Check(ctx, expect), context.Cause(ctx)
	})
}
