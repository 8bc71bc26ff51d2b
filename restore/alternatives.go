package restore

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/snapshot"
)

// alternatives says what would lose less than the set does, and whether to rebuild. What cannot be read is left out.
func (s *planner) alternatives(ctx context.Context, source *placement.Source) []string {
	set := source.Set
	remains := salvage.Remains{Inventory: s.Inventory, History: s.History, Serves: s.serves}
	remains.Sets, _ = snapshot.List(ctx, s.Cluster)
	if s.Kops != nil {
		remains.EtcdVersion = s.Kops.Spec.Etcd(kops.MainEtcd).Version
		remains.Backups, _ = s.Kops.ListBackups(ctx, kops.MainEtcd)
	}
	notes := lists.Map(remains.Newer(set), salvage.Option.String)
	// A rebuild has to read the snapshots.
	if set.Import == nil && source.Proof != nil && source.Proof.Verdict != snapshot.Unread {
		workers, _ := runningWorkers(ctx, s.Cluster)
		if remains.Workers = len(workers) > 0; remains.WhyRebuild() != "" {
			notes = append(notes, remains.WhyRebuild())
		}
	}
	return notes
}
