package volumes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// List returns the cluster's etcd volumes as they are, however wrong. A cluster
// that has none gives an empty inventory and no error; see Require.
func List(ctx context.Context, cluster Cluster) (*Inventory, error) {
	search := func() ([]Volume, error) { return Search(ctx, cluster) }
	spec := func() (*kops.State, error) { return kops.Read(ctx, cluster.State, cluster.Name, cluster.AWS) }
	return NewInventory(cluster, search, spec)
}

// Search is List without the roster, and so without the kops state store.
func Search(ctx context.Context, cluster Cluster) ([]Volume, error) {
	if cluster.Name == "" {
		return nil, failure.Usage("no cluster is named").Next("Pass --name, or set KOPS_CLUSTER_NAME.")
	}
	found, err := search(ctx, cluster, searches(cluster.Name))
	return slices.DeleteFunc(found, func(v Volume) bool {
		return v.Status == Stray && v.Tags[volumetags.InertCluster] != cluster.Name &&
			(!volumetags.Belongs(v.Tags, cluster.Name) || len(volumetags.EtcdKeys(v.Tags)) == 0)
	}), err
}

// NewInventory is List for a caller that reads the volumes and the spec in its own way.
func NewInventory(cluster Cluster, search func() ([]Volume, error), spec func() (*kops.State, error)) (*Inventory, error) {
	inventory := &Inventory{Cluster: cluster.Name, Region: cluster.AWS.Region}
	var state *kops.State
	err := wait.All(func() (err error) {
		inventory.Volumes, err = search()
		return err
	}, func() error {
		if cluster.State != "" && cluster.Name != "" {
			state, inventory.specErr = spec()
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	inventory.findRoster(state)
	return inventory, nil
}

// Require is List for callers that need a cluster they can make sense of. It
// refuses one that has no etcd volume, or a malformed tag.
func Require(ctx context.Context, cluster Cluster) (*Inventory, error) {
	inventory, err := List(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return inventory, inventory.Refusal(ctx, cluster.AWS)
}

// Describe returns those of the volumes with these ids that exist, whatever their tags.
func Describe(ctx context.Context, cluster Cluster, ids ...string) ([]Volume, error) {
	var queries [][]types.Filter
	for batch := range slices.Chunk(ids, 200) {
		queries = append(queries, []types.Filter{cloud.Filter("volume-id", batch...)})
	}
	return search(ctx, cluster, queries)
}

// searches asks as each reader of the tags does: etcd-manager, protokube, kops
// and lifeboat. The owner tags alone would also match every persistent volume.
func searches(cluster string) [][]types.Filter {
	etcd, named := cloud.Pattern("tag-key", volumetags.EtcdPrefix+"*"), cloud.Filter("tag:"+volumetags.Cluster, cluster)
	return [][]types.Filter{
		{etcd, cloud.Filter("tag:"+volumetags.OwnerPrefix+cluster, volumetags.Owned)},
		{etcd, named},
		{named, cloud.Pattern("tag:"+volumetags.Name, "*.etcd-*."+cloud.Literal(cluster))},
		{cloud.Filter("tag:"+volumetags.InertCluster, cluster)},
	}
}

// search returns the volumes that match any query. Where answers of different
// ages disagree, the earlier query's stands.
func search(ctx context.Context, cluster Cluster, queries [][]types.Filter) ([]Volume, error) {
	client, answers := cloud.EC2(cluster.AWS), make([][]types.Volume, len(queries))
	err := wait.Each(queries, func(i int, filters []types.Filter) (err error) {
		answers[i], err = cloud.Volumes(ctx, client, filters...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list the volumes of %s: %w", cluster.Name, err)
	}
	found, seen := []Volume{}, map[string]bool{}
	for _, source := range slices.Concat(answers...) {
		id := aws.ToString(source.VolumeId)
		if !seen[id] && source.State != types.VolumeStateDeleting && source.State != types.VolumeStateDeleted {
			found = append(found, fromEC2(source, cluster.Name))
		}
		seen[id] = true
	}
	order := []Status{Live, Staged, Retired, Stray}
	slices.SortFunc(found, func(a, b Volume) int {
		return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status),
			cmp.Compare(b.Run, a.Run), a.Compare(b.Member), a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	return found, nil
}

// Clusters returns the names of the kops clusters that have etcd volumes in cfg's region.
func Clusters(ctx context.Context, cfg aws.Config) ([]string, error) {
	found, err := cloud.Volumes(ctx, cloud.EC2(cfg), cloud.Pattern("tag-key", volumetags.EtcdPrefix+"*"))
	if err != nil {
		return nil, fmt.Errorf("cannot list the etcd volumes in %s: %w", cfg.Region, err)
	}
	names := map[string]bool{}
	for _, source := range found {
		// The ownership tag comes first: KubernetesCluster is the one that people edit.
		all := cloud.TagMap(source.Tags)
		name := all[volumetags.Cluster]
		for key, value := range all {
			if owner, ok := strings.CutPrefix(key, volumetags.OwnerPrefix); ok && value == volumetags.Owned && all[volumetags.OwnerPrefix+name] != volumetags.Owned {
				name = owner
			}
		}
		if name != "" && fromEC2(source, name).Status == Live {
			names[name] = true
		}
	}
	return slices.Sorted(maps.Keys(names)), nil
}
