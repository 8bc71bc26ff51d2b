package volumes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Member is one member of one etcd cluster. It is never a zone or an instance.
type Member struct {
	Etcd string `json:"etcd"`
	Name string `json:"member"`
}

// String returns the member as "main/a".
func (m Member) String() string { return m.Etcd + "/" + m.Name }

// Compare orders members by etcd cluster, main first, and then by name.
func (m Member) Compare(other Member) int {
	rank := func(etcd string) int { return -slices.Index([]string{"events", kops.MainEtcd}, etcd) }
	return cmp.Or(cmp.Compare(rank(m.Etcd), rank(other.Etcd)), cmp.Compare(m.Etcd, other.Etcd), cmp.Compare(m.Name, other.Name))
}

// Status says what a volume is to its cluster.
type Status string

const (
	// Live volumes answer for a member: a master would mount them, or kops would find them.
	Live Status = "live"
	// Staged volumes were made for a restore or a drill and have not been released.
	Staged Status = "staged"
	// Retired volumes were live, and had their tags renamed so that they cannot be mounted.
	Retired Status = "retired"
	// Stray volumes answer for no member, though some of their tags suggest it.
	Stray Status = "stray"
)

// Shape is what it takes to make another volume like one.
type Shape struct {
	Zone       string `json:"zone"`
	Type       string `json:"type"`
	SizeGiB    int32  `json:"sizeGiB"`
	IOPS       int32  `json:"iops,omitempty"`
	Throughput int32  `json:"throughput,omitempty"`
	Encrypted  bool   `json:"encrypted"`
	KMSKey     string `json:"kmsKey,omitempty"`
}

// Volume is an etcd volume.
type Volume struct {
	ID string `json:"id"`
	Member
	Status Status `json:"status"`
	// Mountable is false for a live volume that only kops would find.
	Mountable bool `json:"mountable"`
	Shape
	// State is EC2's, such as "available" or "in-use".
	State string `json:"state"`
	// Instance holds the volume, if any does.
	Instance            string `json:"instance,omitempty"`
	DeleteOnTermination bool   `json:"deleteOnTermination,omitempty"`
	// SnapshotID is the snapshot that the volume was made from, if any.
	SnapshotID string    `json:"snapshotId,omitempty"`
	Created    time.Time `json:"created"`
	// Run is the restore, rollback or drill that staged or retired the volume.
	Run string `json:"run,omitempty"`
	// Problem says what is wrong with the volume's tags.
	Problem string            `json:"problem,omitempty"`
	Tags    map[string]string `json:"tags"`
}

func fromEC2(source types.Volume, cluster string) Volume {
	v := Volume{
		ID: aws.ToString(source.VolumeId),
		Shape: Shape{
			Zone:       aws.ToString(source.AvailabilityZone),
			Type:       string(source.VolumeType),
			SizeGiB:    aws.ToInt32(source.Size),
			IOPS:       aws.ToInt32(source.Iops),
			Throughput: aws.ToInt32(source.Throughput),
			Encrypted:  aws.ToBool(source.Encrypted),
			KMSKey:     aws.ToString(source.KmsKeyId),
		},
		State:      string(source.State),
		SnapshotID: aws.ToString(source.SnapshotId),
		Created:    aws.ToTime(source.CreateTime).UTC(),
		Tags:       cloud.TagMap(source.Tags),
		Status:     Stray,
	}
	for _, attachment := range source.Attachments {
		if attachment.State != types.VolumeAttachmentStateDetached {
			v.Instance, v.DeleteOnTermination = aws.ToString(attachment.InstanceId), aws.ToBool(attachment.DeleteOnTermination)
		}
	}
	if v.Tags[volumetags.InertCluster] == cluster {
		v.readMark()
	}
	if volumetags.Belongs(v.Tags, cluster) {
		v.readIdentity(cluster) // wins over a mark: someone may have put the live tags back
	}
	return v
}

func (v *Volume) readMark() {
	for _, kind := range []struct {
		key    string
		status Status
	}{{volumetags.StagedKey, Staged}, {volumetags.RetiredKey, Retired}} {
		value, marked := v.Tags[kind.key]
		if !marked {
			continue
		}
		mark, err := volumetags.ParseMark(value)
		v.Status, v.Run, v.Member = kind.status, mark.Run, Member{mark.Etcd, mark.Member}
		if err != nil {
			v.Problem = fmt.Sprintf("tag %s cannot be read: %v", kind.key, err)
		}
	}
}

func (v *Volume) readIdentity(cluster string) {
	namedEtcd, namedMember, named := volumetags.ParseVolumeName(v.Tags[volumetags.Name], cluster)
	if named && v.Tags[volumetags.Cluster] == cluster {
		v.Status, v.Member = Live, Member{namedEtcd, namedMember}
	}
	// A key that was renamed by hand, such as k8s.io/etcd/main-old, names no member.
	keys := slices.DeleteFunc(volumetags.EtcdKeys(v.Tags), func(key string) bool {
		etcd := strings.TrimPrefix(key, volumetags.EtcdPrefix)
		return !slices.Contains(kops.Etcds, etcd) && (!named || etcd != namedEtcd)
	})
	if len(keys) == 0 {
		return
	}
	v.Status, v.Mountable = Live, volumetags.Mountable(v.Tags, cluster)
	etcd := strings.TrimPrefix(keys[0], volumetags.EtcdPrefix)
	member, _, err := volumetags.ParseMembership(v.Tags[keys[0]])
	switch {
	case len(keys) > 1:
		v.Problem = "it is tagged for several etcd clusters: " + strings.Join(keys, ", ")
	case err != nil:
		v.Etcd, v.Problem = etcd, fmt.Sprintf("tag %s is malformed: %v", keys[0], err)
	default:
		v.Member = Member{etcd, member}
	}
}

// peers returns the members that a live volume's tag lists.
func (v Volume) peers() []Member {
	_, names, _ := volumetags.ParseMembership(v.Tags[volumetags.EtcdPrefix+v.Etcd])
	return lists.Map(names, func(name string) Member { return Member{v.Etcd, name} })
}
