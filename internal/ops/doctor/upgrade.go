package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/specs"
	"github.com/lifeboat/lifeboat/snapshot"
)

// failedUpgrade is a change after which new masters have not come up.
type failedUpgrade struct {
	// down holds the masters that were launched from it.
	down []health.Suspect
	// set is the last whose spec the masters ran on, and changes is how today's differs. Either may be nil.
	set     *snapshot.Set
	changes *specs.Difference
	// raisedEtcd is the version that the data has moved to, if the masters of set could not start it.
	raisedEtcd string
}

// findUpgrade looks into the masters that the check of the templates blames, unless it was waived.
// Damaged data has a verdict of its own.
func (s *examination) findUpgrade(ctx context.Context, causes []check.Result) {
	blamed := func(c check.Result) bool { return c.ID == check.Template && c.NeedsAttention() && !c.Waived }
	if !slices.ContainsFunc(causes, blamed) || s.damage(causes) != "" {
		return
	}
	rollout := s.Rollout(ctx)
	u := &failedUpgrade{set: rollout.Set}
	u.down = lists.Filter(rollout.Suspects, func(master health.Suspect) bool { return master.Changed() && s.Lag(master.Instance) != "" })
	if len(u.down) == 0 {
		return
	}
	if u.set != nil {
		if today, err := specs.Current(ctx, s.Cluster); err == nil {
			u.changes, _ = specs.Compare(specs.OfManifest(u.set, rollout.Manifest), today) // Without it, every step is given.
		}
		if version := s.etcdOfData(ctx); laterMinor(version, etcdOf(u.set)) {
			u.raisedEtcd = version
		}
	}
	s.upgrade = u
	for i, c := range causes {
		if blamed(c) { // Once the change is undone it no longer stops a restore, but it is still the cause.
			causes[i].Status = check.Fail
		}
	}
}

// etcdOfData returns the version that last ran on the volumes, as far as a backup or a set that was read shows it.
func (s *examination) etcdOfData(ctx context.Context) (version string) {
	if s.Kops != nil {
		version = s.Kops.LastBackupVersion(ctx, kops.MainEtcd)
	}
	if latest := s.selection.Set; latest != nil && latest.Verdict == snapshot.Sound && (version == "" || laterMinor(etcdOf(latest), version)) {
		return etcdOf(latest)
	}
	return version
}

func etcdOf(set *snapshot.Set) string {
	return lists.First(set.Snapshots, func(one snapshot.Snapshot) bool { return one.Etcd == kops.MainEtcd }).EtcdVersion
}

// laterMinor reports whether both versions are known, and a is of a later minor release than b.
func laterMinor(a, b string) bool {
	first, knownFirst := kops.ParseVersion(a)
	second, knownSecond := kops.ParseVersion(b)
	return knownFirst && knownSecond && second.Before(kops.Version{first[0], first[1]})
}

// undone reports whether the masters' groups launch what worked, and kops has nothing left to apply.
func (u *failedUpgrade) undone() bool {
	pending := u.changes != nil && (u.changes.Kops != nil || u.changes.InClusterSpec())
	return !pending && !slices.ContainsFunc(u.down, func(master health.Suspect) bool { return !master.Undone() })
}

// finding names the masters and the changes, once for all groups.
func (u *failedUpgrade) finding() check.Result {
	who := "master " + u.down[0].ID + " has"
	if len(u.down) > 1 {
		who = fmt.Sprintf("%d masters have", len(u.down))
	}
	first := u.down[0]
	if u.undone() {
		return check.Failed(check.Template, "%s not come up since a change that has been undone", who)
	}
	var phrases []string
	if u.changes != nil {
		phrases = u.changes.Phrases()
	}
	if len(phrases) == 0 {
		phrases = first.Origin.ChangesSince(first.Before)
	}
	return check.Failed(check.Template, "%s not come up, and since %s: %s", who, first.Since, health.Some(phrases))
}
