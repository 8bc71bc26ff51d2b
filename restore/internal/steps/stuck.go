package steps

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// stuckLimit is how long stop waits for a master that the operator allows it to give up on.
const stuckLimit = 5 * time.Minute

// writeOff counts as gone the masters that have been stuck for stuckLimit: in a
// zone that is left out, or, if volumes may be forced off, in shutting down. AWS
// can take hours over either. since remembers when each was first seen so.
func (r *Run) writeOff(v view, since map[string]time.Time) {
	for _, instance := range v.instances {
		if r.gone[instance.ID] || !r.leftOut(instance.Zone) && (!instance.Leaving() || !r.Journal.Options.ForceDetach) {
			continue
		}
		if since[instance.ID].IsZero() {
			since[instance.ID] = time.Now()
		} else if time.Since(since[instance.ID]) >= stuckLimit {
			r.note("master %s in %s is still %s; going on without waiting for it", instance.ID, instance.Zone, instance.State)
			r.gone[instance.ID] = true
		}
	}
}

func (r *Run) leftOut(zone string) bool {
	return slices.Contains(r.Journal.Options.LeaveOutZones, zone)
}

// resize sets a group's size. A group that was deleted must not keep the others from theirs.
func (r *Run) resize(ctx context.Context, g journal.Group, size masters.Size) error {
	err := r.Cluster.Fleet.Resize(ctx, g.Name, size)
	if cloud.Code(err) == "ValidationError" {
		if groups, listErr := r.Cluster.Fleet.Groups(ctx); listErr == nil && len(groups) > 0 && !hasGroup(groups, g.Name) {
			r.tell().Warn("group %s is gone; once this run has ended, run %s to make it again", g.Name, kops.Update())
			return nil
		}
	}
	return err
}

func hasGroup(groups []masters.Group, name string) bool {
	return slices.ContainsFunc(groups, func(g masters.Group) bool { return g.Name == name })
}
