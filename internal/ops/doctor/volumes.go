package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// volumes judges which volumes are tagged as which members.
func (s *examination) volumes() []check.Result {
	if s.InventoryErr != nil {
		var results []check.Result
		for _, id := range []string{check.VolumeTags, check.MissingVolumes, check.DuplicateVolumes, check.MixedVolumes, check.RevivedVolumes} {
			results = append(results, health.NotChecked(id, s.InventoryErr)...)
		}
		return results
	}
	return slices.Concat(s.volumeTags(), s.missing(), s.duplicates(), s.mixed(), s.revived())
}

func (s *examination) volumeTags() []check.Result {
	var found []check.Result
	for _, v := range s.Inventory.Volumes {
		switch name := volumetags.VolumeName(v.Etcd, v.Name, s.Cluster.Name); {
		case v.Status != volumes.Live:
		case v.Problem != "":
			found = append(found, check.Failed(check.VolumeTags, "volume %s: %s", v.ID, v.Problem).On(v.ID).
				WithFix("Give it one tag such as k8s.io/etcd/main=a/a,b,c, or remove the tag if the volume is not in use."))
		case !v.Mountable:
			found = append(found, check.Failed(check.VolumeTags, "volume %s of member %s lacks a tag that a master needs to mount it", v.ID, v.Member).On(v.ID).
				WithFix("If it is the member's only volume, %s puts its tags back.", kops.Update()))
		case v.Tags[volumetags.Name] != name && len(s.Inventory.Live(v.Member)) == 1:
			cure := text.Line("aws", "ec2", "create-tags", "--region", s.Cluster.AWS.Region, "--resources", v.ID, "--tags", "Key=Name,Value="+name)
			found = append(found, check.Failed(check.VolumeTags, "volume %s of member %s has the Name %q, so kops will not find it, and will make a blank twin",
				v.ID, v.Member, v.Tags[volumetags.Name]).On(v.ID).
				WithFix("Before any `kops update cluster`, put it back, with no downtime: `%s`.", cure).CuredBy(cure))
		}
	}
	return check.Or(found, check.Passed(check.VolumeTags, "the tags of the live volumes make sense"))
}

func (s *examination) hasVolume(member volumes.Member) bool {
	return len(s.Inventory.Live(member)) > 0
}

// volumesLost reports whether some etcd cluster has too few volumes left for a quorum.
func (s *examination) volumesLost() bool {
	return s.Inventory != nil && (len(s.Roster) == 0 || slices.ContainsFunc(s.Etcds(), func(etcd string) bool {
		return s.Count(etcd, s.hasVolume) < s.Majority(etcd) && !s.Serving[etcd]
	}))
}

func (s *examination) missing() []check.Result {
	fix := "If the volume exists and lost its tags, put them back. Otherwise " + kops.Update() + " makes a blank one, which the others fill; before kops 1.35.2, remove the old member from etcd first."
	if s.volumesLost() {
		fix = "If the volumes exist and lost their tags, put them back. Otherwise restore a set, which makes new ones."
	}
	if len(s.Roster) == 0 {
		return []check.Result{check.Failed(check.MissingVolumes, "the cluster has no live etcd volume").WithFix("%s", fix)}
	}
	var found []check.Result
	for _, member := range s.Roster {
		if !s.hasVolume(member) {
			found = append(found, check.Failed(check.MissingVolumes, "member %s has no live volume", member).On(member.String()).WithFix("%s", fix))
		}
	}
	return check.Or(found, check.Passed(check.MissingVolumes, "%s has a volume", text.Each(len(s.Roster), "member")))
}

func (s *examination) duplicates() []check.Result {
	fix := "Replace no master until one volume is left. From the one that is not in use, remove the tags k8s.io/etcd/* and Name: editing KubernetesCluster does not hide it from etcd-manager."
	if old, restored := s.generations(); len(old) > 0 && len(restored) > 0 {
		fix = "Editing KubernetesCluster or Name does not hide a volume from etcd-manager. A restore retires both."
	}
	var found []check.Result
	for _, member := range s.Roster {
		live := s.Inventory.Live(member)
		if len(live) < 2 {
			continue
		}
		names := lists.Map(live, s.describe)
		found = append(found, check.Failed(check.DuplicateVolumes, "a master may mount any of %d volumes for member %s: %s", len(live), member, strings.Join(names, "; ")).
			On(member.String()).WithFix("%s", fix))
	}
	return check.Or(found, check.Passed(check.DuplicateVolumes, "no member has two volumes"))
}

