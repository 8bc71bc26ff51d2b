package steps

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// view is one look at the cluster. Its parts may be of different ages.
type view struct {
	groups    []masters.Group
	instances []masters.Instance
	// byFilter holds the volumes as a master or kops would find them, and byID
	// those that the journal names.
	byFilter, byID []volumes.Volume
}

func (r *Run) look(ctx context.Context) (v view, err error) {
	err = wait.All(
		func() error { return r.lookAtMasters(ctx, &v) },
		func() (err error) { v.byFilter, err = r.search(ctx); return err },
		func() (err error) { v.byID, err = r.describe(ctx); return err },
	)
	return v, err
}

func (r *Run) lookAtMasters(ctx context.Context, v *view) error {
	defer r.narrow(v)
	return wait.All(
		func() (err error) { v.groups, err = r.Cluster.Fleet.Groups(ctx); return err },
		func() (err error) { v.instances, err = r.Cluster.Fleet.Instances(ctx); return err },
	)
}

func (r *Run) search(ctx context.Context) ([]volumes.Volume, error) {
	inventory, err := volumes.List(ctx, volumes.Cluster{Name: r.Cluster.Name, AWS: r.Cluster.AWS})
	if err != nil {
		return nil, err
	}
	return inventory.Volumes, nil
}

func (r *Run) describe(ctx context.Context) ([]volumes.Volume, error) {
	var ids []string
	for _, p := range r.Journal.Placements {
		if p.Volume != "" {
			ids = append(ids, p.Volume)
		}
	}
	for _, old := range r.Journal.Replaced {
		ids = append(ids, old.Volume)
	}
	return volumes.Describe(ctx, r.Cluster.Address(), ids...)
}

func find(list []volumes.Volume, id string) (volumes.Volume, bool) {
	return lists.Find(list, func(v volumes.Volume) bool { return v.ID == id })
}

// up returns the masters that run or are about to, by either source, but for those in gone.
func (v view) up(gone map[string]bool) []string {
	var ids []string
	for _, instance := range v.instances {
		if !instance.Stopped() {
			ids = append(ids, instance.ID)
		}
	}
	for _, g := range v.groups {
		for _, listed := range g.Instances {
			// A group lists an instance for a while after EC2 has terminated it.
			if listed.Lifecycle == waitingOnHook || !strings.HasPrefix(listed.Lifecycle, "Terminat") {
				ids = append(ids, listed.Instance)
			}
		}
	}
	return slices.DeleteFunc(lists.Distinct(ids), func(id string) bool { return gone[id] })
}

// scaled returns the groups that are not at zero.
func (v view) scaled() []masters.Group {
	return slices.DeleteFunc(slices.Clone(v.groups), func(g masters.Group) bool { return g.Size == masters.Size{} })
}

// unplanned returns the volumes that are tagged as a member and are not placed.
func (v view) unplanned(j *journal.Journal) []volumes.Volume {
	var found []volumes.Volume
	for _, volume := range slices.Concat(v.byFilter, v.byID) {
		if _, listed := find(found, volume.ID); volume.Status == volumes.Live && !j.Placed(volume.ID) && !listed {
			found = append(found, volume)
		}
	}
	return found
}

// unmarked returns the replaced volumes that are neither live nor retired, as when
// Terraform resets a volume's tags between the two calls that rename them.
func (v view) unmarked(j *journal.Journal) []volumes.Volume {
	return slices.DeleteFunc(slices.Clone(v.byID), func(volume volumes.Volume) bool {
		return j.Placed(volume.ID) || volume.Status == volumes.Live || volume.Status == volumes.Retired
	})
}

// lookWhileDown is look for the steps that need the masters down.
func (r *Run) lookWhileDown(ctx context.Context) (view, error) {
	v, err := r.look(ctx)
	if err != nil {
		return v, err
	}
	if scaled := v.scaled(); len(scaled) > 0 {
		return v, fmt.Errorf("%w: group %s is not at zero", errMastersBack, scaled[0].Name)
	}
	if up := v.up(r.gone); len(up) > 0 {
		return v, fmt.Errorf("%w: %s", errMastersBack, strings.Join(up, ", "))
	}
	return v, r.leaveOthersAlone(v.unplanned(r.Journal))
}
