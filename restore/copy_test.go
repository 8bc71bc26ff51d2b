package restore_test

import (
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
)

// fromAnotherRegion makes the set a copy of one whose volumes were in another region, under a key of that region.
func (s *scene) fromAnotherRegion() {
	for _, one := range s.set.Snapshots {
		s.EC2.Snapshots.Edit(one.SnapshotID, func(snapshot *fakeaws.Snapshot) {
			zone := strings.Replace(one.Shape.Zone, sandbox.Region, "eu-west-1", 1)
			snapshot.VolumeID = "vol-ffffffff"
			snapshot.Tags["lifeboat/volume"] = "encrypted=true id=vol-0lost key=arn:aws:kms:eu-west-1:123456789012:key/lost size=20 type=gp3 zone=" + zone
			snapshot.Tags["lifeboat/copy"] = "from=eu-west-1 started=" + one.Time.UTC().Format("2006-01-02T15:04:05.000Z")
		})
	}
	for _, manifest := range s.Account.Objects(sandbox.Bucket, "lifeboat/") {
		s.Account.DeleteObject(sandbox.Bucket, manifest.Key)
	}
}

func TestACopyRestoresIntoTheClusterOfItsNewRegion(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.fromAnotherRegion()
		s.MustCause("blank-volumes")
		s.mustRestore(restore.Options{})
	})
}

func TestACopyRestoresThereWithNoVolumeToModelOn(t *testing.T) {
	play(t, sandbox.Spec{}, func(s *scene) {
		s.fromAnotherRegion()
		s.must(s.Replace(s.t.Context(), s.MasterGroups, func() error {
			for _, v := range s.Volumes() {
				s.EC2.Volumes.Delete(v.ID)
			}
			return nil
		}))
		s.mustRestore(restore.Options{})
	})
}
