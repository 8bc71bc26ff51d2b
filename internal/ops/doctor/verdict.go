package doctor

import (
	"fmt"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
)

// Verdict says whether a restore would help. Scripts rely on its values.
type Verdict string

// The verdicts.
const (
	// Healthy means that no check failed.
	Healthy Verdict = "healthy"
	// Restore means that the data is lost or mixed, which a restore cures.
	Restore Verdict = "restore"
	// DoNotRestore means that a restore would not help, or would throw good data away.
	DoNotRestore Verdict = "do-not-restore"
	// DoNotScaleDown means that an instance that stops cannot be replaced.
	DoNotScaleDown Verdict = "do-not-scale-down"
	// Wait means that masters are still booting.
	Wait Verdict = "wait"
	// Resume means that a restore or rollback is unfinished.
	Resume Verdict = "resume"
	// Recover means that the cluster was deleted, and that an archive brings it back.
	Recover Verdict = "recover"
	// Unknown means that the cause cannot be seen from outside.
	Unknown Verdict = "unknown"
)

type findings []check.Result

// failed reports whether a check with one of these ids failed.
func (f findings) failed(ids ...string) bool {
	return slices.ContainsFunc(f, func(r check.Result) bool { return r.Status == check.Fail && slices.Contains(ids, r.ID) })
}

// reason is what the failure of a check means for the verdict.
type reason struct{ id, text string }

// first returns the text of the first reason whose check failed, or "".
func (f findings) first(reasons ...reason) string {
	for _, r := range reasons {
		if f.failed(r.id) {
			return r.text
		}
	}
	return ""
}

// judge weighs the findings. What would turn a restore into an outage comes
// before what a restore would cure, and that before what time would.
func (s *examination) judge(f findings) (Verdict, string) {
	damage, afterwards := s.damage(f), ""
	if damage != "" {
		afterwards = " The data is damaged too: " + damage + ". doctor names the restore when new masters can boot."
		f = slices.DeleteFunc(slices.Clone(f), func(r check.Result) bool { return s.workersOnly(r, f) })
	}
	gone := f.first(
		reason{check.Image, "an AMI is gone"},
		reason{check.Launchable, "something that a launch needs is gone"},
	)
	obstacle := f.first(
		reason{check.Profile, "an instance profile is gone or has no role, and new machines would lack it too"},
		reason{check.Route, "a subnet has no route out, and new machines there would not join either"},
		reason{check.Template, "it would boot the same launch template, whose masters do not come up"},
	)
	switch {
	case f.failed(check.Unfinished):
		return Resume, "A restore or rollback is unfinished, which may explain the other findings. Finish it, undo it or close it before you start another."
	case f.failed(check.MissingGroups) && s.inAnotherRegion():
		return Unknown, "The cluster is in another region."
	case f.failed(check.MissingGroups) && damage != "":
		return Restore, "The master groups and the etcd volumes are gone. A restore would help once kops has made the cluster again."
	case gone != "":
		return DoNotScaleDown, "Do not scale anything down or roll the cluster, and do not restore yet: " + gone + ", so an instance that stops cannot be replaced." + afterwards
	case obstacle != "" && damage != "":
		return DoNotRestore, "Do not restore yet. It would fail: " + obstacle + ". Replace no working master." + afterwards
	case obstacle != "":
		return DoNotRestore, "Do not restore. A restore would not help: " + obstacle + ". Replace no working master until that is fixed." + s.intact()
	case damage != "":
		return Restore, "A restore would help: " + damage + "."
	case f.failed(check.Booting):
		return Wait, "Wait, and do not restore: masters are still booting, which may take 11 minutes. A restore would only start that again."
	}
	return s.judgeRest(f)
}

// workersOnly reports whether r names an obstacle that no master would meet.
func (s *examination) workersOnly(r check.Result, all findings) bool {
	switch r.ID {
	case check.Route:
		return !slices.ContainsFunc(s.Groups, func(g masters.Group) bool { return slices.Contains(g.Subnets, r.Resource) })
	case check.Image, check.Profile, check.Launchable: // the preflight looks at the masters alone
		ran := slices.ContainsFunc(all, func(r check.Result) bool { return r.ID == check.Launch })
		return ran && !all.failed(check.Launch)
	}
	return false
}

