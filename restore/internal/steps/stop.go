package steps

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// stopLimit allows for draining the load balancer, other people's hooks and a slow shutdown.
	stopLimit = 30 * time.Minute
	// staleReadWindow is how long no master must be seen when one may just have been
	// launched, since a read can be older than the launch.
	staleReadWindow = 15 * time.Second

	waitingOnHook = "Terminating:Wait"
)

// stop stops the masters and, meanwhile, the API servers that run apart from them.
func (r *Run) stop(ctx context.Context) error {
	zeroed, err := r.zeroAPIServers(ctx)
	if err != nil {
		return err
	}
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	stayed := make(chan string, 1)
	go func() { stayed <- r.awaitAPIServers(watching, zeroed) }()
	if err := r.stopMasters(ctx); err != nil {
		cancel()
		<-stayed
		return err
	}
	if reason := <-stayed; reason != "" && ctx.Err() == nil {
		r.apiServersStay(reason)
	}
	return context.Cause(ctx)
}

// stopMasters sets the master groups to zero and waits until no master runs.
func (r *Run) stopMasters(ctx context.Context) error {
	hooks := r.kopsHooks(ctx, r.Journal.Groups)
	if _, err := r.watchMasters(ctx); err != nil {
		return err
	}
	if r.repairs() {
		r.tell().Say("scaling group %s to zero; the other masters go on serving", r.Journal.Groups[0].Name)
	} else {
		r.tell().Say("scaling the masters to zero; the API is down now")
	}
	err := wait.Each(r.Journal.Groups, func(_ int, g journal.Group) error { return r.resize(ctx, g, masters.Size{}) })
	if err != nil {
		return err
	}
	var mustStayDown time.Duration
	if r.restarts > 0 || time.Since(r.LastScaleUp) < time.Minute {
		mustStayDown = staleReadWindow
	}
	var up []string
	stuck := map[string]time.Time{}
	lastSeen, total := time.Now(), len(r.Journal.Groups)
	err = wait.Poll(ctx, stopLimit, 600*time.Millisecond, func() (bool, error) {
		v, err := r.watchMasters(ctx)
		if err != nil {
			return false, err
		}
		r.writeOff(v, stuck)
		up = v.up(r.gone)
		total = max(total, len(up))
		r.tell().Count(total-len(up), total, "masters terminated")
		if len(up) == 0 && len(v.scaled()) == 0 {
			return time.Since(lastSeen) >= mustStayDown, nil
		}
		lastSeen = time.Now()
		return false, r.push(ctx, v, hooks)
	})
	if errors.Is(err, wait.ErrTimeout) {
		return failure.New("masters %s still run after %s", strings.Join(up, ", "), stopLimit).
			Next("See what holds them (`aws autoscaling describe-scaling-activities`), or, as an administrator, run `aws ec2 terminate-instances --force`. " +
				"Add --force-detach to give up on one that is stuck shutting down, or --leave-out-zone on a zone that has failed.")
	}
	for _, id := range r.Journal.Masters {
		r.gone[id] = err == nil
	}
	return err
}

// push keeps the groups on their way down.
func (r *Run) push(ctx context.Context, v view, hooks *hookState) error {
	return wait.Each(v.groups, func(_ int, g masters.Group) error {
		if g.Size != (masters.Size{}) {
			return r.Cluster.Fleet.Resize(ctx, g.Name, masters.Size{})
		}
		for _, listed := range g.Instances {
			if listed.Protected {
				hooks.warnOnce(listed.Instance, "%s is protected from scale-in, and does not stop until an administrator runs `%s`",
					listed.Instance, g.Unprotect(listed.Instance))
			}
		}
		return hooks.complete(ctx, g)
	})
}

// watchMasters looks at the masters and journals what it learns before anything
// is done about it: a new group's size, and volumes that a master may have spoilt.
func (r *Run) watchMasters(ctx context.Context) (v view, err error) {
	if err := r.lookAtMasters(ctx, &v); err != nil {
		return v, err
	}
	j, changed := r.Journal, false
	for _, g := range v.scaled() {
		if !slices.ContainsFunc(j.Groups, func(known journal.Group) bool { return known.Name == g.Name }) {
			j.Groups, changed = append(j.Groups, journal.Group{Name: g.Name, Zones: g.Zones, Size: g.Size}), true
		}
	}
	for _, id := range v.up(nil) {
		if slices.Contains(j.Masters, id) {
			continue
		}
		if j.Exposed {
			r.abandonPlacements(id)
		}
		j.Masters, changed = append(j.Masters, id), true
	}
	if changed {
		err = r.save(ctx)
	}
	return v, err
}

// abandonPlacements gives up the new volumes after a master booted that the run
// cannot vouch for. It may have mounted them beside old ones, or in the wrong
// order, and then they no longer hold the set.
func (r *Run) abandonPlacements(master string) {
	j := r.Journal
	j.Exposed = false
	for _, p := range r.placements(func(p *journal.Placement) bool { return !p.Existing && p.Volume != "" }) {
		old := p.Displaced()
		p.Volume, p.Attempt, p.Joined = "", p.Attempt+1, false
		j.Replace(old)
		r.note("master %s may have written to the new volumes, so they are retired and made again", master)
	}
}
