package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/placement"
	"github.com/lifeboat/lifeboat/internal/steps"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (s Subject) set(context.Context) []check.Result {
	set := s.Source.Set
	var found []check.Result
	for _, snap := range set.Snapshots {
		if slices.Contains(s.Source.LeaveOut, snap.Member) || s.Source.Usable(snap) {
			continue
		}
		state, fix := "in state "+snap.State, "Restore another set"
		if snap.Archived {
			state, fix = "archived", "Bring it back with `aws ec2 restore-snapshot-tier`, which can take 72 hours"
		} else if snap.State == "pending" {
			fix = "Wait for it to complete"
		}
		found = append(found, check.Failed(Set, "snapshot %s of %s is %s", snap.SnapshotID, snap.Member, state).
			On(snap.Member.String()).WithFix("%s, or go on without it: --leave-out %s.", fix, snap.Member))
	}
	if roster := s.Inventory.Roster; len(roster) > 0 && !sameMembers(roster, set.Roster) {
		found = append(found, check.Failed(Set, "the set's members are %s, and the cluster's are %s", names(set.Roster), names(roster)).On("roster").
			WithFix("Restore a set that matches. With --skip-check set:roster, a new member gets a blank volume and a new etcd cluster keeps its volumes."))
	}
	if reason, before := s.crossedBreak(); reason != "" {
		found = append(found, check.Failed(Set, "the latest set, %s, may hold the damage: %s", set.ID, reason).On("break").
			WithFix("Restore the last set before that, `lifeboat restore %s`, or name %s if you do want it.", before, set.ID))
	}
	for _, p := range s.Journal.Placements {
		if !p.Existing && p.Snapshot == "" {
			found = append(found, s.blankMember(Set, p.Member))
		}
	}
	return check.Or(found, check.Passed(Set, "all %d snapshots of %s are completed", len(set.Snapshots), set.ID))
}

// crossedBreak guards `latest` only: whoever names a set has chosen it.
func (s Subject) crossedBreak() (reason, before string) {
	if proof := s.Source.Proof; s.Selection.Break == "" && proof != nil && s.Journal.Selector == snapshot.Latest {
		return proof.Break, proof.BeforeBreak
	}
	return s.Selection.Break, s.Selection.BeforeBreak
}

// healsFrom is the first kops release whose etcd-manager re-adds a blank member.
var healsFrom = kops.Version{1, 35, 2}

func (s Subject) blankMember(id string, member volumes.Member) check.Result {
	result := check.Warned(id, "%s gets a blank volume, and then its data from the other members", member).On(member.String())
	blanks := 0
	for _, p := range s.Journal.Placements {
		if p.Etcd == member.Etcd && !p.Existing && p.Snapshot == "" {
			blanks++
		}
	}
	if version, known := kops.ParseVersion(s.KopsVersion); known && !version.Before(healsFrom) && blanks == 1 {
		return result
	}
	node := strings.Replace("etcd-"+member.Etcd+"-"+member.Name, "etcd-main-", "etcd-", 1)
	return result.WithFix("etcd-manager re-adds one blank member by itself only from kops 1.35.2. Otherwise, once the quorum serves, "+
		"find %s with `etcdctl member list` on a master and run `etcdctl member remove` on its id; etcd-manager then adds it back.", node)
}

func (s Subject) contents(context.Context) []check.Result {
	var found []check.Result
	var unread []snapshot.MemberProof
	sound := 0
	for _, snap := range s.Source.Set.Snapshots {
		if !s.Source.Usable(snap) {
			continue
		}
		reading := s.Source.Reading(snap.Member)
		if reading.Verdict != snapshot.Sound && reading.Verdict != snapshot.Unsound && snap.Verdict == snapshot.Unsound {
			reading.Verdict, reading.Detail = snapshot.Unsound, "an earlier reading found "+snap.Damage
		}
		switch reading.Verdict {
		case snapshot.Sound:
			sound++
		case snapshot.Unsound:
			found = append(found, check.Failed(Contents, "snapshot %s of %s is unsound: %s", snap.SnapshotID, snap.Member, reading.Detail).
				On(snap.Member.String()).WithFix("Restore another set, or go on without this member: --leave-out %s.", snap.Member))
		default:
			unread = append(unread, reading)
		}
		if reading.Warning != "" {
			found = append(found, check.Warned(Contents, "%s: %s", snap.Member, reading.Warning).On(snap.Member.String()))
		}
	}
	if len(unread) > 0 {
		reason := unread[0].Detail
		if s.Source.Proof == nil {
			reason = "reading was not asked for"
		}
		found = append(found, check.Skip(Contents, "%d snapshots were not read: %s", len(unread), reason))
	}
	return check.Or(found, check.Passed(Contents, "read %d snapshots; each holds a sound member", sound))
}

// quorum refuses a run that could not start: too few members with data, a
// volume with no place, or no group to scale.
func (s Subject) quorum() []check.Result {
	j := s.Journal
	var found []check.Result
	if len(j.Groups) == 0 {
		found = append(found, check.Failed(Quorum, "%s has no autoscaling group of masters in %s", s.Cluster.Name, s.Cluster.AWS.Region).
			WithFix("Check --region. If the groups are gone, run `kops update cluster --yes` first; the restore then replaces the blank volumes that it makes."))
	}
	for _, g := range j.Groups {
		if g.Size.Desired == 0 {
			found = append(found, check.Failed(Groups, "group %s is at zero, and no earlier size is on record", g.Name).On(g.Name).
				WithFix("Pass --masters-per-group with the size that it should return to, usually 1."))
		}
	}
	if j.Kind == journal.Restore && j.Set == "" {
		return found
	}
	for _, etcd := range steps.EtcdClusters(j) {
		members := slices.DeleteFunc(slices.Clone(j.Placements), func(p journal.Placement) bool { return p.Etcd != etcd })
		filled := slices.DeleteFunc(slices.Clone(members), func(p journal.Placement) bool { return !p.Existing && p.Snapshot == "" })
		if need := placement.Majority(len(members)); len(filled) < need {
			found = append(found, s.noQuorum(etcd, fmt.Sprintf("%d of its %d members, and a quorum is %d", len(filled), len(members), need)))
		}
	}
	for _, p := range j.Placements {
		if p.Shape.Zone == "" && len(found) == 0 {
			found = append(found, check.Failed(Quorum, "nothing says which zone the volume of %s belongs in", p.Member).On(p.String()).
				WithFix("Pass --state so that the cluster spec can be read, or run `kops update cluster --yes` to make a blank volume first."))
		}
	}
	return found
}

func (s Subject) noQuorum(etcd, count string) check.Result {
	if s.Journal.Kind == journal.Rollback {
		return check.Failed(Quorum, "etcd cluster %s has its old volume for only %s", etcd, count).On(etcd).
			WithFix("There is nothing to go back to. Finish with `lifeboat restore --resume`, or restore another set: `lifeboat list`.")
	}
	return check.Failed(Quorum, "etcd cluster %s has a usable snapshot for only %s", etcd, count).On(etcd).
		WithFix("Restore another set: `lifeboat list`.")
}

func sameMembers(a, b []volumes.Member) bool {
	sorted := func(members []volumes.Member) []volumes.Member {
		return slices.SortedFunc(slices.Values(members), volumes.Member.Compare)
	}
	return slices.Equal(sorted(a), sorted(b))
}

func names(members []volumes.Member) string {
	list := make([]string, len(members))
	for i, member := range members {
		list[i] = member.String()
	}
	return strings.Join(list, ", ")
}
