package preflight

import (
	"context"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/wait"
)

func (s Subject) launch(ctx context.Context) []check.Result {
	if len(s.Groups) == 0 {
		return []check.Result{check.Skip(check.Launch, "there is no master group to look at")}
	}
	found := s.Cluster.Fleet.Launchable(ctx, s.Groups, s.access(), &s.Cluster.Files)
	if len(check.Failures(found)) == 0 { // a fault of the masters is most likely the API servers' too
		for _, result := range check.Failures(s.Cluster.Fleet.Launchable(ctx, s.APIServerGroups, s.access(), &s.Cluster.Files)) {
			result.Status = check.Warn // the masters can serve alone
			result.Detail = "API servers: " + result.Detail
			found = append(found, result)
		}
	}
	if len(check.Failures(found)) == 0 {
		found = append(found, slices.Concat(wait.Gather(s.Groups, func(g masters.Group) []check.Result { return s.failedLaunch(ctx, g) })...)...)
	}
	return check.Or(found, check.Passed(check.Launch, "everything that a new master launches and boots from is there"))
}

// failedLaunch warns of a group that has no master because its last launch failed, as in a zone that is down.
func (s Subject) failedLaunch(ctx context.Context, g masters.Group) []check.Result {
	if g.Size.Desired == 0 || len(g.Instances) > 0 || len(g.Zones) == 0 || s.inFailedZone(g) {
		return nil
	}
	reason, _ := s.Cluster.Fleet.LaunchFailure(ctx, g.Name, time.Time{}) // without the activities there is nothing to say
	if reason == "" {
		return nil
	}
	return []check.Result{check.Warned(check.Launch, "group %s has no master, and its last launch failed: %s", g.Name, reason).On(g.Name).
		WithFix("Run `lifeboat doctor` first. If zone %s is down and you must restore, pass --leave-out-zone %[1]s.", g.Zones[0])}
}

func (s Subject) inFailedZone(g masters.Group) bool {
	return slices.ContainsFunc(g.Zones, func(zone string) bool { return slices.Contains(s.Journal.Options.LeaveOutZones, zone) })
}

// access keeps an onlooker, which may be the scheduled job, from asking for private keys.
func (s Subject) access() kops.Access {
	if s.OnlyAsks {
		return kops.Public
	}
	return kops.Private
}
