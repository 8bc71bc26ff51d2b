package snapshot

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// UnreadPredecessor returns the set that a backup's data descends from, if that was
// never read, and otherwise nil. Until it is read, a break between the two may not show.
func UnreadPredecessor(ctx context.Context, target volumes.Target, set *Set) (*Set, error) {
	cluster := open.ViewOf(target)
	c, err := loadIndex(ctx, cluster)
	if err != nil || !set.OfLiveVolumes() {
		return nil, err
	}
	var earlier []*Set // oldest first
	lastOf := map[string]*Set{}
	for _, s := range slices.Backward(c.sets) {
		counts := s.served(kops.MainEtcd) != nil || s.Verdict == Unread && s.Quorate()
		if s.ID == set.ID || newestFirst(set, s) > 0 || s.State != Complete || !counts {
			continue
		}
		earlier = append(earlier, s)
		for _, one := range s.Snapshots {
			lastOf[one.VolumeID] = s
		}
	}
	if parent := descend(set, earlier, lastOf, origins(c.journals)).parent; parent != nil && parent.served(kops.MainEtcd) == nil {
		return parent, nil
	}
	return nil, nil
}
