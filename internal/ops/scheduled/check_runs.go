package scheduled

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/open"
)

// unfinishedRun fails while a restore or rollback is unfinished: it stops both
// pruning and the next restore. The preflight reports a store that cannot be read.
func unfinishedRun(ctx context.Context, cluster *open.View) []check.Result {
	found := cluster.Read(ctx, open.Journals)
	if found.Journals.Unfinished() == nil {
		return nil
	}
	found.Read(ctx, open.Volumes|open.Groups) // without them the advice is only less sharp
	return []check.Result{found.ForRuns().Finding()}
}
