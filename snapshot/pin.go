package snapshot

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// Pin keeps a set from being pruned in this region. Later copies are pinned too.
func Pin(ctx context.Context, target volumes.Target, set *Set) error {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return err
	}
	if err := tag(ctx, cloud.EC2(cluster.AWS), ids(set.Snapshots), map[string]string{snapshottags.PinnedKey: snapshottags.Yes}); err != nil {
		return fmt.Errorf("cannot pin set %s: %w", set.ID, err)
	}
	set.Pinned = true
	return nil
}

// Unpin leaves a set to the retention rules again.
func Unpin(ctx context.Context, target volumes.Target, set *Set) error {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return err
	}
	client := cloud.EC2(cluster.AWS)
	err := onceVisible(ctx, func() error {
		_, err := client.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: ids(set.all()), Tags: cloud.TagKeys([]string{snapshottags.PinnedKey})})
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot unpin set %s: %w", set.ID, err)
	}
	set.Pinned = false
	return nil
}

// AcceptBreak records that the breaks leading up to a set were intended. They
// are flagged no longer, do not guard Latest, and protect no set from pruning.
func AcceptBreak(ctx context.Context, target volumes.Target, set *Set) error {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return err
	}
	c, err := loadIndex(ctx, cluster)
	if err != nil {
		return err
	}
	var snapshots []string
	accepted := false
	for at := c.find(set.ID); at != nil; at = c.lineage[at].parent {
		if accepted = accepted || at.accepted; at.Break != "" {
			snapshots = append(snapshots, ids(at.Snapshots)...)
		}
	}
	if len(snapshots) == 0 && !accepted {
		return failure.Refused("no break leads up to set %s", set.ID).Next("Name the set that `lifeboat list` flags, or a later one.")
	}
	return accept(ctx, cluster, set, snapshots)
}

// AcceptData records that a set's data and keys are as intended, though they
// break with something other than the sets before it, such as an archive.
func AcceptData(ctx context.Context, target volumes.Target, set *Set) error {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return err
	}
	return accept(ctx, cluster, set, nil)
}

// accept marks the set itself too, since the one that shows the break is pruned in time.
func accept(ctx context.Context, cluster *open.View, set *Set, snapshots []string) error {
	snapshots = lists.Distinct(append(snapshots, ids(set.Snapshots)...))
	if err := tag(ctx, cloud.EC2(cluster.AWS), snapshots, map[string]string{snapshottags.AcceptedKey: snapshottags.Yes}); err != nil {
		return fmt.Errorf("cannot accept the break before set %s: %w", set.ID, err)
	}
	set.accepted = true
	set.Break, set.BeforeBreak = "", ""
	return nil
}
