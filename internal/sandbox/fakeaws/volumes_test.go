package fakeaws_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

type volumeInput = ec2.CreateVolumeInput

func n(value int32) *int32 { return &value }

func TestVolumeIsCreatingThenAvailable(t *testing.T) {
	inWorld(t, fakeaws.Settings{VolumeTime: time.Minute}, func(w world) {
		out := must(w.createVolume(volumeInput{VolumeType: "gp3", Iops: n(4000), TagSpecifications: tagSpec("volume", "a<b", "x&\n\"y")}))
		w.equal(out.State, types.VolumeStateCreating)
		w.equal(code(w.deleteVolume(*out.VolumeId)), "IncorrectState")
		pass(time.Minute)
		v := must(w.describeVolume(*out.VolumeId)).Volumes[0]
		w.equal([]any{v.State, *v.Iops, *v.Throughput, *v.Size, *v.AvailabilityZone}, []any{types.VolumeStateAvailable, int32(4000), int32(125), int32(20), zone})
		w.equal(tagMap(v.Tags), fakeaws.Tags{"a<b": "x&\n\"y"})
	})
}

func TestGP2ReportsIopsThatItWillNotTake(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		out := must(w.createVolume(volumeInput{}))
		w.equal([]any{out.VolumeType, *out.Iops}, []any{types.VolumeTypeGp2, int32(100)})
		w.equal(code(w.createVolume(volumeInput{Iops: out.Iops})), "InvalidParameterCombination")
	})
}

func TestCreateVolumeRefusals(t *testing.T) {
	inWorld(t, fakeaws.Settings{RefuseInitializationRate: true}, func(w world) {
		add := func(s fakeaws.Snapshot) *string { return new(w.Snapshots.Add(s).ID) }
		good := add(fakeaws.Snapshot{})
		w.Zones.Edit(home+"b", func(z *fakeaws.Zone) { z.NoVolumes = true })
		for name, c := range map[string]struct {
			in   volumeInput
			want string
		}{
			"zero iops on gp2":  {volumeInput{Iops: n(0)}, "InvalidParameterCombination"},
			"dry run, bad iops": {volumeInput{Iops: n(0), DryRun: new(true)}, "InvalidParameterCombination"},
			"io1 without iops":  {volumeInput{VolumeType: "io1"}, "InvalidParameterCombination"},
			"throughput on io2": {volumeInput{VolumeType: "io2", Iops: n(100), Throughput: n(125)}, "InvalidParameterCombination"},
			"too few iops":      {volumeInput{VolumeType: "gp3", Iops: n(100)}, "InvalidParameterValue"},
			"too many for size": {volumeInput{VolumeType: "io1", Iops: n(1001)}, "InvalidParameterValue"},
			"high throughput":   {volumeInput{VolumeType: "gp3", Throughput: n(751)}, "InvalidParameterValue"},
			"unknown type":      {volumeInput{VolumeType: "gp9"}, "UnknownVolumeType"},
			"too small":         {volumeInput{SnapshotId: good, Size: n(19)}, "InvalidParameterValue"},
			"other region":      {volumeInput{AvailabilityZone: new(away + "a")}, "InvalidZone.NotFound"},
			"no capacity":       {volumeInput{AvailabilityZone: new(home + "b")}, "InsufficientVolumeCapacity"},
			"no snapshot":       {volumeInput{SnapshotId: new("snap-1")}, "InvalidSnapshot.NotFound"},
			"pending":           {volumeInput{SnapshotId: add(fakeaws.Snapshot{State: "pending"})}, "IncorrectState"},
			"archived":          {volumeInput{SnapshotId: add(fakeaws.Snapshot{Archived: true})}, "IncorrectState"},
			"decrypting":        {volumeInput{SnapshotId: add(fakeaws.Snapshot{Encrypted: true}), Encrypted: new(false)}, "InvalidParameterCombination"},
			"key alone":         {volumeInput{KmsKeyId: new("alias/x")}, "InvalidParameterDependency"},
			"rate refused":      {volumeInput{SnapshotId: good, VolumeInitializationRate: n(300)}, "VolumeLimitExceeded"},
			"rate too high":     {volumeInput{SnapshotId: good, VolumeInitializationRate: n(301)}, "InvalidParameterValue"},
			"rate on a blank":   {volumeInput{VolumeInitializationRate: n(100)}, "InvalidParameterCombination"},
			"reserved tag":      {volumeInput{TagSpecifications: tagSpec("volume", "aws:x", "")}, "InvalidParameterValue"},
			"snapshot's tags":   {volumeInput{TagSpecifications: tagSpec("snapshot", "x", "")}, "InvalidParameterValue"},
		} {
			if got := code(w.createVolume(c.in)); got != c.want {
				w.Errorf("%s: got %q, want %q", name, got, c.want)
			}
		}
		w.equal(len(w.Volumes.All()), 0)
	})
}

