// Package rebuild makes a set of fresh volume snapshots from one copy of etcd's
// data, and hands that set to the ordinary restore.
//
// Every member gets the same database under a new cluster token, with the
// revision bumped and marked compacted. So no member is ahead of another, and a
// watch that resumes is told to list again.
package rebuild

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Options say what to import.
type Options struct {
	Source source.Source
	// SkipChecks holds the waivers of a restore. "contents", "identity" and "set:break" apply to an import.
	SkipChecks []string
}

// Import is a source that has been read and found fit for the cluster. The caller must Close it.
type Import struct {
	*target
	opener  reader.Opener
	options Options
	waivers check.Waivers
	scratch *scratch.Dir

	// contents holds what each etcd cluster gets, and primary that of options.Etcd.
	contents map[string]*content
	primary  *content
	notes    []string
	// stamps describes the snapshots to make, in the order of the roster.
	stamps []*snapshottags.Stamp
	set    *snapshot.Set
}

// Prepare reads a source, and refuses one that the cluster could not run on. It changes nothing in AWS.
func Prepare(ctx context.Context, address volumes.Target, opener reader.Opener, options Options) (*Import, error) {
	cluster := open.ViewOf(address)
	t, err := findTarget(ctx, cluster)
	if err != nil {
		return nil, err
	}
	return t.prepare(ctx, opener, options)
}

func (t *target) prepare(ctx context.Context, opener reader.Opener, options Options) (i *Import, err error) {
	i = &Import{target: t, opener: opener, options: options}
	if i.waivers, err = check.ParseWaivers(options.SkipChecks, check.Waivable); err != nil {
		return nil, err
	}
	if err := t.describeEtcds(ctx); err != nil {
		return nil, err
	}
	if err := i.checkEtcd(); err != nil {
		return nil, err
	}
	if i.scratch, err = scratch.New(); err != nil {
		return nil, err
	}
	switch err = i.readAll(ctx); {
	case err == nil:
		err = i.refusal(ctx)
	case outOfSpace(err):
		err = noSpace(err)
	case errors.Is(err, failure.ErrUnhealthy): // to a reader damage is a finding; here it is a refusal
		err = failure.Refused("%w", err)
	}
	if err != nil {
		return nil, errors.Join(err, i.Close())
	}
	i.plan(ctx)
	return i, nil
}

func (i *Import) checkEtcd() error {
	names := lists.Map(i.etcds, func(etcd etcdCluster) string { return etcd.name })
	switch name := i.options.Source.EtcdName(); {
	case !slices.Contains(names, name):
		return failure.Usage("cluster %s has no etcd cluster %q", i.cluster.Name, name).Next("Pass --etcd with one of: %s.", strings.Join(names, ", "))
	case name != kops.MainEtcd && i.options.Source.Kind != source.File:
		return failure.Usage("--etcd says what a file holds, and %s holds every etcd cluster", i.options.Source).Next("Leave out --etcd.")
	}
	return nil
}

// Set describes the set that Execute makes, or has found to be made already.
func (i *Import) Set() *snapshot.Set { return i.set }

// Source returns what was read, by a name that does not move on as "latest" does.
func (i *Import) Source() source.Source {
	exact := i.primary.exact
	exact.Relative = ""
	return exact
}

// Resources counts the objects that etcd cluster main gets.
func (i *Import) Resources() map[string]int { return i.contents[kops.MainEtcd].resources }

// Close deletes the copy of the data.
func (i *Import) Close() error { return i.scratch.Remove() }

// Notes says what each etcd cluster gets, and how much is uploaded.
func (i *Import) Notes() []string {
	first := fmt.Sprintf("etcd cluster %s gets %s, as of %s: %s in %s.",
		i.options.Source.EtcdName(), i.primary.origin(), text.Time(i.primary.time), text.Count(i.primary.objects, "object"), text.Bytes(i.primary.size))
	notes := append([]string{first}, i.notes...)
	for _, etcd := range i.etcds {
		data := i.contents[etcd.name]
		if data.alarmed {
			notes = append(notes, fmt.Sprintf("The data of etcd cluster %s had an alarm, which is cleared.", etcd.name))
		}
		if data.hadAuth {
			notes = append(notes, fmt.Sprintf("The data of etcd cluster %s had authentication on, which would lock out the API server. "+
				"It is turned off, and the users and roles stay. Clients still need a certificate.", etcd.name))
		}
	}
	if i.reused() {
		return append(notes, fmt.Sprintf("Set %s was imported from the same data, so nothing is uploaded.", i.set.ID))
	}
	return append(notes, fmt.Sprintf("The new volumes are an upload of about %s from this machine, for %s.", text.Bytes(i.uploadSize()), text.Count(len(i.stamps), "member")))
}

