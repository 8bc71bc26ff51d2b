package scheduled

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Away reports whether the cluster is known to be in another region than the one
// that is being worked in: by its spec or, without that, by its newest set there.
func Away(ctx context.Context, target volumes.Target) bool {
	cluster := open.ViewOf(target)
	if state, err := cluster.Spec(ctx); err == nil && state.Spec.Region() != "" {
		return state.Spec.Region() != cluster.AWS.Region
	}
	sets, _ := snapshot.List(ctx, cluster) // What cannot be listed tells nothing.
	return len(sets) > 0 && isAwayFromHome(sets[0])
}
