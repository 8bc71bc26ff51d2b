package fakeaws_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func (c clients) describeSnapshot(id string) types.Snapshot {
	return must(c.ec2.DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{SnapshotIds: []string{id}})).Snapshots[0]
}

func (w world) copyAway(in ec2.CopySnapshotInput) (*ec2.CopySnapshotOutput, error) {
	in.SourceRegion = new(home)
	return w.away().ec2.CopySnapshot(ctx, &in)
}

func (w world) away() clients { return newClients(w.account.Config(user, away)) }

func TestSnapshotIsPendingThenCompleted(t *testing.T) {
	inWorld(t, fakeaws.Settings{SnapshotTime: time.Minute}, func(w world) {
		v := w.Volumes.Add(fakeaws.Volume{Size: 8, Encrypted: true, Tags: fakeaws.Tags{"not": "copied"}})
		out := must(w.createSnapshot(v.ID, "set", "1"))
		w.equal([]any{out.State, *out.StartTime}, []any{types.SnapshotStatePending, time.Now()})
		pass(time.Minute)
		s := w.describeSnapshot(*out.SnapshotId)
		w.equal([]any{s.State, *s.VolumeId, *s.VolumeSize, *s.KmsKeyId}, []any{types.SnapshotStateCompleted, v.ID, int32(8), v.KMSKey})
		w.equal(tagMap(s.Tags), fakeaws.Tags{"set": "1"})
	})
}

func TestSnapshotLimitsOfAVolume(t *testing.T) {
	inWorld(t, fakeaws.Settings{SnapshotTime: time.Hour}, func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{}).ID
		for range 5 {
			must(w.createSnapshot(id))
			pass(14 * time.Second)
			w.equal(code(w.createSnapshot(id)), "SnapshotCreationPerVolumeRateExceeded")
			pass(time.Second)
		}
		w.equal(code(w.createSnapshot(id)), "ConcurrentSnapshotLimitExceeded")
		w.equal(code(w.createSnapshot(w.Volumes.Add(fakeaws.Volume{}).ID)), "")
		pass(time.Hour)
		w.equal(code(w.createSnapshot(id)), "")
	})
}

func TestFailedSnapshotsCountUntilDeleted(t *testing.T) {
	inWorld(t, fakeaws.Settings{SnapshotInterval: -1}, func(w world) {
		id, last := w.Volumes.Add(fakeaws.Volume{SnapshotFailure: "bad disk"}).ID, ""
		for range 5 {
			last = *must(w.createSnapshot(id)).SnapshotId
		}
		s := w.describeSnapshot(last)
		w.equal([]any{s.State, *s.StateMessage}, []any{types.SnapshotStateError, "bad disk"})
		w.equal(code(w.createSnapshot(id)), "ConcurrentSnapshotLimitExceeded")
		must(w.deleteSnapshot(last))
		w.equal(code(w.createSnapshot(id)), "")
	})
}

func TestPendingSnapshotIsDeletedOnceComplete(t *testing.T) {
	inWorld(t, fakeaws.Settings{SnapshotTime: time.Minute}, func(w world) {
		id := *must(w.createSnapshot(w.Volumes.Add(fakeaws.Volume{}).ID)).SnapshotId
		must(w.deleteSnapshot(id))
		w.equal(w.snapshot(id).State, "pending")
		pass(time.Minute)
		w.equal(code(w.deleteSnapshot(id)), "InvalidSnapshot.NotFound")
	})
}

func TestProtectedSnapshots(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		locked := w.Snapshots.Add(fakeaws.Snapshot{Lock: "governance"}).ID
		backup := w.Snapshots.Add(fakeaws.Snapshot{Tags: fakeaws.Tags{"aws:backup:source-resource": "x"}}).ID
		w.equal(code(w.deleteSnapshot(locked)), "SnapshotLocked")
		w.equal(code(w.deleteSnapshot(backup)), "InvalidParameterValue")
		w.equal(code(w.deleteSnapshot(w.Snapshots.Add(fakeaws.Snapshot{Lock: "expired"}).ID)), "")
		locks := must(w.ec2.DescribeLockedSnapshots(ctx, nil)).Snapshots
		w.equal([]any{len(locks), *locks[0].SnapshotId, locks[0].LockState}, []any{1, locked, types.LockStateGovernance})
	})
}

func TestDescribeSnapshotsShowsOwnerAndTier(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.Snapshots.Add(fakeaws.Snapshot{Owner: "999999999999"})
		w.Snapshots.Add(fakeaws.Snapshot{Archived: true})
		w.equal(len(must(w.ec2.DescribeSnapshots(ctx, nil)).Snapshots), 2)
		own := must(w.ec2.DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{OwnerIds: []string{"self"}})).Snapshots
		w.equal([]any{len(own), own[0].State, own[0].StorageTier}, []any{1, types.SnapshotStateCompleted, types.StorageTierArchive})
	})
}

func TestCopyLosesVolumeTagsAndKey(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		source := w.Snapshots.Add(fakeaws.Snapshot{VolumeID: "vol-1", KMSKey: w.Keys.Add(fakeaws.Key{}).ARN, Tags: fakeaws.Tags{"old": ""}})
		out := must(w.copyAway(ec2.CopySnapshotInput{SourceSnapshotId: &source.ID, TagSpecifications: tagSpec("snapshot", "new", "")}))
		s := w.away().describeSnapshot(*out.SnapshotId)
		w.equal([]any{s.State, *s.VolumeId, *s.KmsKeyId}, []any{types.SnapshotStateCompleted, "vol-ffffffff", w.account.Region(away).ManagedKey()})
		w.equal(tagMap(s.Tags), fakeaws.Tags{"new": ""})
		w.equal(len(w.Snapshots.All()), 1)
	})
}

func TestCopyWithAKeyOfAnotherRegionFailsLate(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		source, key := w.Snapshots.Add(fakeaws.Snapshot{}), w.Keys.Add(fakeaws.Key{})
		out := must(w.copyAway(ec2.CopySnapshotInput{SourceSnapshotId: &source.ID, Encrypted: new(true), KmsKeyId: &key.ARN}))
		w.equal(*w.away().describeSnapshot(*out.SnapshotId).StateMessage, "Given key ID is not accessible")
	})
}

func TestTwentyCopiesAtOnce(t *testing.T) {
	inWorld(t, fakeaws.Settings{SnapshotTime: time.Minute}, func(w world) {
		in := ec2.CopySnapshotInput{SourceSnapshotId: new(w.Snapshots.Add(fakeaws.Snapshot{}).ID)}
		for range 20 {
			must(w.copyAway(in))
		}
		w.equal(code(w.copyAway(in)), "ResourceLimitExceeded")
		pass(time.Minute)
		w.equal(code(w.copyAway(in)), "")
	})
}
