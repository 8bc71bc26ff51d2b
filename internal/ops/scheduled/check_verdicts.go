package scheduled

import (
	"cmp"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
)

func wholeness(set *snapshot.Set) check.Result {
	if set.State != snapshot.Complete {
		return check.Failed(check.Set, "set %s is %s", set.ID, set.State).WithFix("`lifeboat show %s` says what it lacks.", set.ID)
	}
	if i := slices.IndexFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Archived }); i >= 0 {
		return check.Failed(check.Set, "snapshot %s of set %s is archived", set.Snapshots[i].SnapshotID, set.ID).On(set.Snapshots[i].SnapshotID).
			WithFix("Bring it back with `aws ec2 restore-snapshot-tier`, or take another set.")
	}
	if set.Unfit != "" && set.Verdict != snapshot.Unsound { // damage is the business of the contents check
		return check.Warned(check.Set, "set %s %s", set.ID, set.Unfit).WithFix("It restores only when it is named.")
	}
	return check.Passed(check.Set, "set %s is complete, with %s", set.ID, text.Count(len(set.Snapshots), "snapshot"))
}

func age(set *snapshot.Set, limit time.Duration) check.Result {
	return check.Fresh(check.Age, "the set", set.Time, limit, "Find out why the scheduled `lifeboat snapshot` has stopped or fails, and take a set now.")
}

// passedOver judges the sets that are newer than the latest. Only a corrupt one
// fails: one is pending whenever a check overlaps a backup, and if such sets go
// on, the age fails.
func passedOver(selection *snapshot.Selection, selector string) []check.Result {
	if !snapshot.IsLatest(selector) || len(selection.Skipped) == 0 {
		return nil
	}
	results := []check.Result{
		check.Warned(check.Newest, "%s passed over. %s", text.Count(len(selection.Skipped), "newer set"), selection.Skipped[0]).
			WithFix("`lifeboat list` shows them."),
	}
	if i := slices.IndexFunc(selection.Newer, func(s *snapshot.Set) bool { return s.Verdict == snapshot.Unsound }); i >= 0 {
		damaged := selection.Newer[i]
		results = append(results, check.Failed(check.Contents, "the newer set %s %s; the last restorable set is %s", damaged.ID, damaged.Unfit, selection.Set.ID).
			On(damaged.ID).WithFix(corruptFix))
	}
	return results
}

func recordedContents(set *snapshot.Set) []check.Result {
	if set.Verdict == snapshot.Sound {
		return []check.Result{check.Passed(check.Contents, "every member was valid when the set was read")}
	}
	var damaged []check.Result
	for _, s := range set.Snapshots {
		if s.Verdict == snapshot.Unsound {
			damaged = append(damaged, recordedDamage(s))
		}
	}
	return check.Or(damaged, check.Skip(check.Contents, "the etcd inside the set has not been read; --deep reads it"))
}

func recordedDamage(s snapshot.Snapshot) check.Result {
	return check.Failed(check.Contents, "snapshot %s was found corrupt (%s)", s.SnapshotID, s.Damage).On(s.String()).
		WithFix(corruptFix)
}

// readContents does not let a failure to read a snapshot hide damage on record.
func readContents(set *snapshot.Set, proof *snapshot.Proof) []check.Result {
	var hidden []check.Result
	for i, s := range set.Snapshots {
		if s.Verdict == snapshot.Unsound && proof.Members[i].Verdict == snapshot.Unread {
			hidden = append(hidden, recordedDamage(s))
		}
	}
	return append(Contents(proof), hidden...)
}

func continuity(selection *snapshot.Selection, proof *snapshot.Proof) check.Result {
	set := selection.Set
	why, before := cmp.Or(selection.Break, set.Break), cmp.Or(selection.BeforeBreak, set.BeforeBreak)
	read := set.Verdict == snapshot.Sound
	if proof != nil {
		why, before, read = cmp.Or(why, proof.Break), cmp.Or(before, proof.BeforeBreak), read || proof.Verdict == snapshot.Sound
	}
	switch {
	case why != "":
		return check.Failed(check.Break, "the set may hold a disaster: %s", why).
			WithFix("The last set before the break is %s: `lifeboat diff %s %s` shows what changed. If that was intended, run `lifeboat pin %s --accept-break`.",
				before, before, set.ID, set.ID)
	case !read:
		return check.Skip(check.Break, "only a set that was read and is valid shows whether data was deleted or reset")
	}
	return check.Passed(check.Break, "no break among the sets that were read")
}