func TestClientTokenMakesOneVolumeAndIsThenBurnt(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		token := new("once")
		id := *must(w.createVolume(volumeInput{ClientToken: token})).VolumeId
		w.equal(*must(w.createVolume(volumeInput{ClientToken: token})).VolumeId, id)
		w.equal(code(w.createVolume(volumeInput{ClientToken: token, Size: n(21)})), "IdempotentParameterMismatch")
		must(w.deleteVolume(id))
		w.equal(code(w.createVolume(volumeInput{ClientToken: token})), "IdempotentParameterMismatch")
		w.equal(code(w.createVolume(volumeInput{ClientToken: token, AvailabilityZone: new(home + "b")})), "")
	})
}

func TestVolumeKey(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		own, other := w.Keys.Add(fakeaws.Key{}), w.Keys.Add(fakeaws.Key{Alias: "alias/other"})
		plain, sealed := w.Snapshots.Add(fakeaws.Snapshot{}).ID, w.Snapshots.Add(fakeaws.Snapshot{KMSKey: own.ARN}).ID
		key := func(in volumeInput) string { return w.volume(*must(w.createVolume(in)).VolumeId).KMSKey }
		w.equal(key(volumeInput{SnapshotId: &plain}), "")
		w.equal(key(volumeInput{SnapshotId: &sealed}), own.ARN)
		w.equal(key(volumeInput{SnapshotId: &plain, Encrypted: new(true)}), w.ManagedKey())
		w.equal(key(volumeInput{SnapshotId: &sealed, Encrypted: new(true), KmsKeyId: &other.Alias}), other.ARN)

		w.SetEncryptionByDefault(true, other.ID)
		w.equal(key(volumeInput{SnapshotId: &plain, Encrypted: new(false)}), other.ARN)
		w.equal(key(volumeInput{SnapshotId: &sealed}), own.ARN)
		w.equal(*must(w.ec2.GetEbsEncryptionByDefault(ctx, nil)).EbsEncryptionByDefault, true)
		w.equal(*must(w.ec2.GetEbsDefaultKmsKeyId(ctx, nil)).KmsKeyId, other.ARN)
	})
}

func TestVolumeWithABadKeyVanishes(t *testing.T) {
	inWorld(t, fakeaws.Settings{VolumeTime: time.Second}, func(w world) {
		for _, key := range []string{w.Keys.Add(fakeaws.Key{Disabled: true}).ARN, "alias/unknown"} {
			in := volumeInput{Encrypted: new(true), KmsKeyId: &key, ClientToken: new(key[len(key)-5:])}
			id := *must(w.createVolume(in)).VolumeId
			w.equal(code(w.describeVolume(id)), "")
			pass(time.Second)
			w.equal(code(w.describeVolume(id)), "InvalidVolume.NotFound")
			w.equal(code(w.createVolume(in)), "IdempotentParameterMismatch")
		}
	})
}

