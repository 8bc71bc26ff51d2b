package snapshot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/journal"
	"github.com/lifeboat/lifeboat/internal/pace"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/stamp"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// storePatience bounds each use of a store, which a set can always do without.
const storePatience = 20 * time.Second

// List returns the cluster's sets, newest first. It needs neither the store nor
// the volumes, but without the store's journals a restore may show as a break.
func List(ctx context.Context, cluster volumes.Cluster) ([]*Set, error) {
	c, err := loadCatalogue(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(c.sets, func(s *Set) bool { return s.Break != "" }) {
		c.warnOfHistory("list", "a restore may show as a break")
	}
	return c.sets, nil
}

// catalogue is a cluster's sets in one region, and the restores that relate them.
type catalogue struct {
	cluster volumes.Cluster
	// sets are newest first.
	sets       []*Set
	history    journal.History
	historyErr error
	lineage    lineage
}

func loadCatalogue(ctx context.Context, cluster volumes.Cluster) (*catalogue, error) {
	if cluster.Name == "" {
		return nil, failure.Usage("no cluster is named").Next("Pass --name, or set KOPS_CLUSTER_NAME.")
	}
	c := &catalogue{cluster: cluster}
	err := pace.All(func() (err error) {
		c.sets, err = search(ctx, cluster, cloud.Pattern("tag-key", stamp.SetKey))
		return err
	}, func() error {
		c.history, c.historyErr = loadHistory(ctx, cluster)
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.lineage = trace(c.sets, c.history)
	return c, nil
}

func (c *catalogue) find(id string) *Set {
	if i := slices.IndexFunc(c.sets, func(s *Set) bool { return s.ID == id }); i >= 0 {
		return c.sets[i]
	}
	return nil
}

func (c *catalogue) warnOfHistory(step, consequence string) {
	if c.historyErr != nil {
		progress.Of(c.cluster, step).Warn("the journals were not read, so %s: %s", consequence, cloud.Brief(c.historyErr))
	}
}

// withStore calls use with the cluster's store, for at most storePatience.
func withStore(ctx context.Context, cluster volumes.Cluster, use func(context.Context, *store.Store) error) error {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storePatience)
	defer cancel()
	return use(ctx, s)
}

func hasStore(cluster volumes.Cluster) bool { return cluster.State != "" || cluster.Store != "" }

func loadHistory(ctx context.Context, cluster volumes.Cluster) (history journal.History, err error) {
	if !hasStore(cluster) {
		return nil, nil
	}
	err = withStore(ctx, cluster, func(ctx context.Context, s *store.Store) (err error) {
		history, err = journal.Load(ctx, s)
		return err
	})
	return history, err
}

// findSets returns those of the sets with these ids that exist.
func findSets(ctx context.Context, cluster volumes.Cluster, ids ...string) ([]*Set, error) {
	return search(ctx, cluster, cloud.Filter("tag:"+stamp.SetKey, ids...))
}

// search returns the cluster's sets, newest first, as far as their snapshots match filter.
func search(ctx context.Context, cluster volumes.Cluster, filter types.Filter) ([]*Set, error) {
	bySet := map[string][]Snapshot{}
	filters := []types.Filter{cloud.Filter("tag:"+stamp.ClusterKey, cluster.Name), filter}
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
