package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// launches judges whether each group, of workers too, has its instances and could make more.
func (s *examination) launches(ctx context.Context) []check.Result {
	if s.GroupsErr != nil {
		var results []check.Result
		for _, id := range []string{check.Image, check.Profile, check.Launchable, check.ScaledDown, check.FailedLaunch, check.Zone} {
			results = append(results, health.NotChecked(id, s.GroupsErr)...)
		}
		return results
	}
	if len(s.AllGroups) == 0 {
		return []check.Result{check.Skip(check.Launchable, "the cluster has no autoscaling groups")}
	}
	needs := s.needs(ctx)
	attempts := wait.Gather(s.AllGroups, func(g masters.Group) attempt { return s.attempt(ctx, g) })
	return slices.Concat(needs, s.scaledDown(), failedLaunches(attempts), s.zones(attempts, len(check.Failures(needs)) > 0))
}

// needs looks for all that a launch needs, and gives the two common losses an id of their own.
func (s *examination) needs(ctx context.Context) []check.Result {
	found := map[string][]check.Result{}
	for _, result := range s.Cluster.Fleet.Launchable(ctx, s.AllGroups, kops.Public, &s.Cluster.Files) {
		result.ID = cmp.Or(result.Cause, check.Launchable)
		found[result.ID] = append(found[result.ID], result)
	}
	// An image or a profile is not looked at when its template cannot be.
	rest := func(id, what string) check.Result {
		if slices.ContainsFunc(found[check.Launchable], func(r check.Result) bool { return s.isGroup(r.Resource) }) {
			return check.Skip(id, "not every group's template could be read")
		}
		return check.Passed(id, "%s", what)
	}
	return slices.Concat(
		check.Or(found[check.Image], rest(check.Image, "every group's AMI is available")),
		check.Or(found[check.Profile], rest(check.Profile, "every instance profile has its role")),
		check.Or(found[check.Launchable], check.Passed(check.Launchable, "%s has its template, subnets, security groups and key pair", text.Each(len(s.AllGroups), "group"))),
	)
}

func (s *examination) isGroup(name string) bool {
	return slices.ContainsFunc(s.AllGroups, func(g masters.Group) bool { return g.Name == name })
}

func (s *examination) scaledDown() []check.Result {
	var found []check.Result
	for _, g := range s.Groups {
		if g.Size.Desired == 0 {
			found = append(found, check.Failed(check.ScaledDown, "master group %s is set to zero", g.Name).On(g.Name).
				WithFix("Unless a restore is under way, %s gives it its size back.", kops.Update()).CuredBy(kops.UpdateCommand))
		}
	}
	return check.Or(found, check.Passed(check.ScaledDown, "no master group is set to zero"))
}

// attempt is how a group's last try for an instance that it lacks has gone.
type attempt struct {
	group masters.Group
	has   int
	// failure is Auto Scaling's message, or "".
	failure string
	err     error
}

func (s *examination) attempt(ctx context.Context, g masters.Group) attempt {
	a := attempt{group: g}
	for _, listed := range g.Instances {
		if !strings.HasPrefix(listed.Lifecycle, "Terminat") {
			a.has++
		}
	}
	if a.has < int(g.Size.Desired) {
		a.failure, a.err = s.Cluster.Fleet.LaunchFailure(ctx, g.Name, time.Time{})
	}
	return a
}

func failedLaunches(attempts []attempt) []check.Result {
	var found []check.Result
	for _, a := range attempts {
		g := a.group
		switch {
		case a.err != nil:
			found = append(found, health.NotChecked(check.FailedLaunch, a.err)[0].On(g.Name))
		case a.failure != "":
			found = append(found, check.Failed(check.FailedLaunch, "group %s has %d of %d instances, and its last launch failed: %s", g.Name, a.has, g.Size.Desired, a.failure).
				On(g.Name).WithFix("Remove what the message names; the group tries again by itself."))
		case a.has < int(g.Size.Desired) && slices.Contains(g.Suspended, "Launch"):
			found = append(found, check.Failed(check.FailedLaunch, "group %s has %d of %d instances, and its Launch process is suspended", g.Name, a.has, g.Size.Desired).
				On(g.Name).WithFix("Resume it with `aws autoscaling resume-processes`. AWS itself suspends a group whose launches fail for a day."))
		}
	}
	return check.Or(found, check.Passed(check.FailedLaunch, "no group fails to launch an instance that it lacks"))
}

// zones names a zone that has lost its masters and takes no new one while the
// others run. AWS's own word on a zone comes late, if at all.
func (s *examination) zones(attempts []attempt, explained bool) []check.Result {
	running := map[string]bool{}
	for _, master := range s.Current(masters.RoleMaster) {
		running[master.Zone] = true
	}
	var found []check.Result
	for _, a := range attempts {
		g := a.group
		if g.Role != masters.RoleMaster || len(g.Zones) != 1 || running[g.Zones[0]] {
			continue
		}
		if err := cmp.Or(a.err, s.InstancesErr); err != nil {
			return health.NotChecked(check.Zone, err)
		}
		result := check.Failed(check.Zone, "zone %s seems to have failed: it has no master and launches there fail, while masters run elsewhere", g.Zones[0]).On(g.Zones[0]).
			WithFix("Look at the AWS Health Dashboard, and wait: the member's volume stays in the zone, and rejoins when a master launches there. Replace no other master meanwhile.")
		if a.failure != "" && !explained && len(running) > 0 && !slices.Contains(found, result) {
			found = append(found, result)
		}
	}
	return check.Or(found, check.Passed(check.Zone, "nothing points to a failed zone"))
}
