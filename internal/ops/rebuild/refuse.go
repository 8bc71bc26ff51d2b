package rebuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/mkfs"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
)

// room is what a volume needs beside its database: the filesystem, and the 64 MB log files that etcd keeps.
const room = 512 << 20

// refusal returns the first reason not to import what was read, or nil.
func (i *Import) refusal(ctx context.Context) error {
	for _, etcd := range i.etcds {
		if err := i.misfit(etcd, i.contents[etcd.name]); err != nil {
			return err
		}
		if err := i.doubtful(etcd.name, i.contents[etcd.name]); err != nil {
			return err
		}
	}
	if reason := i.foreign(ctx); reason != "" && !i.waived(check.Identity, "data") {
		return failure.Refused("%s is not this cluster's data: %s", i.primary.from, reason).
			Next("Check the source, --name and --etcd. To use it all the same, pass --skip-check identity; its service account tokens may not work.")
	}
	if reason, instead := i.disaster(ctx); reason != "" && !i.waived(check.Set, "break") {
		return failure.Refused("%s, the latest, may hold the disaster: %s", i.contents[kops.MainEtcd].from, reason).
			Next("%s To use it all the same, pass --skip-check set:break.", instead)
	}
	if main := i.contents[kops.MainEtcd]; !main.identity.hasSystem && !i.waived(check.Identity, "data") {
		return failure.Refused("%s holds no namespace kube-system, so it is empty or another etcd cluster's", main.from).
			Next("Choose another source from `lifeboat list`, or check --etcd. To start from it all the same, pass --skip-check identity.")
	}
	return i.scratchShortage()
}

func (i *Import) waived(id, resource string) bool {
	return i.waivers.Cover(check.Result{ID: id, Resource: resource})
}

// doubtful refuses data that can be read and may be wrong. A rebuild would give
// it to every member, and leave no sign of the doubt.
func (i *Import) doubtful(etcd string, data *content) error {
	if data.doubt == nil || i.waived(check.Contents, etcd) {
		return nil
	}
	return failure.Refused("the data of etcd cluster %s in %s may be wrong: %s", etcd, data.from, data.doubt).
		Next("Use an earlier backup. To use this one all the same, pass --skip-check contents:%s.", etcd)
}

// misfit refuses data that the members of an etcd cluster could not start from.
func (i *Import) misfit(etcd etcdCluster, data *content) error {
	if runs, _ := kops.ParseVersion(etcd.version); runs.Before(kops.Version{data.version[0], data.version[1]}) {
		return failure.Refused("%s was written by etcd %d.%d, and etcd cluster %s runs %s, which cannot read it", data.from, data.version[0], data.version[1], etcd.name, etcd.version).
			Next("Raise etcdClusters[].version with `kops edit cluster` and run %s, or use an older backup.", kops.Update())
	}
	if data.reached > maxRevision {
		return failure.Refused("%s is at revision %d, which leaves no room for a higher one", data.from, data.reached).Next("Use another source.")
	}
	// etcd keeps five to ten minutes of history, and all controllers write at once after a restore.
	if usable := etcd.quota - etcd.quota/10; data.size > usable {
		return failure.Refused("the keys in %s take %s without their history, and etcd cluster %s has a quota of %s, of which a tenth must stay free for new writes",
			data.from, text.Bytes(data.size), etcd.name, text.Bytes(etcd.quota)).
			Next("With `kops edit cluster`, set %s to %d in etcdClusters[].manager.env of %s. Then run %s.", kops.QuotaVariable, 2*data.size, etcd.name, kops.Update())
	}
	for _, member := range etcd.members {
		shape, _ := i.model(member, etcd)
		switch size := int64(shape.SizeGiB) << 30; {
		case size > mkfs.MaxSize:
			return failure.Refused("the volume of %s has %d GiB, and lifeboat rebuilds volumes of up to %d GiB", member, shape.SizeGiB, mkfs.MaxSize>>30).
				Next("Restore a set with --rebuild=false, and then replace every worker.")
		case data.size+room > size:
			return failure.Refused("the database in %s has %s, which is too large for the %d GiB volume of %s", data.from, text.Bytes(data.size), shape.SizeGiB, member).
				Next("Grow the members' volumes with `aws ec2 modify-volume`, and set the same volumeSize with `kops edit cluster`.")
		}
	}
	return nil
}

