package backup

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/runs"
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
	if err != nil || history.Unfinished() == nil {
		return nil
	}
	state := runs.State{History: history, Now: time.Now()}
	// Without the volumes and groups the advice is only less sharp.
	if inventory, err := volumes.List(ctx, cluster); err == nil {
		state.Volumes = inventory.Volumes
	}
	state.Groups, _ = masters.Of(cluster.Name, cluster.AWS).Groups(ctx)
	last := runs.Decide(state, runs.Request{Command: runs.Look})
	result := check.Failed(runID, "%s. It was begun %s ago; until it ends, nothing is pruned and a new restore is refused", last.Reason, text.Age(last.Run.Started))
	return []check.Result{result.On(last.Run.ID).WithFix("`lifeboat status` says whether it still runs. If it does not: %s", last.Ways)}
}
