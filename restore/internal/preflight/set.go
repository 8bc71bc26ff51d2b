package preflight

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/snapshot"
)

func (s Subject) set(ctx context.Context) []check.Result {
	if s.Rebuild != nil {
		found := append(s.rebuiltSet(ctx), s.blankMembers()...)
		return check.Or(found, check.Passed(check.Set, "the new snapshots will be imported before any downtime"))
	}
	set := s.Source.Set
	var found []check.Result
	for _, snap := range set.Snapshots {
		if !slices.Contains(s.Source.LeaveOut, snap.Member) && !s.Source.Usable(snap) {
			found = append(found, unusable(snap))
		}
	}
	if roster := s.Inventory.Roster; len(roster) > 0 && !slices.Equal(roster, kops.Roster(set.Roster)) {
		found = append(found, check.Failed(check.Set, "the set's members are %s, and the cluster's are %s", kops.List(set.Roster), kops.List(roster)).On("roster").
			WithFix("Restore a set that matches, or add --rebuild, which builds volumes for the cluster's members. With --skip-check set:roster, a new member gets a blank volume and a new etcd cluster keeps its volumes."))
	}
	found = slices.Concat(found, crossedBreak(s.Selection, s.Source, s.Journal.Selector.IsLatest()), s.blankMembers())
	if set.Import != nil && set.State != snapshot.Complete {
		found = append(found, check.Failed(check.Set, "the import of set %s did not finish", set.ID).On("import").
			WithFix("Restore its source, which imports it again: `lifeboat restore %s`.", set.Import.Source))
	}
	return check.Or(found, check.Passed(check.Set, "all %d snapshots of %s are completed", len(set.Snapshots), set.ID))
}

func unusable(snap snapshot.Snapshot) check.Result {
	state, fix := "in state "+snap.State, "Restore another set"
	if snap.Archived {
		state, fix = "archived", "Bring it back with `aws ec2 restore-snapshot-tier`, which can take 72 hours"
	} else if snap.State == string(types.SnapshotStatePending) {
		fix = "Wait for it to complete"
	}
	return check.Failed(check.Set, "snapshot %s of %s is %s", snap.SnapshotID, snap.Member, state).
		On(snap.String()).WithFix("%s, or go on without it: --leave-out %s.", fix, snap.Member)
}

func (s Subject) blankMembers() (found []check.Result) {
	for _, p := range s.Journal.Placements {
		if !p.Existing && p.Snapshot == "" {
			found = append(found, s.blankMember(check.Set, p.Member))
		}
	}
	return found
}

// crossedBreak guards `latest` only: whoever names a set has chosen it.
func crossedBreak(selection *snapshot.Selection, taken *placement.Source, isLatest bool) []check.Result {
	reason, before := selection.Break, selection.BeforeBreak
	if proof := taken.Proof; reason == "" && proof != nil && isLatest {
		if unread, found := lists.Find(proof.Members, failedRead); found && taken.Set.Verdict == snapshot.Unread {
			return []check.Result{check.Failed(check.Set, "nobody has read the latest set, %s, so it may hold the damage; now it cannot be read: %s", taken.Set.ID, unread.Detail).
				On("break").WithFix("Fix that, or name the set if you know that it is good: `lifeboat restore %s`.", taken.Set.ID)}
		}
		reason, before = proof.Break, proof.BeforeBreak
	}
	if reason == "" {
		return nil
	}
	return []check.Result{check.Failed(check.Set, "the latest set, %s, may hold the damage: %s", taken.Set.ID, reason).On("break").
		WithFix("Restore the last set before that, `lifeboat restore %s`, or name %s if you do want it.", before, taken.Set.ID)}
}

// failedRead reports whether a snapshot of main was not read, for a reason that may pass.
func failedRead(m snapshot.MemberProof) bool {
	return m.Etcd == kops.MainEtcd && m.Verdict == snapshot.Unread && !m.Unsupported && !m.Denied
}

func (s Subject) contents(context.Context) []check.Result {
	if s.Rebuild != nil {
		return check.Or(s.Rebuild.Doubts(), check.Passed(check.Contents, "the source was read; its snapshots are read back before any downtime"))
	}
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
			found = append(found, check.Failed(check.Contents, "snapshot %s of %s is corrupt: %s", snap.SnapshotID, snap.Member, reading.Detail).
				On(snap.String()).WithFix("Add --rebuild, which needs only one valid member; or restore another set; or go on without this member: --leave-out %s.", snap.Member))
		default:
			unread = append(unread, reading)
		}
		if reading.Warning != "" {
			found = append(found, check.Warned(check.Contents, "%s: %s", snap.Member, reading.Warning).On(snap.String()))
		}
	}
	if len(unread) > 0 && s.Source.Proof == nil {
		found = append(found, check.Skip(check.Contents, "this run does not read the snapshots"))
	} else if len(unread) > 0 {
		found = append(found, check.Skip(check.Contents, "%s could not be read: %s", text.Count(len(unread), "snapshot"), unread[0].Detail))
	}
	return check.Or(found, check.Passed(check.Contents, "read %s; each holds valid etcd data", text.Count(sound, "snapshot")))
}
