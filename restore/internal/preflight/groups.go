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
)

// asAdministrator is the fix that is one AWS call, which lifeboat itself never makes.
const asAdministrator = "As an administrator (the restore role may not), run `%s`."

func (s Subject) groups(ctx context.Context) []check.Result {
	elsewhere := s.etcdElsewhere()
	if len(s.Groups) == 0 {
		return check.Or(elsewhere, check.Skip(check.Groups, "there is no master group to look at"))
	}
	each := wait.Gather(s.Groups, func(g masters.Group) []check.Result { return append(groupState(g), s.groupPlans(ctx, g)...) })
	found := slices.Concat(each...)
	if s.Journal.StopsMasters() { // these are about all masters at once
		found = slices.Concat(s.zones(), found, s.strays(), s.drains(), s.apiServers())
	}
	return check.Or(append(elsewhere, found...), check.Passed(check.Groups, "%s can go to zero and back", text.Count(len(s.Groups), "master group")))
}

// etcdElsewhere looks for groups that run a member and are not masters, such as those of kops's role Etcd.
// A run would not stop them, and they would go on with the old volumes.
func (s Subject) etcdElsewhere() []check.Result {
	if s.Kops == nil {
		return nil
	}
	var found []check.Result
	for _, g := range s.AllGroups {
		if g.Role != masters.RoleMaster && s.Kops.Spec.RunsEtcdIn(g.InstanceGroup) {
			found = append(found, check.Failed(check.Groups, "instance group %s runs etcd and is not a master group, so lifeboat would not stop it", g.InstanceGroup).On(g.Name).
				WithFix("lifeboat supports etcd only on masters. If the group does hold masters, run %s, which tags it again. "+
					"If not, restore a backup of etcd-manager with `etcd-manager-ctl`.", kops.Update()))
		}
	}
	return found
}

func groupState(g masters.Group) []check.Result {
	var found []check.Result
	if g.Deleting {
		found = append(found, check.Failed(check.Groups, "group %s is being deleted", g.Name).On(g.Name).
			WithFix("Wait until it is gone, then run %s.", kops.Update()))
	}
	for _, process := range g.Blocked() {
		found = append(found, check.Failed(check.Groups, "group %s has process %s suspended", g.Name, process).On(g.Name).
			WithFix(asAdministrator, g.Command("resume-processes", "--scaling-processes", process)))
	}
	for _, listed := range g.Instances {
		if listed.Protected {
			found = append(found, check.Failed(check.Groups, "master %s is protected from scale-in, so it would not stop", listed.Instance).
				On(listed.Instance).WithFix(asAdministrator, g.Unprotect(listed.Instance)))
		}
		if listed.InStandby() {
			found = append(found, check.Failed(check.Groups, "master %s is in standby, so it would not stop", listed.Instance).
				On(listed.Instance).WithFix(asAdministrator, g.Command("exit-standby", "--instance-ids", listed.Instance)))
		}
	}
	if g.ProtectsNew {
		found = append(found, check.Warned(check.Groups, "group %s protects new masters from scale-in, so they would not stop if the run had to go back", g.Name).
			On(g.Name).WithFix(asAdministrator, g.Command("update-auto-scaling-group", "--no-new-instances-protected-from-scale-in")))
	}
	return found
}

// drains warns of a Classic Load Balancer, which kops sets to drain for 300 seconds.
func (s Subject) drains() []check.Result {
	for _, g := range s.Groups {
		if len(g.ClassicBalancers) > 0 {
			name := g.ClassicBalancers[0]
			return []check.Result{check.Warned(check.Groups, "Classic Load Balancer %s drains each master first, which may lengthen the outage by 5 minutes", name).On(name)}
		}
	}
	return nil
}

// apiServers warns of the API-server groups that cannot be stopped with the masters.
func (s Subject) apiServers() []check.Result {
	var found []check.Result
	for _, g := range s.APIServerGroups {
		if obstacle := g.Obstacle(); obstacle != "" && g.Size.Desired > 0 {
			found = append(found, check.Warned(check.Groups, "the API servers of group %s keep running, and may serve data from before the run: %s", g.Name, obstacle).
				On(g.Name).WithFix("Fix that first, or replace them as soon as the masters are back."))
		}
	}
	return found
}

// groupPlans looks for what else may resize a group, or slow it down.
func (s Subject) groupPlans(ctx context.Context, g masters.Group) []check.Result {
	var found []check.Result
	if refreshing, err := s.Cluster.Fleet.Refreshing(ctx, g.Name); err != nil {
		found = append(found, notChecked(check.Groups, "the instance refreshes of "+g.Name, err).On(g.Name))
	} else if refreshing {
		found = append(found, check.Failed(check.Groups, "an instance refresh is running in group %s", g.Name).On(g.Name).
			WithFix(asAdministrator, g.Command("cancel-instance-refresh")))
	}
	if actions, err := s.Cluster.Fleet.ScheduledActions(ctx, g.Name); err != nil {
		found = append(found, notChecked(check.Groups, "the scheduled actions of "+g.Name, err).On(g.Name))
	} else if len(actions) > 0 && !slices.Contains(g.Suspended, "ScheduledActions") {
		found = append(found, check.Failed(check.Groups, "scheduled action %s could resize group %s in the middle of the run", strings.Join(actions, ", "), g.Name).On(g.Name).
			WithFix(asAdministrator+" Resume it afterwards.", g.Command("suspend-processes", "--scaling-processes", "ScheduledActions")))
	}
	hooks, _ := s.Cluster.Fleet.TerminationHooks(ctx, g.Name) // only the length of the outage depends on it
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
	type etcdInZone struct{ etcd, zone string }
	members := map[etcdInZone]int{}
	needed := map[string]int{}
	for _, p := range s.Journal.Placements {
		if zone := p.Shape.Zone; zone != "" {
			key := etcdInZone{p.Etcd, zone}
			members[key]++
			needed[zone] = max(needed[zone], members[key])
		}
	}
	var found []check.Result
	for _, zone := range slices.Sorted(maps.Keys(needed)) {
		if seats[zone] < needed[zone] {
			found = append(found, check.Failed(check.Groups, "zone %s would have %s for %s", zone, text.Count(seats[zone], "master"), text.Count(needed[zone], "member")).On(zone).
				WithFix("Run %s so that each member has a master in its zone.", kops.Update()))
		}
	}
	return found
}

func (s Subject) strays() []check.Result {
	var found []check.Result
	for _, instance := range s.Instances {
		if instance.Role != masters.RoleMaster {
			continue
		}
		inGroup := slices.ContainsFunc(s.Groups, func(g masters.Group) bool { return g.Has(instance.ID) })
		// Just after a scale-up, an instance may be too new for its group to list it.
		launchedByGroup := instance.Group() != ""
		if instance.Leaving() && s.Interrupted() == nil {
			found = append(found, check.Warned(check.Groups, "master %s is %s already, and the outage lasts until it is down", instance.ID, instance.State).On(instance.ID).
				WithFix("If it is stuck, pass --force-detach, or --leave-out-zone %s if its zone has failed.", instance.Zone))
		} else if !inGroup && instance.Running() && (!launchedByGroup || s.Interrupted() == nil) {
			found = append(found, check.Failed(check.Groups, "master %s is in no group, so scaling down would not stop it", instance.ID).On(instance.ID).
				WithFix(asAdministrator, "aws ec2 stop-instances --instance-ids "+instance.ID))
		}
	}
	return found
}