func (s *examination) describe(v volumes.Volume) string {
	line := fmt.Sprintf("%s, made %s ago", v.ID, text.Age(v.Created))
	if v.SnapshotID != "" {
		line += " from " + v.SnapshotID
	}
	if name := v.Tags[volumetags.Cluster]; name != s.Cluster.Name {
		line += fmt.Sprintf(", with %s=%q", volumetags.Cluster, name)
	}
	return line + ", held by " + cmp.Or(v.Instance, "nobody")
}

// generations sorts the volumes in use into those that a restored twin was meant to replace, and restored ones.
func (s *examination) generations() (old, restored []string) {
	for _, member := range s.Roster {
		v, ok := s.HeldVolume(member)
		name := fmt.Sprintf("%s (%s)", v.ID, member)
		switch {
		case !ok:
		case slices.ContainsFunc(s.Inventory.Live(member), func(twin volumes.Volume) bool { return twin.SnapshotID != "" && twin.Created.After(v.Created) }):
			old = append(old, name)
		case v.SnapshotID != "":
			restored = append(restored, name)
		}
	}
	return old, restored
}

func (s *examination) mixed() []check.Result {
	if s.InstancesErr != nil {
		return health.NotChecked(check.MixedVolumes, s.InstancesErr)
	}
	old, restored := s.generations()
	if len(old) == 0 || len(restored) == 0 {
		return []check.Result{check.Passed(check.MixedVolumes, "the masters hold no mix of old and restored volumes")}
	}
	return []check.Result{check.Failed(check.MixedVolumes, "the masters hold old volumes, %s, beside restored ones, %s; the API may look healthy and serve either's data",
		strings.Join(old, ", "), strings.Join(restored, ", ")).On(s.Cluster.Name).WithFix("Restore a set. That retires every volume that is tagged as a member, and gives each member a new one.")}
}

func (s *examination) revived() []check.Result {
	var found []check.Result
	for _, v := range s.Inventory.Volumes {
		run := s.retiredBy(v)
		if run == "" {
			continue
		}
		result := check.Failed(check.RevivedVolumes, "volume %s was retired by %s and is tagged as member %s again; Terraform or kops may have put its tags back", v.ID, run, v.Member).
			WithFix("Point Terraform at the new volume (`terraform state rm`, then `terraform import`), and remove this one's k8s.io/etcd/* and Name tags before a master is replaced.")
		if len(s.Inventory.Live(v.Member)) == 1 {
			if s.Expected.Volumes[v.Member] == "" { // someone has accepted it
				continue
			}
			result = check.Failed(check.RevivedVolumes, "member %s is back on volume %s, which %s retired, so it has the data from before that run", v.Member, v.ID, run).
				WithFix("Point Terraform at the right volumes, and restore. To keep this data instead, run `lifeboat snapshot` and `lifeboat pin latest --accept-break`.")
		}
		found = append(found, result.On(v.ID))
	}
	if len(found) == 0 && s.StoreErr != nil {
		return health.NotChecked(check.RevivedVolumes, s.StoreErr)
	}
	return check.Or(found, check.Passed(check.RevivedVolumes, "no retired volume is live again"))
}

// retiredBy returns the run that retired a volume which is live nonetheless, or "".
func (s *examination) retiredBy(v volumes.Volume) string {
	current := s.Journals.Current()
	if v.Status != volumes.Live || current != nil && (current.Unfinished() || current.Expected()[v.Member] == v.ID) {
		return ""
	}
	for _, j := range slices.Backward(s.Journals) {
		if j.Completed() && slices.ContainsFunc(j.Replaced, func(r journal.Replaced) bool { return r.Volume == v.ID }) {
			return j.ID
		}
	}
	if _, marked := v.Tags[volumetags.RetiredKey]; marked {
		return cmp.Or(v.Run, "lifeboat")
	}
	return ""
}

// onOldVolumes reports whether most members of main have only a volume that a run had retired.
func (s *examination) onOldVolumes() bool {
	return s.Count(kops.MainEtcd, func(member volumes.Member) bool {
		live := s.Inventory.Live(member)
		return len(live) == 1 && s.retiredBy(live[0]) != ""
	}) >= s.Majority(kops.MainEtcd)
}