func TestAttachAndDetach(t *testing.T) {
	inWorld(t, fakeaws.Settings{DetachTime: time.Second}, func(w world) {
		host, far := w.Instances.Add(fakeaws.Instance{}).ID, w.Instances.Add(fakeaws.Instance{Zone: home + "b"}).ID
		id := w.Volumes.Add(fakeaws.Volume{}).ID
		attach := func(volume, to string) string {
			return code(w.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{VolumeId: &volume, InstanceId: &to, Device: new("/dev/xvdu")}))
		}
		detach := func(from string) string {
			return code(w.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &id, InstanceId: &from}))
		}
		w.equal(attach(id, far), "InvalidVolume.ZoneMismatch")
		w.equal(attach(id, host), "")
		w.equal(attach(id, host), "VolumeInUse")
		w.equal(attach(w.Volumes.Add(fakeaws.Volume{}).ID, host), "InvalidParameterValue")
		w.equal(code(w.deleteVolume(id)), "VolumeInUse")
		w.equal(w.volumeIDs(filter("attachment.instance-id", host)), []string{id})
		w.equal(detach(far), "InvalidAttachment.NotFound")
		w.equal(detach(host), "")
		w.equal(must(w.describeVolume(id)).Volumes[0].Attachments[0].State, types.VolumeAttachmentStateDetaching)
		pass(time.Second)
		w.equal(detach(host), "IncorrectState")
	})
}

func TestMountedVolumeStaysBusyUntilForced(t *testing.T) {
	var torn []string
	settings := fakeaws.Settings{OnForceDetach: func(v fakeaws.Volume, from string) { torn = []string{v.ID, from} }}
	inWorld(t, settings, func(w world) {
		host, id := w.Instances.Add(fakeaws.Instance{}).ID, w.Volumes.Add(fakeaws.Volume{}).ID
		w.equal(w.Attach(id, host, "/dev/xvdu"), nil)
		must(w.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &id}))
		pass(time.Hour)
		w.equal(w.volume(id).Attachment.State, "busy")
		must(w.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &id, Force: new(true)}))
		pass(0)
		w.equal(w.volume(id).State, "available")
		w.equal(torn, []string{id, host})
	})
}

func TestDryRunsChangeNothing(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		host, snap := w.Instances.Add(fakeaws.Instance{}).ID, w.Snapshots.Add(fakeaws.Snapshot{}).ID
		id, dry := w.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"a": "b"}}).ID, new(true)
		all := func() []string {
			return []string{
				code(w.createVolume(volumeInput{DryRun: dry})),
				code(w.ec2.DeleteVolume(ctx, &ec2.DeleteVolumeInput{DryRun: dry, VolumeId: &id})),
				code(w.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{DryRun: dry, VolumeId: &id, InstanceId: &host, Device: new("d")})),
				code(w.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{DryRun: dry, VolumeId: &id})),
				code(w.ec2.CreateTags(ctx, &ec2.CreateTagsInput{DryRun: dry, Resources: []string{id}, Tags: tagList("c", "d")})),
				code(w.ec2.DeleteTags(ctx, &ec2.DeleteTagsInput{DryRun: dry, Resources: []string{id}})),
				code(w.ec2.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{DryRun: dry, VolumeId: &id})),
				code(w.ec2.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{DryRun: dry, SnapshotId: &snap})),
				code(w.ec2.CopySnapshot(ctx, &ec2.CopySnapshotInput{DryRun: dry, SourceRegion: new(home), SourceSnapshotId: &snap})),
			}
		}
		before := w.Volumes.All()
		for _, got := range all() {
			w.equal(got, "DryRunOperation")
		}
		w.account.Deny(user, "ec2:*")
		for _, got := range all() {
			w.equal(got, "UnauthorizedOperation")
		}
		w.equal(w.Volumes.All(), before)
		w.equal(len(w.Snapshots.All()), 1)
		for _, call := range w.account.Calls() {
			w.equal(call.Mutating, false)
		}
	})
}
