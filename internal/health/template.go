package health

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Template suspects a changed launch template when the masters made from it do
// not come up and nothing else explains that. A change alone is routine.
func (r *Report) Template(ctx context.Context, explained bool) []check.Result {
	if err := cmp.Or(r.GroupsErr, r.InstancesErr); err != nil {
		return NotChecked(check.Template, err)
	}
	stuck := r.Stuck(masters.RoleMaster)
	if r.Unexplained() {
		stuck = r.Current(masters.RoleMaster)
	}
	if len(stuck) == 0 || explained {
		return []check.Result{check.Passed(check.Template, "no master's launch template is in doubt")}
	}
	saved := r.latestManifest(ctx)
	found := wait.Gather(r.Groups, func(g masters.Group) []check.Result {
		i := slices.IndexFunc(stuck, func(master masters.Instance) bool {
			return slices.ContainsFunc(g.Instances, func(listed masters.GroupInstance) bool { return listed.Instance == master.ID })
		})
		if i < 0 {
			return nil
		}
		return r.templateOf(ctx, g, stuck[i], saved)
	})
	return check.Or(slices.Concat(found...), check.Passed(check.Template, "the masters that do not come up were launched as those before them"))
}

// latestManifest returns nil if there is none to read; the template's own versions then serve.
func (r *Report) latestManifest(ctx context.Context) *manifest.Manifest {
	own, err := r.Cluster.OwnStore()
	if err != nil {
		return nil
	}
	latest, err := snapshot.Select(ctx, r.Cluster.Quiet(), snapshot.Latest, time.Time{})
	if err != nil {
		return nil
	}
	saved, _ := manifest.Load(ctx, own, latest.Set.ID)
	return saved
}

func (r *Report) templateOf(ctx context.Context, g masters.Group, master masters.Instance, saved *manifest.Manifest) []check.Result {
	launches, err := r.Cluster.Fleet.Launches(ctx, g)
	if err != nil {
		return []check.Result{NotChecked(check.Template, err)[0].On(g.Name)}
	}
	now := launches[0]
	old, since := r.earlier(ctx, now, master, saved)
	if since == "" {
		return []check.Result{check.Skip(check.Template, "no set or earlier version says what group %s launched before", g.Name).On(g.Name)}
	}
	changes := now.ChangesSince(old)
	if len(changes) == 0 {
		return nil
	}
	if ran := master.Tags["aws:ec2launchtemplate:version"]; ran != "" && ran == old.Version || saved != nil && master.Launched.Before(saved.Time) && r.Unexplained() {
		return nil // this master is older than the change
	}
	result := check.Failed(check.Template, "master %s has not come up, and what group %s launches has changed since %s: %s; a restore would boot the same template",
		master.ID, g.Name, since, strings.Join(changes, ", ")).On(g.Name).
		WithFix("Undo the change to the cluster spec, instance group or kops version, run %s, and terminate only the masters that have not come up.", kops.Update())
	if r.Unexplained() { // its volumes are mounted, so it booted: the template is one suspect of several
		result.Status = check.Warn
	}
	return []check.Result{result}
}

// earlier returns what a group launched when the last set was taken, or else
// the version before today's, and words for when that was.
func (r *Report) earlier(ctx context.Context, now masters.Launch, master masters.Instance, saved *manifest.Manifest) (masters.Launch, string) {
	var then masters.Launch
	var since string
	if saved != nil {
		if i := slices.IndexFunc(saved.Launches, func(l masters.Launch) bool { return l.Group == now.Group }); i >= 0 {
			then, since = saved.Launches[i], "set "+saved.Set
			// The cron goes on after a bad rollout, so the set may already hold the change.
			if len(now.ChangesSince(then)) > 0 || saved.Time.Before(master.Launched) {
				return then, since
			}
		}
	}
	if version, _ := strconv.Atoi(now.Version); version > 1 {
		if old, err := r.Cluster.Fleet.LaunchVersion(ctx, now, strconv.Itoa(version-1)); err == nil {
			return old, "its version " + old.Version
		}
	}
	return then, since
}
