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
	// Names are the Name tags of the etcd volumes.
	Names []string
}

func newBinRule(ctx context.Context, cluster volumes.Cluster, days int) (*binRule, error) {
	if days == 0 {
		return nil, nil
	}
	rule := &binRule{Days: days, DriverTag: disks.DriverTag}
	if cluster.Name == "" {
		return rule, nil
	}
	inventory, err := open.ViewOf(cluster).Inventory(ctx)
	if err != nil {
		return nil, err
	}
	for _, member := range inventory.Roster {
		rule.Names = append(rule.Names, volumetags.VolumeName(member.Etcd, member.Name, cluster.Name))
		for _, volume := range inventory.Live(member) {
			rule.Names = append(rule.Names, volume.Tags["Name"])
		}
	}
	rule.Names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(rule.Names))), func(name string) bool { return name == "" })
	return rule, nil
}
