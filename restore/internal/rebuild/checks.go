package rebuild

import (
	"context"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
)

// room is what a volume needs beside its database: the filesystem, and the 64 MB log files that etcd keeps.
const room = 512 << 20

// Doubts fails for data that can be read and may be wrong. A rebuild would give
// it to every member, and leave no sign of the doubt.
func (i *Import) Doubts() (found []check.Result) {
	for _, etcd := range i.etcds {
		if data := i.contents[etcd.name]; data.doubt != nil {
			found = append(found, check.Failed(check.Contents, "the data of etcd cluster %s in %s may be wrong: %s", etcd.name, data.from, data.doubt).On(etcd.name).
				WithFix("Use an earlier backup. To use this one all the same, pass --skip-check contents:%s.", etcd.name))
		}
	}
	return found
}

// Misfits fails for data that the members could not start from, or that this machine has no room to build.
func (i *Import) Misfits() []check.Result {
	var found []check.Result
	for _, etcd := range i.etcds {
		found = append(found, i.misfit(etcd, i.contents[etcd.name]).On(etcd.name))
	}
	return check.Failures(append(found, i.scratchShortage()))
}

func (i *Import) misfit(etcd etcdCluster, data *content) check.Result {
	if runs, _ := kops.ParseVersion(etcd.version); runs.Before(kops.Version{data.version[0], data.version[1]}) {
		return check.Failed(check.Fit, "%s was written by etcd %d.%d, and etcd cluster %s runs %s, which cannot read it", data.from, data.version[0], data.version[1], etcd.name, etcd.version).
			WithFix("Raise etcdClusters[].version with `kops edit cluster` and run %s, or use an older backup.", kops.Update())
	}
	if data.reached > maxRevision {
		return check.Failed(check.Fit, "%s is at revision %d, which leaves no room for a higher one", data.from, data.reached).WithFix("Use another source.")
	}
	// etcd keeps five to ten minutes of history, and all controllers write at once after a restore.
	if usable := etcd.quota - etcd.quota/10; data.size > usable {
		return check.Failed(check.Fit, "the keys in %s take %s without their history, and etcd cluster %s has a quota of %s, of which a tenth must stay free for new writes",
			data.from, text.Bytes(data.size), etcd.name, text.Bytes(etcd.quota)).
			WithFix("With `kops edit cluster`, set %s to %d in etcdClusters[].manager.env of %s. Then run %s.", kops.QuotaVariable, 2*data.size, etcd.name, kops.Update())
	}
	for _, m := range i.members {
		switch size := volumeSize(m); {
		case m.Member.Etcd != etcd.name:
		case size > mkfs.MaxSize:
			return check.Failed(check.Fit, "the volume of %s has %d GiB, and lifeboat rebuilds volumes of up to %d GiB", m.Member, m.Shape.SizeGiB, mkfs.MaxSize>>30).
				WithFix("Restore a set with --rebuild=false, and then replace every worker.")
		case data.size+room > size:
			return check.Failed(check.Fit, "the database in %s has %s, which is too large for the %d GiB volume of %s", data.from, text.Bytes(data.size), m.Shape.SizeGiB, m.Member).
				WithFix("Grow the members' volumes with `aws ec2 modify-volume`, and set the same volumeSize with `kops edit cluster`.")
		}
	}
	return check.Result{}
}

// scratchShortage finds before the upload what would fail in the middle of it.
// The check of a set copies three databases at once, after those here are deleted.
func (i *Import) scratchShortage() check.Result {
	var largest int64
	for _, data := range i.contents {
		largest = max(largest, data.size)
	}
	var space unix.Statfs_t
	if err := unix.Statfs(i.scratch.Path(), &space); err != nil {
		return check.Failed(check.Fit, "cannot measure the free space in %s: %v", os.TempDir(), err).WithFix(scratch.Advice)
	}
	need, free := max(2*largest+newLogs, builders*newLogs), int64(space.Bavail)*int64(space.Bsize) //nolint:unconvert // The types differ by system.
	if free < need {
		return check.Failed(check.Fit, "there is too little scratch space in %s: %s more is needed, and %s is free", os.TempDir(), text.Bytes(need), text.Bytes(free)).
			WithFix(scratch.Advice)
	}
	return check.Result{}
}

