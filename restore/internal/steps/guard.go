package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// guard undoes what kops or Terraform did while the masters boot, or sends the
// run back to stop if a master has already taken a volume that it should not
// have. After HoldLimit it leaves the masters what they hold, and verify fails.
func (r *Run) guard(ctx context.Context, v view) error {
	inUse, idle := r.sortUnplanned(v)
	if wrong := r.wrongMount(v, inUse); wrong != "" {
		if time.Since(r.Journal.ScaledUp) < HoldLimit {
			return fmt.Errorf("%w: one has mounted %s", errMastersBack, wrong)
		}
		r.note("a master has mounted %s; it is left running, since the cluster may have been serving for a while", wrong)
	}
	if err := r.retireUnplanned(ctx, append(idle, v.unmarked(r.Journal)...), v); err != nil {
		return err
	}
	for _, p := range r.placements(heldBack) {
		if volume, _ := find(v.byID, p.Volume); volume.Mountable && !r.mounted(v, p.Volume) {
			if err := r.change(ctx, p.Volume, volumetags.Change{Delete: volumetags.EtcdKeys(p.Tags)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// wrongMount describes a volume that a master holds and should not, or returns "".
func (r *Run) wrongMount(v view, inUse []volumes.Volume) string {
	if len(inUse) > 0 {
		return fmt.Sprintf("%s, which is not the volume for %s", inUse[0].ID, inUse[0].Member)
	}
	for _, p := range r.placements(heldBack) {
		if r.mounted(v, p.Volume) {
			return fmt.Sprintf("the volume of late member %s too early", p.Member)
		}
	}
	return ""
}

// sortUnplanned returns the unplanned volumes that a new master holds, and the others.
func (r *Run) sortUnplanned(v view) (inUse, idle []volumes.Volume) {
	for _, other := range v.unplanned(r.Journal) {
		if r.mounted(v, other.ID) {
			inUse = append(inUse, other)
		} else {
			idle = append(idle, other)
		}
	}
	return inUse, idle
}

// mounted reports whether a master that the run started holds a volume. Any
// other attachment is a stale read.
func (r *Run) mounted(v view, id string) bool {
	volume, _ := find(slices.Concat(v.byID, v.byFilter), id)
	return volume.Instance != "" && !slices.Contains(r.Journal.Masters, volume.Instance)
}
