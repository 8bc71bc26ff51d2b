package preflight

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/runs"
)

// quorum refuses a run that could not start: too few members with data, a
// volume with no place, or no group to scale.
func (s Subject) quorum() []check.Result {
	j := s.Journal
	var found []check.Result
	if len(j.Groups) == 0 {
		found = append(found, check.Failed(check.Quorum, "%s has no autoscaling group of masters in %s", s.Cluster.Name, s.Cluster.AWS.Region).
			WithFix("Check --region. If the groups are gone, first run %s; the restore then replaces the blank volumes that it makes.", kops.Update()))
	}
	for _, zone := range j.Options.LeaveOutZones {
		if !slices.ContainsFunc(j.Groups, func(g journal.Group) bool { return slices.Contains(g.Zones, zone) }) {
			found = append(found, check.Failed(check.Quorum, "no master is in zone %q, so it cannot be left out", zone).On(zone).WithFix("`lifeboat volumes` shows each member's zone."))
		}
	}
	found = append(found, s.unknownSizes()...)
	if j.Kind == journal.Restore && j.Set == "" {
		return found
	}
	found = append(found, s.majorities()...)
	for _, p := range j.Placements {
		if p.Shape.Zone == "" && len(check.Failures(found)) == 0 {
			found = append(found, check.Failed(check.Quorum, "nothing says which zone the volume of %s belongs in", p.Member).On(p.String()).
				WithFix("Pass --state so that the cluster spec can be read, or first run %s to make a blank volume.", kops.Update()))
		}
	}
	return found
}

// unknownSizes fails each group that would be left at zero.
func (s Subject) unknownSizes() (found []check.Result) {
	for _, g := range s.Journal.Groups {
		if g.Size.Desired == 0 {
			found = append(found, check.Failed(check.Groups, "group %s is at zero, and no earlier size is on record", g.Name).On(g.Name).
				WithFix("Pass --masters-per-group with the size that it should return to, usually 1."))
		}
	}
	return found
}

func (s Subject) majorities() []check.Result {
	members, filled := map[string]int{}, map[string]int{}
	for _, p := range s.Journal.Placements {
		members[p.Etcd]++
		if p.Existing || p.Snapshot != "" {
			filled[p.Etcd]++
		}
	}
	var found []check.Result
	for _, member := range s.Journal.Absent {
		members[member.Etcd]++
		found = append(found, check.Warned(check.Quorum, "%s gets no volume, since its zone is left out; verification will fail for it, so pass a short --wait", member).On(member.String()).
			WithFix("When the zone is back, run %s, which gives it a blank volume. With Terraform, first run the script from "+
				"`lifeboat generate terraform-import`. `lifeboat verify` shows whether the member has joined.", kops.Update()))
	}
	for _, etcd := range slices.Sorted(maps.Keys(members)) {
		if need := kops.Majority(members[etcd]); filled[etcd] < need {
			found = append(found, s.noQuorum(etcd, fmt.Sprintf("%d of its %d members, and a quorum is %d", filled[etcd], members[etcd], need)))
		}
	}
	return found
}

func (s Subject) noQuorum(etcd, count string) check.Result {
	if s.Journal.Kind == journal.Rollback {
		instead := "Restore a set instead: `lifeboat list`."
		if s.Journals.Unfinished() != nil {
			state := s.ForRuns()
			last := runs.Decide(state, runs.Request{Command: runs.Look})
			instead = last.Reason + ". " + last.Ways.String()
		}
		return check.Failed(check.Quorum, "etcd cluster %s has its old volume for only %s", etcd, count).On(etcd).
			WithFix("There is nothing to go back to. %s", instead)
	}
	return check.Failed(check.Quorum, "etcd cluster %s has a usable snapshot for only %s", etcd, count).On(etcd).
		WithFix("One valid member is enough for `lifeboat restore %s --rebuild`. Or restore another set: `lifeboat list`.", s.Journal.Set)
}