// damage says what is wrong with the data, or is "".
func (s *examination) damage(f findings) string {
	switch {
	case f.failed(check.MissingVolumes) && s.volumesLost():
		return "too few volumes are left for a quorum"
	case f.failed(check.RevivedVolumes) && s.onOldVolumes():
		return "the masters are back on volumes that a restore had retired, so what was written on the restored ones is missing"
	case f.failed(check.SystemUID) && !s.Foreign:
		return "the cluster serves other data than the newest set holds, as when etcd has started empty"
	}
	if f.failed(check.CorruptMember) && slices.ContainsFunc(s.Etcds(), func(etcd string) bool { return s.Lost(etcd) && s.mostlyCorrupt(etcd) }) {
		return "most members' volumes are corrupt"
	}
	return f.first(
		reason{check.MixedVolumes, "the masters hold a mix of old and restored volumes"},
		reason{check.BlankVolumes, "too many volumes are blank, so etcd will never start"},
	)
}

// judgeRest decides where the data is not known to be damaged, and masters can boot.
func (s *examination) judgeRest(f findings) (Verdict, string) {
	const noHelp = "Do not restore. A restore would not help: "
	switch {
	case len(check.Failures(f)) == 0 && slices.ContainsFunc(f, func(r check.Result) bool { return r.ID == check.Booting && r.Status == check.Warn && !r.Waived }):
		return Wait, "Wait, and do not restore: AWS shows nothing wrong, but masters are new, and may take 11 minutes to turn Ready."
	case len(check.Failures(f)) == 0 && s.cloudOnly:
		return Healthy, "AWS shows nothing wrong, and nothing that calls for a restore. Kubernetes and etcd were not asked."
	case len(check.Failures(f)) == 0:
		return Healthy, "Nothing calls for a restore. If objects were deleted or overwritten, `lifeboat history` finds them, and prints the command that undoes it."
	case f.failed(check.Context):
		return Unknown, "It cannot be told whether a restore would help: the kubeconfig seems to lead to another cluster."
	case f.failed(check.Record):
		return DoNotRestore, noHelp + "a DNS record does not lead to the masters, and a restore would not change it." + s.intact()
	case slices.ContainsFunc(s.Etcds(), s.TooFewAttached):
		return DoNotRestore, f.minorCause() + noHelp + "the volumes are there, but too few masters run and hold them. The quorum returns when they do."
	case s.QuorumLost():
		return Unknown, "It cannot be seen from outside why etcd does not serve. Read its log first: a restore helps if the data is damaged, and not if the members cannot reach each other."
	case f.failed(check.EtcdHashes):
		return Unknown, "The members hold different data. If a majority agrees, give the others blank volumes, and do not restore. If none does, a restore would help."
	case s.selection.Break != "":
		s.abrupt = true
		return Unknown, fmt.Sprintf("The cluster's data changed abruptly: %s. `lifeboat diff %s latest` shows how. If that was not intended, a restore would help.",
			s.selection.Break, s.selection.BeforeBreak)
	case f.failed(check.Objects):
		return DoNotRestore, "Most of the cluster's objects were deleted. Do not restore: an undelete brings them back with no downtime, and loses no other write."
	case s.Serving[kops.MainEtcd]:
		return DoNotRestore, f.minorCause() + "Do not restore: etcd has a quorum and serves. A restore would stop it, and lose every write since the set."
	case s.Silent() || f.failed(check.Evidence, check.API) || !s.AttachmentsKnown():
		return Unknown, "It cannot be told whether a restore would help: neither the API nor etcd gave a usable answer, and AWS shows no cause. The cluster may be well and only out of reach from here."
	}
	return DoNotRestore, f.minorCause() + "Do not restore: masters hold enough volumes for a quorum, and nothing shows the data to be damaged."
}

func (s *examination) intact() string {
	if s.Inventory == nil {
		return ""
	}
	return " Nothing shows the volumes to be damaged."
}

// minorCause returns a sentence for the first cause that a restore has nothing to do with, or "".
func (f findings) minorCause() string {
	return f.first(
		reason{check.ControlFiles, "etcd-manager's control files put the data at risk. "},
		reason{check.Zone, "One zone seems to have failed. "},
		reason{check.MissingGroups, "The master groups are gone. "},
		reason{check.ScaledDown, "A master group is set to zero. "},
		reason{check.FailedLaunch, "A group cannot launch an instance. "},
		reason{check.CorruptMember, "A member's volume is corrupt. "},
		reason{check.MissingVolumes, "A member has no volume. "},
		reason{check.DuplicateVolumes, "A member has two volumes. "},
		reason{check.VolumeTags, "A volume's tags are wrong. "},
		reason{check.Workloads, "Some Pods cannot run since the last restore. "},
		reason{check.Backups, "The backups are too old. "},
	)
}
