package rebuild

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// reuseFor ends well before prune deletes a set that nobody has restored.
const reuseFor = 12 * time.Hour

// memberVolume is the tags of one member's snapshot.
type memberVolume struct {
	*snapshottags.Stamp
	userTags map[string]string
}

// Plan describes the set to import, or finds one that an earlier import made. model gives each member's new volume.
func (i *Import) Plan(ctx context.Context, model func(volumes.Member) journal.Placement) {
	i.Stamp = snapshottags.Stamp{
		Cluster: i.Cluster.Name, Set: snapshottags.NewID(time.Now(), rand.Text()),
		Time: i.main().time.UTC().Truncate(time.Millisecond), Roster: i.Inventory.Roster,
	}
	i.stampKeys(ctx)
	i.Origin = snapshot.Import{Source: i.Source().Words(), Digest: i.Digest(), Revision: i.newRevision()}
	for _, etcd := range i.etcds {
		for order, member := range etcd.members {
			stamp, placed := i.Stamp, model(member)
			stamp.Member, stamp.Shape = member, placed.Shape
			stamp.Order, stamp.Etcd = order+1, etcd.version
			stamp.Import = &snapshottags.Import{From: i.contents[etcd.name].from, Source: i.Origin.Source, Digest: i.Origin.Digest, Revision: i.Origin.Revision}
			planned := memberVolume{Stamp: &stamp}
			stamp.Identity, planned.userTags = snapshottags.Split(placed.Tags, i.Cluster.Name)
			i.members = append(i.members, planned)
		}
	}
	if i.Earlier = lists.First(i.sets, i.reusable); i.Earlier != nil {
		i.Stamp.Set, i.Origin = i.Earlier.ID, *i.Earlier.Import
	}
}

// stampKeys records the keys that the data depends on, as far as its source knows them.
func (i *Import) stampKeys(ctx context.Context) {
	main, stamp := i.main(), &i.Stamp
	stamp.CA, _ = i.sharedAuthority(ctx)
	if header := main.archive; header != nil {
		stamp.CA, stamp.Kubernetes = cmp.Or(stamp.CA, header.CA), header.KubernetesVersion
		stamp.Keys = snapshottags.Keys{ServiceAccounts: header.ServiceAccountKeys, Signer: header.SigningKey, EncryptionConfig: header.EncryptionConfig}
	} else if set := i.setAt(main); set != nil {
		stamp.CA, stamp.Kubernetes = cmp.Or(stamp.CA, set.CA), set.KubernetesVersion
		stamp.Keys = snapshottags.Keys{ServiceAccounts: set.ServiceAccountKeys, Signer: set.SigningKey, EncryptionConfig: set.EncryptionConfig}
	}
	if main.exact.IsMoment() { // The config may have changed between the moment and any record of it.
		stamp.Keys.EncryptionConfig = ""
	}
}

// setAt returns the set that data is from or, for a moment, the last one before it. It may be nil.
func (i *Import) setAt(data *content) *snapshot.Set {
	if data.exact.Kind != source.Set {
		return nil
	}
	named := lists.First(i.sets, func(set *snapshot.Set) bool { return set.ID == data.exact.Name })
	if !data.exact.IsMoment() {
		return named
	}
	return cmp.Or(lists.First(i.sets, func(set *snapshot.Set) bool { return set.OfLiveVolumes() && !set.Time.After(data.time) }), named)
}

// reusable reports whether a set holds what this import would upload, at a revision that is still high enough.
func (i *Import) reusable(set *snapshot.Set) bool {
	if len(i.opener.LeaveOut)+len(i.main().kept.workers) > 0 { // a set does not record which members were read, or which workers it has
		return false
	}
	same := func(have snapshot.Snapshot, want memberVolume) bool {
		return have.Member == want.Member && have.Usable() && have.ImportedFrom == want.Import.From && have.EtcdVersion == want.Etcd &&
			have.Shape == want.Shape && time.Since(have.Time) < reuseFor
	}
	return set.Import != nil && set.Problem == "" && set.Verdict != snapshot.Unsound && set.Import.Digest == i.Digest() &&
		set.Import.Revision >= i.highestRevision()+journal.RevisionBump && slices.EqualFunc(set.Snapshots, i.members, same)
}
