package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/progress"
)

// keepLocked keeps whole each set that has a locked snapshot. Where the service has
// no locks to list, as an emulator may not, one shows only when its snapshot refuses to go.
func (p *PrunePlan) keepLocked(ctx context.Context) error {
	if !slices.ContainsFunc(p.decisions, func(d Decision) bool { return !d.Keep }) {
		return nil
	}
	locked, err := lockedSnapshots(ctx, cloud.EC2(p.cluster.AWS))
	if err != nil && (cloud.Status(err) == 0 || cloud.Throttled(err) || cloud.Denied(err)) {
		return fmt.Errorf("nothing is pruned, since the locked snapshots cannot be listed: %w", err)
	} else if err != nil {
		progress.Of(p.cluster, "prune").Warn("locks cannot be seen, so a set with a locked snapshot may lose its others: %s", cloud.Brief(err))
	}
	for i, d := range p.decisions {
		snapshots := ids(d.Set.all())
		if j := slices.IndexFunc(snapshots, func(id string) bool { return locked[id] }); j >= 0 && !d.Keep {
			p.decisions[i] = Decision{d.Set, true, []string{snapshots[j] + " is locked"}}
		}
	}
	return nil
}

func lockedSnapshots(ctx context.Context, client *ec2.Client) (map[string]bool, error) {
	locked := map[string]bool{}
	for input := (&ec2.DescribeLockedSnapshotsInput{MaxResults: aws.Int32(1000)}); ; {
		page, err := client.DescribeLockedSnapshots(ctx, input)
		if err != nil {
			return locked, err
		}
		for _, lock := range page.Snapshots {
			locked[aws.ToString(lock.SnapshotId)] = lock.LockState != types.LockStateExpired
		}
		if input.NextToken = page.NextToken; aws.ToString(page.NextToken) == "" {
			return locked, nil
		}
	}
}
