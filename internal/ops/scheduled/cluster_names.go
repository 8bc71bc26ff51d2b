package scheduled

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/volumes"
)

// WithVolumesOrSets returns the sorted names of the clusters that have etcd
// volumes or sets in cfg's region. Sets count because a cluster must not drop
// out of monitoring by losing its volumes, and because copies have none.
func WithVolumesOrSets(ctx context.Context, cfg aws.Config) ([]string, error) {
	running, err := volumes.Clusters(ctx, cfg)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for _, name := range running {
		names[name] = true
	}
	ofSets := []types.Filter{cloud.Filter("tag-key", snapshottags.SetKey)}
	err = cloud.EachSnapshot(ctx, cloud.EC2(cfg), ofSets, func(found types.Snapshot) {
		names[cloud.TagMap(found.Tags)[snapshottags.ClusterKey]] = true
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the sets in %s: %w", cfg.Region, err)
	}
	delete(names, "")
	return slices.Sorted(maps.Keys(names)), nil
}
