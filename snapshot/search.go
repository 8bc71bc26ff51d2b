package snapshot

import (
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/volumes"
)

// findSets returns those of the sets with these ids that exist.
func findSets(ctx context.Context, cluster volumes.Cluster, ids ...string) ([]*Set, error) {
	return search(ctx, cluster, cloud.Filter("tag:"+snapshottags.SetKey, ids...))
}

// search returns the cluster's sets, newest first, as far as their snapshots match filter.
func search(ctx context.Context, cluster volumes.Cluster, filter types.Filter) ([]*Set, error) {
	bySet := map[string][]Snapshot{}
	filters := []types.Filter{cloud.Filter("tag:"+snapshottags.ClusterKey, cluster.Name), filter}
	err := describe(ctx, cloud.EC2(cluster.AWS), filters, func(source types.Snapshot) {
		one := fromEC2(source)
		if mark := one.stamp; mark.Cluster == cluster.Name && mark.Set != "" && !inherited(source, one) {
			bySet[mark.Set] = append(bySet[mark.Set], one)
		}
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the snapshots of %s in %s: %w", cluster.Name, cluster.AWS.Region, err)
	}
	sets := make([]*Set, 0, len(bySet))
	for _, snapshots := range bySet {
		sets = append(sets, assemble(cluster.AWS.Region, snapshots))
	}
	slices.SortFunc(sets, newestFirst)
	return sets, nil
}

// describe visits each of the account's own snapshots that match all filters,
// once, holding one page at a time.
func describe(ctx context.Context, client *ec2.Client, filters []types.Filter, visit func(types.Snapshot)) error {
	seen := map[string]bool{}
	pages := ec2.NewDescribeSnapshotsPaginator(client, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}, Filters: filters, MaxResults: aws.Int32(1000)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, source := range page.Snapshots {
			if id := aws.ToString(source.SnapshotId); !seen[id] {
				seen[id] = true
				visit(source)
			}
		}
	}
	return nil
}
