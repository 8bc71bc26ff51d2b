package steps

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// API servers that run apart from the masters would go on serving from caches that
// are newer than the restored etcd. They stop with the masters, and start after join.
// The masters can serve alone, so no refusal to scale these groups ends a run.

// apiServerLimit allows for draining the load balancer and for kops's hook.
const apiServerLimit = 11 * time.Minute

// zeroAPIServers sets the API-server groups to zero, and returns those that it could.
func (r *Run) zeroAPIServers(ctx context.Context) ([]journal.Group, error) {
	var zeroed []journal.Group
	for _, g := range r.Journal.APIServerGroups {
		switch err := r.Cluster.Fleet.Resize(ctx, g.Name, masters.Size{}); {
		case err == nil:
			zeroed = append(zeroed, g)
		case cloud.Rejected(err):
			r.apiServersStay(cloud.Brief(err))
		default:
			return nil, err
		}
	}
	return zeroed, nil
}

func (r *Run) apiServersStay(reason string) {
	r.Journal.APIServers = true
	r.note("API servers keep running, and may serve data from before this run until you replace them: %s", reason)
}

// awaitAPIServers waits until the groups have no instance, and otherwise says why not.
// It runs beside the masters' stop, so it leaves the journal alone.
func (r *Run) awaitAPIServers(ctx context.Context, groups []journal.Group) (reason string) {
	if len(groups) == 0 {
		return ""
	}
	hooks := r.kopsHooks(ctx, groups)
	_ = wait.Poll(ctx, apiServerLimit, 2*time.Second, func() (bool, error) { // reason says how it ended
		v, err := r.lookAtAPIServers(ctx, groups)
		if err == nil {
			err = r.push(ctx, v, hooks)
		}
		switch up := v.up(nil); {
		case err != nil:
			reason = cloud.Brief(err)
		case len(up) > 0:
			reason = strings.Join(up, ", ") + " did not stop"
		default:
			reason = ""
		}
		return reason == "", nil
	})
	return reason
}

// lookAtAPIServers returns the given groups and their instances.
func (r *Run) lookAtAPIServers(ctx context.Context, wanted []journal.Group) (v view, err error) {
	unwanted := func(name string) bool {
		return !slices.ContainsFunc(wanted, func(g journal.Group) bool { return g.Name == name })
	}
	err = wait.All(
		func() (err error) { v.groups, err = r.Cluster.Fleet.AllGroups(ctx); return err },
		func() (err error) {
			v.instances, err = r.Cluster.Fleet.InstancesOf(ctx, masters.RoleAPIServer)
			return err
		},
	)
	v.groups = slices.DeleteFunc(v.groups, func(g masters.Group) bool { return unwanted(g.Name) })
	v.instances = slices.DeleteFunc(v.instances, func(i masters.Instance) bool { return unwanted(i.Group()) || r.leftOut(i.Zone) })
	return v, err
}

// startAPIServers gives the API-server groups their sizes back.
func (r *Run) startAPIServers(ctx context.Context) error {
	for _, g := range r.Journal.APIServerGroups {
		err := r.Cluster.Fleet.Resize(ctx, g.Name, g.Size)
		if err != nil && !cloud.Rejected(err) {
			return err
		}
		if err != nil && r.mayBeAtZero(ctx, g) {
			r.note("%s; run %s to start its API servers", cloud.Brief(err), kops.Update())
		}
	}
	return nil
}

func (r *Run) mayBeAtZero(ctx context.Context, g journal.Group) bool {
	v, err := r.lookAtAPIServers(ctx, []journal.Group{g})
	return err != nil || len(v.scaled()) == 0
}
