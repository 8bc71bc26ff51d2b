package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/open"
)

// listing is the key under which a view remembers the cluster's snapshots.
const listing open.Key = "snapshots"

// allSets returns the cluster's sets, newest first.
func allSets(ctx context.Context, cluster *open.View) ([]*Set, error) {
	bySet, err := open.Remember(ctx, cluster, listing, func() (map[string][]Snapshot, error) {
		return search(ctx, cluster.Cluster, cloud.Pattern("tag-key", snapshottags.SetKey))
	})
	return assembleAll(cluster.AWS.Region, bySet), err
}

// findSets returns those of the sets with these ids that exist now.
func findSets(ctx context.Context, cluster *open.Cluster, ids ...string) ([]*Set, error) {
	bySet, err := search(ctx, cluster, cloud.Filter("tag:"+snapshottags.SetKey, ids...))
	return assembleAll(cluster.AWS.Region, bySet), err
}

// search returns the cluster's snapshots that match filter, by the id of their set.
func search(ctx context.Context, cluster *open.Cluster, filter types.Filter) (map[string][]Snapshot, error) {
	bySet := map[string][]Snapshot{}
	filters := []types.Filter{cloud.Filter("tag:"+snapshottags.ClusterKey, cluster.Name), filter}
	err := cloud.EachSnapshot(ctx, cloud.EC2(cluster.AWS), filters, func(source types.Snapshot) {
		one := fromEC2(source)
		if mark := one.stamp; mark.Cluster == cluster.Name && mark.Set != "" && !inherited(source, one) {
			bySet[mark.Set] = append(bySet[mark.Set], one)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the snapshots of %s in %s: %w", cluster.Name, cluster.AWS.Region, err)
	}
	return bySet, nil
}

func assembleAll(region string, bySet map[string][]Snapshot) []*Set {
	sets := make([]*Set, 0, len(bySet))
	for _, snapshots := range bySet {
		sets = append(sets, assemble(region, slices.Clone(snapshots)))
	}
	slices.SortFunc(sets, newestFirst)
	return sets
}
