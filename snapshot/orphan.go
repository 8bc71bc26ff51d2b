package snapshot

import (
	"cmp"
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

var memberForm = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// orphan is a snapshot that another tool made, on its way into a set.
type orphan struct {
	source types.Snapshot
	tags   map[string]string
	member volumes.Member
	// peers are the members that the snapshot's own tags list.
	peers []volumes.Member
	// model is the source volume, or else another of the member's, or nil.
	model *volumes.Volume
}

func (o orphan) id() string { return aws.ToString(o.source.SnapshotId) }

func (o orphan) started() time.Time {
	return aws.ToTime(o.source.StartTime).UTC().Truncate(time.Millisecond)
}

// identify gives each snapshot its member. It returns them oldest first, and the roster.
func (p *AdoptPlan) identify(ctx context.Context, inventory *volumes.Inventory, sources map[string]types.Snapshot, assigned map[string]volumes.Member) ([]orphan, []volumes.Member, error) {
	var orphans []orphan
	var volumeIDs []string
	for _, source := range sources {
		orphans, volumeIDs = append(orphans, orphan{source: source, tags: cloud.TagMap(source.Tags)}), append(volumeIDs, aws.ToString(source.VolumeId))
	}
	slices.SortFunc(orphans, func(a, b orphan) int { return cmp.Or(a.started().Compare(b.started()), cmp.Compare(a.id(), b.id())) })
	origins, err := volumes.Describe(ctx, p.cluster.Address(), volumeIDs...)
	if err != nil {
		return nil, nil, err
	}
	roster, members := slices.Clone(inventory.Roster), []volumes.Member{}
	for i := range orphans {
		o := &orphans[i]
		o.model = firstVolume(origins, func(v volumes.Volume) bool { return v.ID == sourceVolume(o.source) })
		if err := o.recognise(p.cluster.Name, assigned[o.id()]); err != nil {
			return nil, nil, err
		}
		if j := slices.Index(members, o.member); j >= 0 {
			return nil, nil, failure.Refused("snapshots %s and %s are both of member %s", orphans[j].id(), o.id(), o.member).Next("Name one snapshot of each member.")
		}
		if o.model == nil {
			o.model = firstVolume(inventory.Volumes, func(v volumes.Volume) bool { return v.Member == o.member })
		}
		roster, members = append(roster, o.peers...), append(members, o.member)
	}
	if len(roster) == 0 {
		roster = members
		p.warn("neither the cluster spec nor a tag lists the members of %s, so these snapshots are taken to be all of them", p.cluster.Name)
	}
	roster = kops.Roster(roster)
	for _, o := range orphans {
		if !slices.Contains(roster, o.member) {
			return nil, nil, failure.Refused("cluster %s has no member %s for snapshot %s", p.cluster.Name, o.member, o.id()).Next("Its members are: %s.", kops.List(roster))
		}
	}
	return orphans, roster, nil
}

func firstVolume(all []volumes.Volume, match func(volumes.Volume) bool) *volumes.Volume {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return &all[i]
	}
	return nil
}

// recognise finds the member from the snapshot's tags, its source volume and
// the operator's word, which must not contradict each other.
func (o *orphan) recognise(cluster string, assigned volumes.Member) error {
	evidence := []map[string]string{o.tags}
	if o.model != nil {
		evidence = append(evidence, o.model.Tags)
	}
	o.member = assigned
	for _, all := range evidence {
		if other := otherCluster(all, cluster); other != "" {
			return failure.Refused("snapshot %s is of cluster %s, not of %s", o.id(), other, cluster).Next("Check --name and the snapshot's id.")
		}
		member, peers := memberOf(all, cluster)
		if o.member = cmp.Or(o.member, member); member != (volumes.Member{}) && member != o.member {
			return failure.Refused("snapshot %s is of member %s by its own or its volume's tags, and cannot be member %s's too", o.id(), member, o.member).
				Next("One member's data must never be given to another. Correct the assignment or the tag.")
		}
		o.peers = append(o.peers, peers...)
	}
	if o.member == (volumes.Member{}) {
		return failure.Refused("neither the tags of snapshot %s nor its source volume say which member of %s it is of", o.id(), cluster).
			Next("Assign it, as in `lifeboat adopt main/a=%s`.", o.id())
	}
	if !memberForm.MatchString(o.member.String()) {
		return failure.Usage("%q is not a member", o.member).Next("Write a member as its etcd cluster, a slash and its name, such as main/a.")
	}
	return nil
}

// otherCluster returns the cluster that tags name, unless they also name ours.
func otherCluster(all map[string]string, cluster string) string {
	if volumetags.Belongs(all, cluster) || all[volumetags.InertCluster] == cluster {
		return ""
	}
	for _, key := range slices.Sorted(maps.Keys(all)) {
		if owner, ok := strings.CutPrefix(key, volumetags.OwnerPrefix); ok && all[key] == volumetags.Owned {
			return owner
		}
	}
	return cmp.Or(all[volumetags.InertCluster], all[volumetags.Cluster])
}

// memberOf reads the member from a volume's tags, live or retired, or from a
// snapshot's copy of them. A snapshot that was adopted before has its stamp.
func memberOf(all map[string]string, cluster string) (member volumes.Member, peers []volumes.Member) {
	for _, key := range slices.Sorted(maps.Keys(all)) {
		etcd, found := strings.CutPrefix(strings.TrimPrefix(key, volumetags.Prefix), volumetags.EtcdPrefix)
		name, list, err := volumetags.ParseMembership(all[key])
		if found && err == nil && (volumetags.Belongs(all, cluster) || all[volumetags.InertCluster] == cluster) {
			for _, peer := range list {
				peers = append(peers, volumes.Member{Etcd: etcd, Name: peer})
			}
			return volumes.Member{Etcd: etcd, Name: name}, peers
		}
	}
	if etcd, name, ok := volumetags.ParseVolumeName(all[volumetags.Name], cluster); ok {
		return volumes.Member{Etcd: etcd, Name: name}, nil
	}
	if mark, err := snapshottags.Parse(all); err == nil {
		return mark.Member, nil
	}
	return volumes.Member{}, nil
}

func (o orphan) shape() volumes.Shape {
	if o.model != nil {
		shape := o.model.Shape
		shape.SizeGiB = aws.ToInt32(o.source.VolumeSize)
		return shape
	}
	return volumes.Shape{SizeGiB: aws.ToInt32(o.source.VolumeSize), Encrypted: aws.ToBool(o.source.Encrypted), KMSKey: aws.ToString(o.source.KmsKeyId)}
}

// identity returns the identity tags that kops gives the member, with the role
// tags that the snapshot or the volume shows.
func (o orphan) identity(cluster string, roster []volumes.Member) map[string]string {
	var peers []string
	for _, member := range roster {
		if member.Etcd == o.member.Etcd {
			peers = append(peers, member.Name)
		}
	}
	identity := volumetags.Identity(cluster, o.member.Etcd, o.member.Name, peers)
	evidence := maps.Clone(o.tags)
	if o.model != nil {
		maps.Copy(evidence, o.model.Tags)
	}
	for _, role := range []string{volumetags.RoleMaster, volumetags.RoleControlPlane} {
		if value := cmp.Or(evidence[role], evidence[volumetags.Prefix+role]); value != "" {
			identity[role] = value
		}
	}
	return identity
}
