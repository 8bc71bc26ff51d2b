package scheduled

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/text"
)

// unfinishedRun fails while a restore or rollback is unfinished: it stops both
// pruning and the next restore. The preflight reports a store that cannot be read.
func unfinishedRun(ctx context.Context, cluster *open.View) []check.Result {
	found := cluster.Read(ctx, open.Journals)
	if found.Journals.Unfinished() == nil {
		return nil
	}
	found.Read(ctx, open.Volumes|open.Groups) // without them the advice is only less sharp
	last := runs.Decide(found.ForRuns(), runs.Request{Command: runs.Look})
	result := check.Failed(runID, "%s. It was begun %s ago; until it ends, nothing is pruned and a new restore is refused", last.Reason, text.Age(last.Run.Started))
	return []check.Result{result.On(last.Run.ID).WithFix("`lifeboat status` says whether it still runs. If it does not: %s", last.Ways)}
}
