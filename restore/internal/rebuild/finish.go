package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// completionLimit is how long EBS may take to complete snapshots that have all their blocks.
const completionLimit = time.Hour

// await returns the set once EC2 lists all its snapshots as completed.
func (u *uploading) await(ctx context.Context) (set *snapshot.Set, err error) {
	// The listing alone is needed, so the store is left out.
	cluster := volumes.Cluster{Name: u.Cluster.Name, AWS: u.Cluster.AWS}
	err = wait.Poll(ctx, completionLimit, 5*time.Second, func() (bool, error) {
		sets, err := snapshot.List(ctx, cluster)
		at := slices.IndexFunc(sets, func(set *snapshot.Set) bool { return set.ID == u.Stamp.Set })
		if err != nil || at < 0 {
			return false, err
		}
		set = sets[at]
		done := 0
		for _, one := range set.Snapshots {
			if one.Usable() {
				done++
			} else if one.State != "pending" {
				return false, fmt.Errorf("snapshot %s of %s failed: %s", one.SnapshotID, one.Member, cmp.Or(one.StateMessage, "EC2 gives no reason"))
			}
		}
		u.step.Count(done, len(u.members), "new snapshots completed")
		return done == len(u.members), nil
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = fmt.Errorf("the snapshots were not completed after %s", completionLimit)
	}
	return set, err
}

// validate reads a set back from EBS, and records that it holds what was meant. That completes it.
func (u *uploading) validate(ctx context.Context, set *snapshot.Set) (*snapshot.Set, error) {
	if err := u.Close(); err != nil { // the reading needs the space
		return nil, err
	}
	ctx = cloud.WithNewSnapshots(ctx, u.started...)
	proof, err := snapshot.Read(ctx, u.Cluster, set)
	if err != nil {
		return nil, err
	}
	for _, member := range proof.Members {
		switch want := u.contents[member.Etcd].objects; {
		case member.Verdict != snapshot.Sound:
			return nil, fmt.Errorf("snapshot %s of %s did not read back: %s", member.SnapshotID, member.Member, member.Detail)
		case member.Objects != want || member.Revision != set.Import.Revision:
			return nil, fmt.Errorf("snapshot %s of %s holds %d objects at revision %d, and not %d at %d",
				member.SnapshotID, member.Member, member.Objects, member.Revision, want, set.Import.Revision)
		}
	}
	return set, snapshot.Record(ctx, u.Cluster, set, proof)
}

// removeLeftovers deletes the sets of imports that never finished. What stays is left to prune.
func (u *uploading) removeLeftovers(ctx context.Context) {
	sets, err := snapshot.List(ctx, u.Cluster.Cluster) // under the lock, an unfinished import is a dead one
	for _, set := range sets {
		if set.Import == nil || set.ID == u.Stamp.Set || set.State == snapshot.Complete || set.Pinned || set.Adopted || set.Problem != "" || set.CopiedFrom != "" {
			continue
		}
		if run := u.Journals.Unfinished(); run != nil && run.Set == set.ID && !run.AwaitsImport() {
			continue
		}
		u.step.Say("deleting set %s, which an unfinished import left behind", set.ID)
		err = errors.Join(err, u.deleteSnapshots(ctx, snapshotIDs(set)))
	}
	if err != nil {
		u.step.Warn("what unfinished imports left behind stays until `lifeboat prune`: %s", cloud.Brief(err))
	}
}

func snapshotIDs(set *snapshot.Set) []string {
	return lists.Map(set.Snapshots, func(one snapshot.Snapshot) string { return one.SnapshotID })
}

func (i *Import) deleteSnapshots(ctx context.Context, ids []string) error {
	client := cloud.EC2(i.Cluster.AWS)
	return wait.Each(ids, func(_ int, id string) error { return cloud.DeleteSnapshot(ctx, client, id) })
}

// Remove deletes the set that Execute returned, unless an earlier import made it.
func (i *Import) Remove(ctx context.Context, set *snapshot.Set) error {
	if i.Earlier != nil {
		return nil
	}
	return i.deleteSnapshots(ctx, snapshotIDs(set))
}