// reused reports whether the set is that of an earlier import.
func (i *Import) reused() bool { return i.set.ID != i.stamps[0].Set }

// backups returns the sets that were taken of the cluster's volumes.
func (t *target) backups() []*snapshot.Set {
	return slices.DeleteFunc(slices.Clone(t.sets), func(set *snapshot.Set) bool { return !set.OfLiveVolumes() })
}

// plan describes the set to make, or finds one that an earlier import made of the same data.
func (i *Import) plan(ctx context.Context) {
	main := i.contents[kops.MainEtcd]
	common := snapshottags.Stamp{
		Cluster: i.cluster.Name, Set: snapshottags.NewID(time.Now(), rand.Text()),
		Time: main.time.UTC().Truncate(time.Millisecond), Roster: i.inventory.Roster,
	}
	common.CA, _ = i.sharedAuthority(ctx)
	if at := slices.IndexFunc(i.sets, func(set *snapshot.Set) bool { return set.ID == main.exact.Name }); at >= 0 {
		from := i.sets[at]
		common.CA = cmp.Or(common.CA, from.CA)
		common.Kubernetes = from.KubernetesVersion
		common.Keys = snapshottags.Keys{ServiceAccounts: from.ServiceAccountKeys, Signer: from.SigningKey, EncryptionConfig: from.EncryptionConfig}
	}
	if main.archive != nil {
		common.CA = cmp.Or(common.CA, main.archive.CA)
		common.Kubernetes = main.archive.KubernetesVersion
		common.Keys = keysOf(main.archive)
	}
	origin := snapshot.Import{Source: i.Source().Words(), Digest: i.primary.digest, Revision: i.newRevision()}
	i.set = &snapshot.Set{
		ID: common.Set, Cluster: common.Cluster, Region: i.cluster.AWS.Region, Time: common.Time, State: snapshot.Pending,
		Roster: common.Roster, CA: common.CA, SystemUID: main.identity.systemUID, Import: &origin,
		ServiceAccountKeys: common.Keys.ServiceAccounts, SigningKey: common.Keys.Signer,
		EncryptionConfig: common.Keys.EncryptionConfig, KubernetesVersion: common.Kubernetes,
	}
	for _, etcd := range i.etcds {
		for order, member := range etcd.members {
			stamp := common
			stamp.Member, stamp.Order, stamp.Etcd = member, order+1, etcd.version
			stamp.Import = &snapshottags.Import{From: i.contents[etcd.name].from, Source: origin.Source, Digest: origin.Digest, Revision: origin.Revision}
			shape, tags := i.model(member, etcd)
			stamp.Shape = shape
			stamp.Identity, _ = snapshottags.Split(tags, i.cluster.Name)
			i.stamps = append(i.stamps, &stamp)
			i.set.Snapshots = append(i.set.Snapshots, snapshot.Snapshot{
				Member: member, SnapshotID: journal.ToBeImported, State: "completed", Order: stamp.Order, Shape: shape, Tags: tags,
				SnapshotEncrypted: shape.Encrypted, SnapshotKMSKey: shape.KMSKey, EtcdVersion: etcd.version, ImportedFrom: stamp.Import.From,
			})
		}
	}
	if at := slices.IndexFunc(i.sets, i.reusable); at >= 0 {
		i.set = i.sets[at]
	}
	i.set.SecretSamples = main.identity.secretKeys
}

// reusable reports whether a set holds what this import would upload, at a revision that is still high enough.
func (i *Import) reusable(set *snapshot.Set) bool {
	if len(i.opener.LeaveOut) > 0 { // a set does not record which members were read
		return false
	}
	same := func(have, want snapshot.Snapshot) bool {
		return have.Member == want.Member && have.Usable() && have.ImportedFrom == want.ImportedFrom && have.EtcdVersion == want.EtcdVersion &&
			have.Shape == want.Shape && time.Since(have.Time) < reuseFor
	}
	return set.Import != nil && set.Problem == "" && set.Verdict != snapshot.Unsound && set.Import.Digest == i.set.Import.Digest &&
		set.Import.Revision >= i.highestRevision()+journal.RevisionBump && slices.EqualFunc(set.Snapshots, i.set.Snapshots, same)
}

// reuseFor ends well before prune deletes a set that nobody has restored.
const reuseFor = 12 * time.Hour
