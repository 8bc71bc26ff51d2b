package steps

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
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
	// tagged holds the late volumes that this process has given their last tag.
	tagged map[string]bool
}

// join gives the late members their last tag, per etcd cluster, once its first
// quorum serves or holding back could be what keeps it down. Until masters hold
// every placed volume it also guards against tags being put back.
func (r *Run) join(ctx context.Context) error {
	j := &joining{r, map[string]time.Time{}, map[string]bool{}}
	r.deadline = time.Time{}
	// The hold counts from the step's beginning, when the last group had its size.
	// After a kill that may be long after the first one had.
	began := r.Journal.Trail[len(r.Journal.Trail)-1].At
	limit := time.Now().Add(min(time.Until(began), 0) + HoldLimit)
	err := wait.Poll(ctx, 2*HoldLimit, 5*time.Second, func() (bool, error) {
		v, err := r.look(ctx)
		if err != nil {
			return false, err
		}
		if err := r.guard(ctx, v); err != nil {
			return false, err
		}
		stranded, overdue := j.stranded(ctx, v), !time.Now().Before(limit)
		for _, etcd := range r.Journal.Etcds() {
			if err := j.activateLate(ctx, v, etcd, stranded, overdue); err != nil {
				return false, err
			}
			if err := j.tagLate(ctx, v, etcd); err != nil {
				return false, err
			}
		}
		return j.done(v, overdue || len(stranded) > 0), nil
	})
	if err != nil {
		return err
	}
	return r.startAPIServers(ctx)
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

// stranded returns the zones in which a group cannot launch its masters, each
// with the number of masters that the other groups can still bring there.
func (j *joining) stranded(ctx context.Context, v view) map[string]int {
	able, stranded := map[string]int{}, map[string]int{}
	for _, g := range j.Journal.Groups {
		launches := j.canLaunch(ctx, v, g.Name)
		for _, zone := range g.Zones {
			if launches {
				able[zone] += int(g.Size.Desired)
			} else {
				stranded[zone] = 0
			}
		}
	}
	for zone := range stranded {
		stranded[zone] = able[zone]
	}
	return stranded
}

// canLaunch reports whether a group has a new master, or may yet get one.
func (j *joining) canLaunch(ctx context.Context, v view, name string) bool {
	i := slices.IndexFunc(v.groups, func(g masters.Group) bool { return g.Name == name })
	if i < 0 {
		return false
	}
	if slices.ContainsFunc(v.groups[i].Instances, func(s masters.GroupInstance) bool { return !slices.Contains(j.Journal.Masters, s.Instance) }) {
		return true
	}
	// Without permission to read activities, HoldLimit ends the wait.
	reason, _ := j.Cluster.Fleet.LaunchFailure(ctx, name, j.Journal.ScaledUp.Add(-time.Minute))
	if reason != "" {
		j.note("group %s cannot launch a master: %s", name, reason)
	}
	return reason == ""
}

// tooFewMasters reports whether p's zone will get fewer masters than its first quorum needs there.
func (j *joining) tooFewMasters(p *journal.Placement, stranded map[string]int) bool {
	able, failing := stranded[p.Shape.Zone]
	needed := j.placements(func(other *journal.Placement) bool {
		return other.Etcd == p.Etcd && !other.Late && other.Shape.Zone == p.Shape.Zone
	})
	return failing && able < len(needed)
}

// activateLate journals that an etcd cluster's late members are no longer held back, if it is time.
func (j *joining) activateLate(ctx context.Context, v view, etcd string, stranded map[string]int, overdue bool) error {
	late := j.placements(func(p *journal.Placement) bool { return p.Etcd == etcd && heldBack(p) })
	if len(late) == 0 {
		return nil
	}
	waiting := j.placements(func(p *journal.Placement) bool { return p.Etcd == etcd && !p.Late && !j.mounted(v, p.Volume) })
	if len(waiting) == 0 && j.attached[etcd].IsZero() {
		j.attached[etcd] = time.Now()
	}
	const anyway = "activating the late members of %s though its first quorum was not seen to serve: %s"
	switch {
	case len(waiting) == 0 && j.Probe.Serves(ctx, etcd):
		j.tell().Say("the first quorum of %s serves; activating its late members", etcd)
	case len(waiting) == 0 && time.Since(j.attached[etcd]) >= j.Settle:
		j.note(anyway, etcd, fmt.Sprintf("it has had its volumes for %s", j.Settle.Round(time.Second)))
	case slices.ContainsFunc(waiting, func(p *journal.Placement) bool { return j.tooFewMasters(p, stranded) }):
		j.note(anyway, etcd, "one of its masters cannot launch")
	case overdue:
		j.note(anyway, etcd, fmt.Sprintf("%s have passed since the scale-up", HoldLimit))
	default:
		return nil
	}
	for _, p := range late {
		p.Joined = true
	}
	return j.save(ctx)
}

// tagLate gives their last tag to an etcd cluster's members that are no longer held
// back, the blank ones after the others. Joined is only intent: an earlier process
// may have stopped before acting on it, and another volume may have taken the place since.
func (j *joining) tagLate(ctx context.Context, v view, etcd string) error {
	inUse, _ := j.sortUnplanned(v)
	late := j.placements(func(p *journal.Placement) bool {
		taken := slices.ContainsFunc(inUse, func(u volumes.Volume) bool { return u.Member == p.Member })
		return p.Etcd == etcd && p.Late && p.Joined && !j.tagged[p.Volume] && !taken
	})
	for _, blank := range []bool{false, true} {
		err := wait.Each(late, func(_ int, p *journal.Placement) error {
			if (p.Snapshot == "") != blank {
				return nil
			}
			key := volumetags.EtcdPrefix + p.Etcd
			return j.change(ctx, p.Volume, volumetags.Change{Set: map[string]string{key: p.Tags[key]}})
		})
		if err != nil {
			return err
		}
	}
	for _, p := range late {
		j.tagged[p.Volume] = true
	}
	return nil
}
