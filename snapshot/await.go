package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// maxUpload is far more than the hours that a first snapshot or copy can take.
	maxUpload = 24 * time.Hour
	// maxUnseen is how long a snapshot may be missing from listings before it counts as deleted.
	maxUnseen = 5 * time.Minute
)

// await waits until none of a set's snapshots is pending, and returns the set
// as it was last seen, with an error too. There is at least one snapshot.
func await(ctx context.Context, cluster *open.Cluster, step progress.Step, snapshots []Snapshot) (*Set, error) {
	seen := map[string]time.Time{}
	for _, one := range snapshots {
		seen[one.SnapshotID] = time.Now()
	}
	set := assemble(cluster.AWS.Region, snapshots)
	err := wait.Poll(ctx, maxUpload, 10*time.Second, func() (bool, error) {
		found, err := findSets(ctx, cluster, set.ID)
		if err != nil {
			return false, err
		}
		for _, listed := range found {
			for _, one := range listed.all() {
				seen[one.SnapshotID], snapshots = time.Now(), update(snapshots, one)
			}
		}
		for i, one := range snapshots {
			if one.uploading() && time.Since(seen[one.SnapshotID]) > maxUnseen {
				snapshots[i].State, snapshots[i].StateMessage = string(types.SnapshotStateError), "it was deleted before it completed"
			}
		}
		set = assemble(cluster.AWS.Region, snapshots)
		waiting := lists.Count(set.Snapshots, Snapshot.uploading)
		step.Count(len(set.Snapshots)-waiting, len(set.Snapshots), "snapshots completed in %s", set.Region)
		return waiting == 0, nil
	})
	if err != nil {
		return set, failure.New("stopped waiting for set %s in %s: %w", set.ID, set.Region, err).
			Next("EC2 goes on with the snapshots that it has begun; `lifeboat list --region %s` shows how they end.", set.Region)
	}
	return set, nil
}

// update takes in news of a snapshot, unless it is older than what is known.
func update(snapshots []Snapshot, news Snapshot) []Snapshot {
	i := slices.IndexFunc(snapshots, func(one Snapshot) bool { return one.SnapshotID == news.SnapshotID })
	if i < 0 {
		return append(snapshots, news)
	}
	if snapshots[i].uploading() {
		snapshots[i] = news
	}
	return snapshots
}

// shortfall returns the first reason why a set lacks a snapshot that was requested, or nil.
func shortfall(set *Set, requests []*request) error {
	for _, r := range requests {
		got := func(one Snapshot) bool { return one.Member == r.stamp.Member && !one.failed() }
		if r.err != nil && (set == nil || !slices.ContainsFunc(set.Snapshots, got)) {
			return r.failure()
		}
	}
	if set == nil {
		return nil
	}
	if i := slices.IndexFunc(set.Snapshots, Snapshot.failed); i >= 0 {
		one := set.Snapshots[i]
		return fmt.Errorf("snapshot %s of member %s failed: %s", one.SnapshotID, one.Member, cmp.Or(one.StateMessage, "EC2 gives no reason"))
	}
	return set.problem
}
