package backup

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// unfinishedRun fails while a restore or rollback is unfinished: it stops both
// pruning and the next restore. The preflight reports a store that cannot be read.
func unfinishedRun(ctx context.Context, cluster volumes.Cluster) []check.Result {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return nil
	}
	history, err := journal.Recent(ctx, s)
	run := history.Unfinished()
	if err != nil || run == nil {
		return nil
	}
	return []check.Result{
		check.Failed(runID, "%s, begun %s ago, is unfinished in step %s; until it ends, nothing is pruned and a new restore is refused",
			run.ID, text.Age(run.Started), run.Step()).
			On(run.ID).WithFix("`lifeboat status` says whether it still runs, and how to finish or close it."),
	}
}
