package disks_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/volumes"
)

// deleteAndRecover deletes ten disks that each have a snapshot, waits, and recovers them from an account that has turned unkind.
func deleteAndRecover(t *testing.T, settings fakeaws.Settings, pause time.Duration, check func(disks.Disk, fakeaws.Volume)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		account := fakeaws.New(fakeaws.Settings{Seed: settings.Seed, DeleteTime: settings.DeleteTime})
		defer account.Close()
		region, cfg := account.Region("us-east-1"), account.Config("AKIDTEST", "us-east-1")
		region.BinRules.Add(fakeaws.BinRule{})
		ids := make([]string, 10)
		for i := range ids {
			ids[i] = region.Volumes.Add(fakeaws.Volume{}).ID
			region.Snapshots.Add(fakeaws.Snapshot{VolumeID: ids[i]})
			if _, err := ec2.NewFromConfig(cfg).DeleteVolume(t.Context(), &ec2.DeleteVolumeInput{VolumeId: &ids[i]}); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(pause)
		account.Configure(func(s *fakeaws.Settings) { s.Unkindness = settings.Unkindness })
		found, err := disks.In(cfg, "a.example.com").Recover(t.Context(), ids, progress.Of(volumes.Cluster{}, ""))
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range ids {
			truth, _ := region.Volumes.Get(id)
			check(found[id], truth)
		}
	})
}

func isBack(t *testing.T) func(disks.Disk, fakeaws.Volume) {
	return func(d disks.Disk, truth fakeaws.Volume) {
		if d.Place != disks.Present || truth.State != "available" {
			t.Errorf("got %+v for a disk that is %q", d, truth.State)
		}
	}
}

func TestRecoverOutlastsAnUnkindAccount(t *testing.T) {
	unkind := fakeaws.Unkindness{Throttle: 0.2, LostReply: 0.3, StaleRead: 0.5, EmptyPage: 0.3, Streak: 2}
	for seed := range 20 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			deleteAndRecover(t, fakeaws.Settings{Seed: uint64(seed), Unkindness: unkind}, time.Minute, isBack(t))
		})
	}
}

func TestRecoverWaitsForADiskThatIsBeingDeleted(t *testing.T) {
	deleteAndRecover(t, fakeaws.Settings{DeleteTime: 30 * time.Second}, 0, isBack(t))
}

func TestADiskThatNeverReachesTheBinIsLost(t *testing.T) {
	deleteAndRecover(t, fakeaws.Settings{DeleteTime: time.Hour}, 0, func(d disks.Disk, _ fakeaws.Volume) {
		if !d.Lost() || !strings.Contains(d.Loss(), "has not reached the Recycle Bin yet; its newest snapshot is snap-") {
			t.Errorf("got %+v", d)
		}
	})
}