// Strangers fails for data that is not this cluster's.
func (i *Import) Strangers(ctx context.Context) []check.Result {
	if reason := i.foreign(ctx); reason != "" {
		return []check.Result{check.Failed(check.Identity, "%s is not this cluster's data: %s", i.primary.from, reason).On("data").
			WithFix("Check the source, --name and --etcd. To use it all the same, pass --skip-check identity; its service account tokens may not work.")}
	}
	if !i.main().identity.hasSystem {
		return []check.Result{check.Failed(check.Identity, "%s holds no namespace kube-system, so it is empty or another etcd cluster's", i.main().from).On("data").
			WithFix("Choose another source from `lifeboat list`, or check --etcd. To start from it all the same, pass --skip-check identity.")}
	}
	return nil
}

// foreign says what shows that the source belongs elsewhere, or is "". A set's tags name its cluster.
func (i *Import) foreign(ctx context.Context) string {
	found := i.primary.identity
	switch {
	case i.source.Kind == source.Set:
		return ""
	case i.primary.archive != nil && i.primary.archive.Cluster != i.Cluster.Name:
		return "it is an archive of " + i.primary.archive.Cluster
	case i.source.EtcdName() != kops.MainEtcd && found.hasSystem:
		return fmt.Sprintf("it holds the namespace kube-system, which etcd cluster %s does not", i.source.EtcdName())
	case i.source.EtcdName() != kops.MainEtcd:
		return ""
	}
	var known []string
	for _, set := range lists.Filter(i.sets, (*snapshot.Set).OfLiveVolumes) {
		if set.SystemUID != "" {
			known = append(known, set.SystemUID)
		}
	}
	switch ours, compared := i.sharedAuthority(ctx); {
	case ours != "" || slices.Contains(known, found.systemUID):
		return ""
	case compared:
		return "the CA that it publishes is not the one in the kops state store"
	case len(known) > 0 && found.systemUID != "":
		return fmt.Sprintf("its namespace kube-system has UID %s, and the cluster's sets have %s", found.systemUID, known[0])
	}
	return ""
}

// sharedAuthority returns the fingerprint of the cluster's CA if main's data
// publishes it. It also reports whether both sides could be read.
func (i *Import) sharedAuthority(ctx context.Context) (fingerprint string, compared bool) {
	published := i.contents[kops.MainEtcd].identity.authorities
	if len(published) == 0 {
		return "", false
	}
	authority, err := i.Kops.ClusterCA(ctx)
	if err != nil {
		return "", false
	}
	for _, sum := range authority.Fingerprints() {
		if slices.Contains(published, sum) {
			return sum, true
		}
	}
	return "", true
}

// TakesLatestSet reports whether main comes from the latest set because the source is a file of another etcd cluster.
func (i *Import) TakesLatestSet() bool { return i.source.EtcdName() != kops.MainEtcd }

// AcrossBreak fails for the latest backup or archive if it does not follow from the last good set.
// Whoever names a source has chosen it.
func (i *Import) AcrossBreak(copies []catalogue.Copy) []check.Result {
	if !i.source.IsLatest() || i.source.IsMoment() || i.source.Kind == source.Set {
		return nil
	}
	data, reason := i.primary, ""
	good, _ := catalogue.BestSet(lists.Filter(copies, func(c catalogue.Copy) bool { return c.Time.Before(data.time) }))
	if good.Set != nil && good.Set.Content != nil {
		was := catalogue.Content{SystemUID: good.Set.Content.SystemUID, Objects: good.Set.Content.Objects}
		if found := catalogue.BreakBetween(kops.MainEtcd, was, catalogue.Content{SystemUID: data.identity.systemUID, Objects: data.objects}); found.Kind != catalogue.NoBreak {
			reason = fmt.Sprintf("since set %s, %s", good.Set.ID, found)
		}
	}
	instead := "Choose an earlier backup from `lifeboat list --etcd-manager`."
	if data.archive != nil {
		instead = "Choose an earlier archive from `lifeboat list --archive URL`."
		if data.archive.Break {
			reason = archive.BreakMeaning
		}
	}
	if reason == "" {
		return nil
	}
	return []check.Result{check.Failed(check.Set, "%s, the latest, may hold the disaster: %s", data.from, reason).On("break").
		WithFix("%s To use it all the same, pass --skip-check set:break.", instead)}
}
