package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// recommendGoingBack gives the verdict and the steps, unless something else has to be put right first.
func (s *examination) recommendGoingBack(ctx context.Context, r *Report) {
	u := s.upgrade
	if u == nil || r.Verdict != DoNotRestore || s.markerMissing() || findings(r.Causes).failed(check.Profile, check.Route) {
		return
	}
	r.Steps = s.undoSteps()
	if u.raisedEtcd == "" {
		r.Summary = "Do not restore, and replace no master that works. Go back to the spec that worked, which loses no write."
		r.Steps = append(r.Steps, s.replaceSteps()...)
	} else {
		s.restoreOldEtcd(ctx, r)
	}
	r.Reason = r.Summary
	upgrade := u.finding()
	r.upgrade = &upgrade
	for i, c := range r.Causes {
		if c.ID == check.Template && c.Status == check.Fail {
			r.Causes[i].Fix = r.Steps.String()
		}
	}
	r.Summary += " The cause: " + upgrade.Detail + "."
}

// restoreOldEtcd ends the steps with the newest set that the earlier etcd can start from.
func (s *examination) restoreOldEtcd(ctx context.Context, r *Report) {
	u := s.upgrade
	r.Summary = fmt.Sprintf("The data has moved to etcd %s, which etcd %s cannot read. So going back to the spec that worked ends with a restore.",
		u.raisedEtcd, etcdOf(u.set))
	sets, _ := snapshot.List(ctx, s.Cluster) // They have been listed before.
	best, found := catalogue.BestSet(lists.Filter(s.copies, func(c catalogue.Copy) bool {
		return c.Set != nil && slices.ContainsFunc(sets, func(set *snapshot.Set) bool {
			return set.ID == c.Set.ID && !laterMinor(etcdOf(set), etcdOf(u.set))
		})
	}))
	const goOn = "Find out from the console output why the masters fail, and fix the new spec."
	if !found {
		r.Steps = Steps{{Text: "No set with the earlier etcd can be restored, so do not go back. " + goOn}}
		return
	}
	r.Steps = append(r.Steps, run("Read the plan: %s", s.lineFor(best)))
	switch {
	case u.undone():
		r.Verdict = Restore
	case s.Serving[kops.MainEtcd]:
		r.others = []string{"Going back loses " + best.Loses() + ". " + r.Steps.String()}
		r.Steps = Steps{{Text: "etcd serves, so replace no master that works. " + goOn + " That loses no write."}}
		return
	}
	r.Choice = &Choice{Data: best.Title(), Loses: best.Loses()}
}

// undoSteps puts back the spec and the kops version, as far as that is still to be done.
func (s *examination) undoSteps() (steps Steps) {
	u := s.upgrade
	if u.undone() {
		return nil
	}
	switch {
	case u.set == nil:
		steps = Steps{{Text: "No set has the spec that worked. Undo the change to the spec, the instance groups or the kops version by hand."}}
	case u.changes == nil || u.changes.NeedsReplace():
		const file = "old-spec.yaml"
		replace := "kops replace -f " + file
		if u.changes != nil && u.changes.LostGroups() {
			replace += " --force"
		}
		steps = Steps{
			run("Save the old spec: %s", "lifeboat show "+u.set.ID+" --spec --file "+file),
			run("Put it back: %s", replace),
		}
	}
	if u.changes != nil && !u.changes.GroupsCompared {
		steps = append(steps, Step{Text: "Set " + u.set.ID + " did not record the instance groups. Undo any change to those of the masters with `kops edit instancegroup NAME`."})
	}
	return append(steps, s.updateStep())
}

// updateStep applies the spec with the kops of the set.
func (s *examination) updateStep() Step {
	var then string
	if set := s.upgrade.set; set != nil {
		then = set.KopsVersion
	}
	if then == "" || then == cmp.Or(s.KopsVersion, then) {
		return Step{"Run " + kops.Update() + ".", kops.UpdateCommand}
	}
	const command = "kops update cluster --allow-kops-downgrade --yes"
	return Step{"Install kops " + then + ", and run `" + command + "`. With Terraform, use --target terraform in place of --yes, and apply.", command}
}

// replaceSteps replaces the masters that are down, and none that etcd may need.
func (s *examination) replaceSteps() (steps Steps) {
	var spared []string
	for _, master := range s.upgrade.down {
		if s.mayHoldQuorum(master.ID) {
			spared = append(spared, master.ID)
		} else {
			steps = append(steps, run("Replace a master: %s", "kops delete instance "+master.ID+" --cloudonly --yes"))
		}
	}
	switch {
	case len(spared) == 0:
		return append(steps, awaitMasters)
	case len(steps) > 0:
		return append(steps, Step{Text: "Leave " + health.Some(spared) + ", which etcd may need for its quorum. Run doctor again when the others are up."})
	}
	return Steps{{Text: "etcd may need " + health.Some(spared) + " for its quorum. Replace one at a time, and only while a majority of the other members is healthy."}}
}

// mayHoldQuorum reports whether a master holds a member of an etcd cluster in which the masters that are up have no majority.
func (s *examination) mayHoldQuorum(id string) bool {
	if !s.AttachmentsKnown() {
		return true
	}
	holder := func(member volumes.Member) (masters.Instance, bool) {
		v, _ := s.VolumeOf(member, "")
		return s.RunningHolder(v)
	}
	holds := func(member volumes.Member) bool {
		master, held := holder(member)
		return held && master.ID == id
	}
	isUp := func(member volumes.Member) bool {
		master, held := holder(member)
		seen := slices.ContainsFunc(s.Healthy, func(m volumes.Member) bool { return m.Etcd == member.Etcd })
		return held && s.Lag(master) == "" && (!seen || slices.Contains(s.Healthy, member))
	}
	return slices.ContainsFunc(s.Etcds(), func(etcd string) bool { return s.Count(etcd, holds) > 0 && s.Count(etcd, isUp) < s.Majority(etcd) })
}
