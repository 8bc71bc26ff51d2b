package scheduled

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// dateBreak looks in a set's log for the moment before it lost its objects. The break stands without one.
func dateBreak(ctx context.Context, cluster *open.View, set *snapshot.Set, proof *snapshot.Proof) {
	if !proof.Undated() {
		return
	}
	step := progress.Of(cluster, "validate")
	step.Say("looking in the log of set %s for the moment before its objects were deleted", set.ID)
	burst, err := findCollapse(ctx, cluster, set, proof.BeforeBreak)
	switch {
	case err != nil:
		step.Warn("the log of set %s was not read: %s", set.ID, cloud.Brief(err))
	case burst != nil:
		proof.Date(set, burst.Before.Revision, burst.Began.Time)
	}
}

func findCollapse(ctx context.Context, cluster *open.View, set *snapshot.Set, earlier string) (*history.Burst, error) {
	cluster = cluster.Quiet() // How far the logs reach is not the news here.
	before, err := reader.Select(ctx, cluster, earlier, time.Time{})
	if err != nil {
		return nil, err
	}
	in, err := reader.Of(cluster).History(ctx, source.Source{Kind: source.Set, Name: set.ID}, kops.MainEtcd, before.Time)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	return history.Collapse(ctx, in, sharedRevision(before, set))
}

// sharedRevision returns main's revision in an earlier set. It is zero if a restore
// has since replaced the volumes, as the revisions are then of another history.
func sharedRevision(earlier, set *snapshot.Set) (revision int64) {
	for _, s := range earlier.Snapshots {
		kept := slices.ContainsFunc(set.Snapshots, func(later snapshot.Snapshot) bool { return later.VolumeID == s.VolumeID })
		if kept && s.Etcd == kops.MainEtcd && s.Verdict == snapshot.Sound {
			revision = max(revision, s.Revision)
		}
	}
	return revision
}