// foreign says what shows that the source belongs elsewhere, or is "". A set's tags name its cluster.
func (i *Import) foreign(ctx context.Context) string {
	found := i.primary.identity
	switch {
	case i.options.Source.Kind == source.Set:
		return ""
	case i.primary.archive != nil && i.primary.archive.Cluster != i.cluster.Name:
		return "it is an archive of " + i.primary.archive.Cluster
	case i.options.Source.EtcdName() != kops.MainEtcd && found.hasSystem:
		return fmt.Sprintf("it holds the namespace kube-system, which etcd cluster %s does not", i.options.Source.EtcdName())
	case i.options.Source.EtcdName() != kops.MainEtcd:
		return ""
	}
	var known []string
	for _, set := range i.backups() {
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
	authority, err := i.state.ClusterCA(ctx)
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

// disaster guards "latest" alone, as a plain restore does: whoever names a source has chosen it.
func (i *Import) disaster(ctx context.Context) (reason, instead string) {
	ref := i.options.Source
	if i.options.Source.EtcdName() != kops.MainEtcd { // main then comes from the latest set
		ref = source.Source{Kind: source.Set, Name: snapshot.Latest}
	}
	if !ref.IsLatest() || ref.IsMoment() {
		return "", ""
	}
	instead = "Choose an earlier backup from `lifeboat list --etcd-manager`."
	if header := i.primary.archive; header != nil {
		instead = "Choose an earlier archive from `lifeboat list --archive URL`."
		if header.Break {
			return "most of etcd's data was deleted or reset before it, or the cluster's keys were replaced", instead
		}
	}
	selection, err := snapshot.Select(ctx, i.cluster, snapshot.Latest, ref.Before)
	if err != nil { // there is no set to compare with
		return "", ""
	}
	if ref.Kind == source.Set {
		return i.setDisaster(ctx, selection)
	}
	good := selection.Set
	if at := slices.IndexFunc(i.sets, func(set *snapshot.Set) bool { return set.ID == selection.BeforeBreak }); at >= 0 {
		good = i.sets[at]
	}
	if reason := lossSince(good, i.primary); reason != "" {
		return reason, instead
	}
	return "", ""
}

// setDisaster reads a set that nobody has read, since only that shows a break before it.
func (i *Import) setDisaster(ctx context.Context, latest *snapshot.Selection) (reason, instead string) {
	reason, before := latest.Break, latest.BeforeBreak
	if reason == "" && latest.Set.Verdict == snapshot.Unread {
		proof, err := snapshot.Read(ctx, i.cluster, latest.Set)
		if err != nil || proof.Verdict == snapshot.Unread {
			return "it could not be compared with the set before it", "Name the set by its id."
		}
		reason, before = proof.Break, proof.BeforeBreak
	}
	return reason, fmt.Sprintf("The last set before that is %s.", before)
}

// lossSince says how data fails to follow from an earlier set, or is "".
func lossSince(set *snapshot.Set, data *content) string {
	const leastLoss = 10
	objects := 0
	for _, one := range set.Snapshots {
		if one.Etcd == kops.MainEtcd {
			objects = max(objects, one.Objects)
		}
	}
	switch uid := data.identity.systemUID; {
	case data.time.Before(set.Time):
		return ""
	case set.SystemUID != "" && uid != set.SystemUID:
		return fmt.Sprintf("the cluster was created anew after set %s", set.ID)
	case 2*data.objects < objects && objects-data.objects >= leastLoss:
		return fmt.Sprintf("it holds %s, and set %s holds %d", text.Count(data.objects, "object"), set.ID, objects)
	}
	return ""
}

// scratchShortage refuses before the upload what would fail in the middle of it.
// The check of a set copies three databases at once, after those here are deleted.
func (i *Import) scratchShortage() error {
	var largest int64
	for _, data := range i.contents {
		largest = max(largest, data.size)
	}
	var space unix.Statfs_t
	if err := unix.Statfs(i.scratch.Path(), &space); err != nil {
		return fmt.Errorf("measure the free space in %s: %w", os.TempDir(), err)
	}
	if need, free := max(2*largest+newLogs, builders*newLogs), int64(space.Bavail)*int64(space.Bsize); free < need { //nolint:unconvert // The types differ by system.
		return noSpace(fmt.Errorf("%s more is needed, and %s is free", text.Bytes(need), text.Bytes(free)))
	}
	return nil
}

func noSpace(cause error) error {
	return failure.Refused("there is too little scratch space in %s: %w", os.TempDir(), cause).Next(scratch.Advice)
}

// outOfSpace also goes by the text, since bbolt and etcd do not wrap every error.
func outOfSpace(err error) bool {
	return err != nil && (errors.Is(err, syscall.ENOSPC) || strings.Contains(err.Error(), syscall.ENOSPC.Error()))
}
