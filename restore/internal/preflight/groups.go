package preflight

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// neededProcesses are those without which masters do not stop, start or get traffic.
var neededProcesses = []string{"Launch", "Terminate", "AddToLoadBalancer"}

func (s Subject) groups(ctx context.Context) []check.Result {
	if len(s.Groups) == 0 {
		return []check.Result{check.Skip(check.Groups, "there is no master group to look at")}
	}
	each := wait.Gather(s.Groups, func(g masters.Group) []check.Result { return append(groupState(g), s.groupPlans(ctx, g)...) })
	found := slices.Concat(s.zones(), slices.Concat(each...), s.strays())
	return check.Or(found, check.Passed(check.Groups, "%s can go to zero and back", text.Count(len(s.Groups), "master group")))
}

func groupState(g masters.Group) []check.Result {
	var found []check.Result
	command := func(verb string, more ...string) string {
		return text.Line(append([]string{"aws", "autoscaling", verb, "--auto-scaling-group-name", g.Name}, more...)...)
	}
	if g.Deleting {
		found = append(found, check.Failed(check.Groups, "group %s is being deleted", g.Name).On(g.Name).WithFix("Wait until it is gone, then run `kops update cluster --yes`."))
	}
	for _, process := range g.Suspended {
		if slices.Contains(neededProcesses, process) {
			found = append(found, check.Failed(check.Groups, "group %s has process %s suspended", g.Name, process).On(g.Name).
				WithFix("Run `%s`.", command("resume-processes", "--scaling-processes", process)))
		}
	}
	for _, seat := range g.Seats {
		if seat.Protected {
			found = append(found, check.Failed(check.Groups, "master %s is protected from scale-in, so it would not stop", seat.Instance).On(seat.Instance).
				WithFix("Run `%s`.", command("set-instance-protection", "--instance-ids", seat.Instance, "--no-protected-from-scale-in")))
		}
		if strings.Contains(seat.Lifecycle, "Standby") {
			found = append(found, check.Failed(check.Groups, "master %s is in standby, so it would not stop", seat.Instance).On(seat.Instance).
				WithFix("Run `%s`.", command("exit-standby", "--instance-ids", seat.Instance)))
		}
	}
	return found
}

// groupPlans looks for what else may resize a group, or slow it down.
func (s Subject) groupPlans(ctx context.Context, g masters.Group) []check.Result {
	var found []check.Result
	if refreshing, err := s.fleet.Refreshing(ctx, g.Name); err != nil {
		found = append(found, unseen(check.Groups, "the instance refreshes of "+g.Name, err).On(g.Name))
	} else if refreshing {
		found = append(found, check.Failed(check.Groups, "an instance refresh is running in group %s", g.Name).On(g.Name).
			WithFix("Run `%s`.", text.Line("aws", "autoscaling", "cancel-instance-refresh", "--auto-scaling-group-name", g.Name)))
	}
	if actions, err := s.fleet.ScheduledActions(ctx, g.Name); err != nil {
		found = append(found, unseen(check.Groups, "the scheduled actions of "+g.Name, err).On(g.Name))
	} else if len(actions) > 0 && !slices.Contains(g.Suspended, "ScheduledActions") {
		found = append(found, check.Failed(check.Groups, "scheduled action %s could resize group %s in the middle of the run", strings.Join(actions, ", "), g.Name).On(g.Name).
			WithFix("Run `%s`, and resume it afterwards.", text.Line("aws", "autoscaling", "suspend-processes", "--auto-scaling-group-name", g.Name, "--scaling-processes", "ScheduledActions")))
	}
	hooks, _ := s.fleet.TerminationHooks(ctx, g.Name) // only the length of the outage depends on it
	for _, hook := range hooks {
		if hook.Name != g.KopsHook() {
			found = append(found, check.Warned(check.Groups, "hook %s of group %s may lengthen the outage by %s; lifeboat completes only kops's own", hook.Name, g.Name, hook.Timeout).On(g.Name))
		}
	}
	return found
}

// zones looks for members that no master could mount. Each master takes one
// volume of each etcd cluster, from its own zone.
func (s Subject) zones() []check.Result {
	seats := map[string]int{}
	for _, g := range s.Journal.Groups {
		for _, zone := range g.Zones {
			seats[zone] += max(int(g.Size.Desired), 1) // an unknown size has its own finding
		}
	}
	members, needed := map[volumes.Member]int{}, map[string]int{}
	for _, p := range s.Journal.Placements {
		if zone := p.Shape.Zone; zone != "" {
			key := volumes.Member{Etcd: p.Etcd, Name: zone}
			members[key]++
			needed[zone] = max(needed[zone], members[key])
		}
	}
	var found []check.Result
	for _, zone := range slices.Sorted(maps.Keys(needed)) {
		if seats[zone] < needed[zone] {
			found = append(found, check.Failed(check.Groups, "zone %s would have %s for %s", zone, text.Count(seats[zone], "master"), text.Count(needed[zone], "member")).On(zone).
				WithFix("Run `kops update cluster --yes` so that each member has a master in its zone."))
		}
	}
	return found
}

func (s Subject) strays() []check.Result {
	var found []check.Result
	for _, instance := range s.Instances {
		seated := slices.ContainsFunc(s.Groups, func(g masters.Group) bool {
			return slices.ContainsFunc(g.Seats, func(seat masters.Seat) bool { return seat.Instance == instance.ID })
		})
		// Just after a scale-up, an instance may be too new for its group to list it.
		_, launchedByGroup := instance.Tags["aws:autoscaling:groupName"]
		if instance.Leaving() && s.Interrupted() == nil {
			found = append(found, check.Warned(check.Groups, "master %s is %s already, and the outage lasts until it is down", instance.ID, instance.State).On(instance.ID).
				WithFix("If it is stuck, pass --force-detach, or --leave-out-zone %s if its zone has failed.", instance.Zone))
		} else if !seated && instance.Running() && (!launchedByGroup || s.Interrupted() == nil) {
			found = append(found, check.Failed(check.Groups, "master %s is in no group, so scaling down would not stop it", instance.ID).On(instance.ID).
				WithFix("Run `aws ec2 stop-instances --instance-ids %s`.", instance.ID))
		}
	}
	return found
}

func (s Subject) launch(ctx context.Context) []check.Result {
	if len(s.Groups) == 0 {
		return []check.Result{check.Skip(check.Launch, "there is no master group to look at")}
	}
	return check.Or(s.fleet.Launchable(ctx, s.Groups, s.access()), check.Passed(check.Launch, "everything that a new master launches from is there"))
}

// access keeps an onlooker, which may be the scheduled job, from asking for private keys.
func (s Subject) access() kops.Access {
	if s.Onlooker {
		return kops.Public
	}
	return kops.Private
}
