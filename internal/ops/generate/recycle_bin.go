package generate

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/volumes"
)

// The days for which the Recycle Bin keeps a volume.
const (
	DefaultRecycleBinDays = 3
	MaxRecycleBinDays     = 7
)

// binRule keeps the pods' disks and the etcd volumes. It never goes by the cluster's tag, which the root disks have too.
type binRule struct {
	Days      int
	DriverTag string
	// Members and Etcd hold the names that kops gives, and Name is the Name tag for a pair of them.
	Members, Etcd []string
	Name          string
}

func newBinRule(days int) *binRule {
	if days == 0 {
		return nil
	}
	return &binRule{
		Days:      days,
		DriverTag: disks.DriverTag,
		// kops names a member after its zone, and numbers those that share one. A rule takes 50 tags.
		Members: []string{
			"a", "b", "c", "d", "e", "f", "a-1", "a-2", "b-1", "b-2", "c-1", "etcd-1", "etcd-2", "etcd-3", "etcd-4", "etcd-5",
		},
		Etcd: []string{"main", "events", "cilium"},
		Name: volumetags.VolumeName(reference("pair[1]"), reference("pair[0]"), reference("var.cluster_name")),
	}
}

// volumeNames returns the Name tags that the cluster's etcd volumes have, or will get.
func volumeNames(ctx context.Context, cluster volumes.Cluster) (names []string, err error) {
	inventory, err := open.ViewOf(cluster).Inventory(ctx)
	if err != nil {
		return nil, err
	}
	for _, member := range inventory.Roster {
		names = append(names, volumetags.VolumeName(member.Etcd, member.Name, cluster.Name))
		for _, volume := range inventory.Live(member) {
			names = append(names, volume.Tags["Name"])
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" }), nil
}
