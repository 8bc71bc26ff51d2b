package restore

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/salvage"
	"github.com/lifeboat/lifeboat/snapshot"
)

// alternatives says what would lose less than set does, and whether to rebuild. What cannot be read is left out.
func (s *survey) alternatives(ctx context.Context, set *snapshot.Set) []string {
	remains := salvage.Remains{Inventory: s.Inventory, History: s.History, Serves: s.serves}
	remains.Sets, _ = snapshot.List(ctx, s.cluster)
	if s.State != nil {
		remains.EtcdVersion = s.State.Spec.Etcd(kops.MainEtcd).Version
		remains.Backups, _ = s.State.ListBackups(ctx, kops.MainEtcd)
	}
	var notes []string
	for _, option := range remains.Newer(set) {
		notes = append(notes, option.String())
	}
	if set.Import == nil {
		workers, _ := runningWorkers(ctx, s.cluster)
		if remains.Workers = len(workers) > 0; remains.WhyRebuild() != "" {
			notes = append(notes, remains.WhyRebuild())
		}
	}
	return notes
}
