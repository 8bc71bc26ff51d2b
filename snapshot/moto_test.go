//go:build e2e

package snapshot_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/sandbox/moto"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestE2ESetsOnMoto(t *testing.T) {
	const name, region = "moto.example.com", "us-east-1"
	url, all := moto.Start(t), []string{"a", "b", "c"}
	f := &fixture{t: t, cluster: volumes.Cluster{Name: name, AWS: cloud.Limit(moto.Config(url, region)), Store: "file://" + t.TempDir()}}
	there := &fixture{t: t, cluster: f.cluster}
	there.cluster.AWS.Region = elsewhere
	client := cloud.EC2(f.cluster.AWS)
	var byHand []string
	for _, member := range all {
		identity := volumetags.Identity(name, "main", member, all)
		identity[volumetags.RoleMaster] = "1"
		volume, err := client.CreateVolume(t.Context(), &ec2.CreateVolumeInput{
			AvailabilityZone: aws.String(region + member), Size: aws.Int32(20),
			TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeVolume, Tags: cloud.TagList(identity)}},
		})
		f.must(err)
		made, err := client.CreateSnapshot(t.Context(), &ec2.CreateSnapshotInput{VolumeId: volume.VolumeId})
		f.must(err)
		byHand = append(byHand, *made.SnapshotId)
	}
	adopted, err := f.prepareAdopt(snapshot.AdoptOptions{Snapshots: byHand}).Execute(t.Context())
	f.must(err)
	sets := make([]*snapshot.Set, 3)
	for i := range sets {
		sets[i], err = snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{Pin: i < 2})
		f.must(err)
	}
	f.must(snapshot.Unpin(t.Context(), f.cluster, sets[1]))
	f.copy(sets[1], snapshot.CopyOptions{Region: elsewhere})

	same(t, "removed", f.prune(keepOne), setIDs(sets[1]))
	f.wantSets(adopted, sets[0], sets[2])
	wantCopy(t, there.choose(snapshot.Latest).Set, sets[1], region, "")
}
