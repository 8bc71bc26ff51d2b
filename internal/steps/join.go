package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/journal"
	"github.com/lifeboat/lifeboat/internal/masters"
	"github.com/lifeboat/lifeboat/internal/pace"
	"github.com/lifeboat/lifeboat/internal/tags"
)

// HoldLimit is how long after the scale-up a member may be held back. After it
// the cluster may have been serving for a while, so the run also no longer
// stops the masters again, whatever it finds.
const HoldLimit = 15 * time.Minute

// joining is the state of the join step.
type joining struct {
	*Run
	// attached holds when each etcd cluster's first quorum had all its volumes.
	attached map[string]time.Time
}

// join gives the late members their last tag, per etcd cluster, once its first
// quorum serves or holding back could be what keeps it down. Until masters hold
// every placed volume it also guards against tags being put back.
func (r *Run) join(ctx context.Context) error {
	j := &joining{r, map[string]time.Time{}}
	r.deadline = time.Time{}
	// Joined is intent: an earlier process may have stopped before acting on it.
	if err := r.admit(ctx, r.placements(func(p *journal.Placement) bool { return p.Late && p.Joined })); err != nil {
		return err
	}
	return pace.Poll(ctx, 2*HoldLimit, 5*time.Second, func() (bool, error) {
		v, err := r.look(ctx)
		if err != nil {
			return false, err
		}
		overdue := time.Since(r.Journal.ScaledUp) >= HoldLimit
		if !overdue {
			if err := j.guard(ctx, v); err != nil {
				return false, err
			}
		}
		stranded := j.stranded(ctx, v)
		for _, etcd := range EtcdClusters(r.Journal) {
			if err := j.releaseLate(ctx, v, etcd, stranded, overdue); err != nil {
				return false, err
			}
		}
		return j.done(v, overdue || len(stranded) > 0), nil
	})
}

func (j *joining) done(v view, hopeless bool) bool {
	all := len(j.Journal.Placements)
	mounted := len(j.placements(func(p *journal.Placement) bool { return j.mounted(v, p.Volume) }))
	if len(j.placements(heldBack)) > 0 {
		j.tell().Count(mounted, all, "volumes attached; waiting for the first quorum to serve")
		return false
	}
	j.tell().Count(mounted, all, "volumes attached")
	if j.deadline.IsZero() {
		j.deadline = time.Now().Add(j.Wait)
	}
	return mounted == all || hopeless || time.Now().After(j.deadline)
}

// mounted reports whether a master that the run started holds a volume. Any
// other attachment is a stale read.
func (r *Run) mounted(v view, id string) bool {
	volume, _ := find(slices.Concat(v.byID, v.byFilter), id)
	return volume.Instance != "" && !slices.Contains(r.Journal.Masters, volume.Instance)
}

// guard undoes what kops or Terraform did while the masters boot, or sends the
// run back to stop if a master has already taken a volume that it should not have.
func (j *joining) guard(ctx context.Context, v view) error {
	intruders := v.intruders(j.Journal)
	for _, intruder := range intruders {
		if j.mounted(v, intruder.ID) {
			return fmt.Errorf("%w: one has mounted %s, which is not the volume for %s", errMastersBack, intruder.ID, intruder.Member)
		}
	}
	if err := j.expel(ctx, intruders, v); err != nil {
		return err
	}
	for _, p := range j.placements(heldBack) {
		if j.mounted(v, p.Volume) {
			return fmt.Errorf("%w: one has mounted the volume of late member %s too early", errMastersBack, p.Member)
		}
		if volume, _ := find(v.byID, p.Volume); volume.Mountable {
			if err := j.change(ctx, p.Volume, tags.Change{Delete: tags.EtcdKeys(p.Tags)}); err != nil {
				return err
			}
		}
	}
	return nil
}

// stranded returns, by zone, why a group there cannot launch its master.
func (j *joining) stranded(ctx context.Context, v view) map[string]string {
	zones := map[string]string{}
	for _, g := range v.groups {
		if slices.ContainsFunc(g.Seats, func(s masters.Seat) bool { return !slices.Contains(j.Journal.Masters, s.Instance) }) {
			continue
		}
		// Without leave to read activities, HoldLimit ends the wait.
		if reason, _ := j.fleet.LaunchFailure(ctx, g.Name, j.Journal.ScaledUp.Add(-time.Minute)); reason != "" {
			j.note("group %s cannot launch a master: %s", g.Name, reason)
			for _, zone := range g.Zones {
				zones[zone] = g.Name
			}
		}
	}
	return zones
}

func (j *joining) releaseLate(ctx context.Context, v view, etcd string, stranded map[string]string, overdue bool) error {
	late := j.placements(func(p *journal.Placement) bool { return p.Etcd == etcd && heldBack(p) })
	if len(late) == 0 {
		return nil
	}
	waiting := j.placements(func(p *journal.Placement) bool { return p.Etcd == etcd && !p.Late && !j.mounted(v, p.Volume) })
	if len(waiting) == 0 && j.attached[etcd].IsZero() {
		j.attached[etcd] = time.Now()
	}
	const anyway = "releasing the late members of %s though its first quorum was not seen to serve: %s"
	switch {
	case len(waiting) == 0 && j.Probe.Serves(ctx, etcd):
		j.tell().Say("the first quorum of %s serves; releasing its late members", etcd)
	case len(waiting) == 0 && time.Since(j.attached[etcd]) >= j.Settle:
		j.note(anyway, etcd, fmt.Sprintf("it has had its volumes for %s", j.Settle.Round(time.Second)))
	case slices.ContainsFunc(waiting, func(p *journal.Placement) bool { return stranded[p.Shape.Zone] != "" }):
		j.note(anyway, etcd, "one of its masters cannot launch")
	case overdue:
		j.note(anyway, etcd, fmt.Sprintf("%s have passed since the scale-up", HoldLimit))
	default:
		return nil
	}
	for _, p := range late {
		p.Joined = true
	}
	if err := j.save(ctx); err != nil {
		return err
	}
	return j.admit(ctx, late)
}

// admit gives late members their last tag, the blank ones after the others.
func (r *Run) admit(ctx context.Context, late []*journal.Placement) error {
	for _, blank := range []bool{false, true} {
		err := pace.Each(late, func(_ int, p *journal.Placement) error {
			if (p.Snapshot == "") != blank {
				return nil
			}
			key := tags.EtcdPrefix + p.Etcd
			return r.change(ctx, p.Volume, tags.Change{Set: map[string]string{key: p.Tags[key]}})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
