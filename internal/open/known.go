package open

import (
	"context"

	"github.com/lifeboat/lifeboat/volumes"
)

// Known is for a cluster that has no sets. It refuses one that has no volumes
// either, since then the name or the region is wrong, and "no sets" would
// mislead.
func Known(ctx context.Context, target volumes.Target) error {
	cluster := ViewOf(target)
	if inventory, err := cluster.Require(ctx); inventory == nil || len(inventory.Volumes) == 0 {
		return err
	}
	return nil
}
