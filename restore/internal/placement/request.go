package placement

import (
	"crypto/sha256"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// Request returns the call that stages a placement. It depends on the journal
// alone, so that any machine can repeat it and get the same volume.
func Request(j *journal.Journal, p journal.Placement, storeURL string) *ec2.CreateVolumeInput {
	member := sha256.Sum256([]byte(j.Cluster + "/" + p.String()))
	input := &ec2.CreateVolumeInput{
		ClientToken:      aws.String(fmt.Sprintf("%s-%x-%d", j.ID, member[:8], p.Attempt)),
		AvailabilityZone: &p.Shape.Zone,
		Size:             &p.Shape.SizeGiB,
		VolumeType:       types.VolumeType(p.Shape.Type),
		TagSpecifications: []types.TagSpecification{{
			ResourceType: types.ResourceTypeVolume,
			Tags:         cloud.TagList(volumetags.Staged(p.Tags, j.Cluster, storeURL, mark(j, p.Member))),
		}},
	}
	if p.Snapshot != "" && p.Snapshot != journal.ToBeImported { // only a dry run comes before the import
		input.SnapshotId, input.VolumeInitializationRate = &p.Snapshot, positive(p.Rate)
	}
	// EC2 reports IOPS for gp2 too, and refuses to be told them.
	switch input.VolumeType {
	case types.VolumeTypeGp3:
		input.Iops, input.Throughput = positive(p.Shape.IOPS), positive(p.Shape.Throughput)
	case types.VolumeTypeIo1, types.VolumeTypeIo2:
		input.Iops = positive(p.Shape.IOPS)
	}
	if p.Shape.Encrypted {
		input.Encrypted = aws.Bool(true)
		if p.Shape.KMSKey != "" {
			input.KmsKeyId = &p.Shape.KMSKey
		}
	}
	return input
}

func positive(n int32) *int32 {
	if n <= 0 {
		return nil
	}
	return &n
}

func mark(j *journal.Journal, member volumes.Member) volumetags.Mark {
	return volumetags.Mark{Run: j.ID, Etcd: member.Etcd, Member: member.Name}
}

// RetiredTags returns the tags that a run leaves on a volume that it retires.
func RetiredTags(j *journal.Journal, old journal.Replaced) map[string]string {
	return volumetags.Retired(old.Tags, j.Cluster, mark(j, old.Member))
}
