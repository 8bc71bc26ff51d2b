package restore

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/snapshot"
)

// alternatives says what would lose less than the set does. What cannot be read is left out.
func (s *planner) alternatives(ctx context.Context, set *snapshot.Set) []string {
	remains := salvage.Remains{Inventory: s.Inventory, Journals: s.Journals, Serves: s.serves, CanRebuild: s.CanRebuild()}
	remains.Sets, _ = snapshot.List(ctx, s.Cluster)
	if s.Kops != nil {
		remains.Backups, _ = s.Kops.ListBackups(ctx, kops.MainEtcd)
	}
	return lists.Map(remains.Newer(set), salvage.Option.String)
}
