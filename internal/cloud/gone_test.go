package cloud_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	key    = "AKIDTEST"
	region = "us-east-1"
	// byTag allows changes only to what is tagged as ours, and only with our name as the owner.
	byTag = `{"Version": "2012-10-17", "Statement": [
	  {"Effect": "Allow", "Action": ["ec2:Describe*", "autoscaling:Describe*"], "Resource": "*"},
	  {"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {
	    "StringEquals": {"aws:ResourceTag/owner": "us"}, "StringEqualsIfExists": {"aws:RequestTag/owner": ["", "us"]}}}]}`
)

func errorOf[T any](_ T, err error) error { return err }

func limitByTag(t *testing.T, account *fakeaws.Account) {
	t.Helper()
	if err := account.SetPolicy(key, []byte(byTag)); err != nil {
		t.Fatal(err)
	}
}

func TestDeniedMeansNotFoundOnlyForWhatIsGone(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		limitByTag(t, account)
		ctx, cfg, here := t.Context(), account.Config(key, region), account.Region(region)
		tags := cloud.TagList(map[string]string{"a": "b"})
		calls := func(volume, snapshot, group string) []error {
			return []error{
				errorOf(client.DeleteVolume(ctx, &ec2.DeleteVolumeInput{VolumeId: &volume})),
				errorOf(client.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &volume})),
				errorOf(client.CreateTags(ctx, &ec2.CreateTagsInput{Resources: []string{volume}, Tags: tags})),
				errorOf(client.DeleteTags(ctx, &ec2.DeleteTagsInput{Resources: []string{volume}, Tags: tags})),
				errorOf(client.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{VolumeId: &volume})),
				errorOf(client.DeleteSnapshot(ctx, &ec2.DeleteSnapshotInput{SnapshotId: &snapshot})),
				errorOf(client.CreateVolume(ctx, &ec2.CreateVolumeInput{SnapshotId: &snapshot, AvailabilityZone: aws.String(region + "a")})),
				errorOf(cloud.EC2(account.Config(key, "us-west-2")).CopySnapshot(ctx, &ec2.CopySnapshotInput{SourceRegion: aws.String(region), SourceSnapshotId: &snapshot})),
				errorOf(cloud.EBS(cfg).ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: &snapshot})),
				errorOf(cloud.AutoScaling(cfg).UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group})),
			}
		}
		for i, err := range calls("vol-0123456789abcdef0", "snap-0123456789abcdef0", "gone") {
			if !cloud.NotFound(err) && cloud.Code(err) != "ValidationError" || !cloud.Rejected(err) {
				t.Errorf("call %d on what is gone: %v", i, err)
			}
		}
		for _, call := range account.Calls() {
			if call.Mutating && call.Error != "UnauthorizedOperation" && call.Error != "AccessDenied" {
				t.Errorf("the account answered %s with %q, and should check permission first", call.Action, call.Error)
			}
		}
		theirs := calls(here.Volumes.Add(fakeaws.Volume{}).ID, here.Snapshots.Add(fakeaws.Snapshot{}).ID, here.Groups.Add(fakeaws.Group{Name: "theirs"}).Name)
		account.Deny(key, "*:Describe*")
		for i, err := range append(theirs, calls("vol-0123456789abcdef0", "snap-0123456789abcdef0", "gone")...) {
			if !cloud.Denied(err) {
				t.Errorf("call %d on what exists or cannot be looked for: %v", i, err)
			}
		}
	})
}

func TestTagsAreRemovedWhateverIAMSeesOfAMissingValue(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, client *ec2.Client) {
		limitByTag(t, account)
		account.Configure(func(s *fakeaws.Settings) { s.Unkindness.OpaqueTagValues = true })
		volumes := account.Region(region).Volumes
		id := volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"owner": "us", "Name": "a", "kept": "b"}}).ID
		_, err := client.DeleteTags(t.Context(), &ec2.DeleteTagsInput{Resources: []string{id}, Tags: cloud.TagKeys([]string{"owner", "Name", "absent"})})
		if left, _ := volumes.Get(id); err != nil || len(left.Tags) != 1 || left.Tags["kept"] != "b" {
			t.Errorf("%v; the tags are %v", err, left.Tags)
		}
	})
}

func TestBlocksOfANewSnapshotAreAwaited(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, _ *ec2.Client) {
		list := func(id string) (time.Duration, error) {
			began := time.Now()
			_, err := cloud.EBS(account.Config(key, region)).ListSnapshotBlocks(t.Context(), &ebs.ListSnapshotBlocksInput{SnapshotId: &id})
			return time.Since(began), err
		}
		account.Configure(func(s *fakeaws.Settings) { s.Unkindness.BlockLag = 20 * time.Second })
		if took, err := list(account.Region(region).Snapshots.Add(fakeaws.Snapshot{}).ID); err != nil || took < 20*time.Second {
			t.Errorf("a new snapshot, after %v: %v", took, err)
		}
		if took, err := list("snap-0123456789abcdef0"); !cloud.NotFound(err) || took > 0 {
			t.Errorf("a deleted snapshot, after %v: %v", took, err)
		}
		account.Configure(func(s *fakeaws.Settings) { s.Unkindness.BlockLag = time.Hour })
		if took, err := list(account.Region(region).Snapshots.Add(fakeaws.Snapshot{}).ID); !cloud.NotFound(err) || took > time.Minute {
			t.Errorf("a snapshot that never shows, after %v: %v", took, err)
		}
	})
}

func TestACopyHasItsTagsAndAShortPresignedURL(t *testing.T) {
	withAccount(t, func(t *testing.T, account *fakeaws.Account, _ *ec2.Client) {
		account.Configure(func(s *fakeaws.Settings) { s.Unkindness.MaxPresignedURL = 2048 })
		tags := map[string]string{}
		for _, name := range strings.Split("abcdefghijklmnopqrst", "") {
			tags[name] = strings.Repeat(name, 200)
		}
		source := account.Region(region).Snapshots.Add(fakeaws.Snapshot{}).ID
		reply, err := cloud.EC2(account.Config(key, "us-west-2")).CopySnapshot(t.Context(), &ec2.CopySnapshotInput{
			SourceRegion: aws.String(region), SourceSnapshotId: &source, Description: aws.String("copy"),
			TagSpecifications: []types.TagSpecification{{ResourceType: types.ResourceTypeSnapshot, Tags: cloud.TagList(tags)}},
		})
		if err != nil {
			t.Fatal(err)
		}
		if made, _ := account.Region("us-west-2").Snapshots.Get(*reply.SnapshotId); len(made.Tags) != len(tags) || made.Description != "copy" {
			t.Errorf("the copy is %+v", made)
		}
		presigned, err := url.Parse(account.Calls()[0].Params["PresignedUrl"])
		if err != nil || presigned.Query().Get("SourceSnapshotId") != source || presigned.Query().Get("DestinationRegion") != "us-west-2" {
			t.Errorf("the PresignedUrl is %v: %v", presigned, err)
		}
	})
}
