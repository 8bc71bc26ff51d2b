package fakeaws_test

import (
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// allow gives the user a policy of Allow statements, each given without its braces.
func (w world) allow(statements ...string) {
	w.Helper()
	const open = `{"Effect": "Allow", `
	document := `{"Version": "2012-10-17", "Statement": [` + open + strings.Join(statements, "},"+open) + `}]}`
	if err := w.account.SetPolicy(user, []byte(document)); err != nil {
		w.Fatal(err)
	}
}

// oneCallEach returns the outcomes for EC2, Auto Scaling, S3, EBS, IAM, STS and Route 53.
func (w world) oneCallEach() []string {
	w.addBucket()
	w.Snapshots.Add(fakeaws.Snapshot{ID: "snap-1"})
	w.account.Profiles.Add(fakeaws.Profile{Name: "p"})
	return []string{
		code(w.ec2.DescribeVolumes(ctx, nil)),
		code(w.scaling.DescribeAutoScalingGroups(ctx, nil)),
		code(w.put("key", "", nil, nil)),
		code(w.ebs.ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: new("snap-1")})),
		code(w.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new("p")})),
		code(w.sts.GetCallerIdentity(ctx, nil)),
		code(w.dns.ListHostedZonesByName(ctx, nil)),
	}
}

func TestEachServiceRefusesInItsOwnWords(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		const expired, unknown, denied = "ExpiredToken", "InvalidClientTokenId", "AccessDenied"
		w.account.SetKeyState(user, fakeaws.KeyExpired)
		w.equal(w.oneCallEach(), []string{"RequestExpired", expired, expired, "ExpiredTokenException", expired, expired, expired})
		w.account.SetKeyState(user, fakeaws.KeyInvalid)
		w.equal(w.oneCallEach(), []string{"AuthFailure", unknown, "InvalidAccessKeyId", "UnrecognizedClientException", unknown, unknown, unknown})
		w.account.SetKeyState(user, fakeaws.KeyValid)
		w.account.Deny("", "*")
		w.equal(w.oneCallEach(), []string{"UnauthorizedOperation", denied, denied, "AccessDeniedException", denied, "", denied})
		w.account.Deny("")
		w.account.Deny("AKIDOTHER", "*")
		w.equal(w.oneCallEach(), make([]string, 7))
		w.equal(*must(w.sts.GetCallerIdentity(ctx, nil)).Account, fakeaws.AccountID)
	})
}

const unauthorized = "UnauthorizedOperation"

func TestSnapshotNeedsVolumeSnapshotAndTagging(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		ours, theirs := w.Volumes.Add(fakeaws.Volume{Tags: fakeaws.Tags{"cluster": "a"}}).ID, w.Volumes.Add(fakeaws.Volume{}).ID
		const (
			volume   = `"Action": "ec2:CreateSnapshot", "Resource": "arn:aws:ec2:*:*:volume/*", "Condition": {"StringEquals": {"ec2:ResourceTag/cluster": "a"}}`
			snapshot = `"Action": "ec2:CreateSnapshot", "Resource": "arn:aws:ec2:*::snapshot/*", "Condition": {"StringEquals": {"aws:RequestTag/set": "1"}}`
			tagging  = `"Action": "ec2:CreateTags", "Resource": "*", "Condition": {"StringEquals": {"ec2:CreateAction": "CreateSnapshot"}}`
		)
		for _, lacking := range [][]string{{snapshot, tagging}, {volume, tagging}, {volume, snapshot}} {
			w.allow(lacking...)
			w.equal(code(w.createSnapshot(ours, "set", "1")), unauthorized)
		}
		w.allow(volume, snapshot, tagging)
		w.equal(code(w.createSnapshot(theirs, "set", "1")), unauthorized)
		w.equal(code(w.createSnapshot(ours, "set", "2")), unauthorized)
		w.equal(code(w.createTags(ours, "set", "1")), unauthorized)
		w.equal(code(w.createSnapshot(ours, "set", "1")), "")
	})
}

func TestCallsOnTwoResourcesNeedBoth(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		snap, host := w.Snapshots.Add(fakeaws.Snapshot{}).ID, w.Instances.Add(fakeaws.Instance{}).ID
		attached := w.Volumes.Add(fakeaws.Volume{Attachment: fakeaws.Attachment{InstanceID: host}}).ID
		try := func(resources string) []string {
			w.allow(`"Action": "ec2:*", "Resource": [` + resources + `]`)
			return []string{
				code(w.createVolume(volumeInput{SnapshotId: &snap})),
				code(w.copyAway(ec2.CopySnapshotInput{SourceSnapshotId: &snap})),
				code(w.ec2.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &attached})),
			}
		}
		const targets, sources = `"*:volume/*", "arn:aws:ec2:eu-west-1::snapshot/*"`, `"*:instance/*", "arn:aws:ec2:us-east-1::snapshot/*"`
		w.equal(try(targets), []string{unauthorized, unauthorized, unauthorized})
		w.equal(try(sources), []string{unauthorized, unauthorized, unauthorized})
		w.equal(try(targets+","+sources), make([]string, 3))
	})
}

func TestPolicyLimitsTagKeysAndGroups(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.Volumes.Add(fakeaws.Volume{}).ID
		w.addMasters()
		w.allow(`"Action": "ec2:*Tags", "Resource": "*", "Condition": {"ForAllValues:StringLike": {"aws:TagKeys": "ours/*"}}`,
			`"Action": "autoscaling:Update*", "Resource": "*:autoScalingGroupName/masters", "Condition": {"StringEquals": {"autoscaling:ResourceTag/role": "master"}}`)
		w.equal(code(w.createTags(id, "ours/a", "")), "")
		w.equal(code(w.deleteTags(id, tagList("ours/a", "", "theirs", "")...)), unauthorized)
		w.equal(w.resize(n(1), nil, nil), "")
		w.Groups.Edit(*masters, func(g *fakeaws.Group) { g.Tags["role"] = "node" })
		w.equal(w.resize(n(1), nil, nil), "AccessDenied")
	})
}

func TestVolumeVanishesWithoutRightsOnItsKey(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		snap := w.Snapshots.Add(fakeaws.Snapshot{KMSKey: w.Keys.Add(fakeaws.Key{}).ARN}).ID
		const (
			all   = `"Action": "ec2:*", "Resource": "*"`
			use   = `"Action": ["kms:De*", "kms:Generate*"], "Resource": "*", "Condition": {"StringLike": {"kms:ViaService": "ec2.*.amazonaws.com"}}`
			grant = `"Action": "kms:CreateGrant", "Resource": "*", "Condition": {"Bool": {"kms:GrantIsForAWSResource": true}}`
		)
		state := func(statements ...string) string {
			w.allow(statements...)
			return w.volume(*must(w.createVolume(volumeInput{SnapshotId: &snap})).VolumeId).State
		}
		w.equal([]string{state(all, use), state(all, grant), state(all, use, grant)}, []string{"", "", "available"})
	})
}

func TestMissingKeyIsForbiddenToOneWhoCannotList(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addBucket()
		w.allow(`"Action": "s3:GetObject", "Resource": "arn:aws:s3:::state/*"`,
			`"Action": "s3:ListBucket", "Resource": "arn:aws:s3:::state", "Condition": {"StringLike": {"s3:prefix": "ours/*"}}`)
		w.equal([]string{code(w.get("ours/x")), code(w.get("theirs/x"))}, []string{"NoSuchKey", "AccessDenied"})
		w.equal(code(w.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: bucket, Prefix: new("ours/")})), "")
		w.equal(code(w.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: bucket})), "AccessDenied")
		w.equal(w.account.SetPolicy(user, nil), nil)
		w.equal(code(w.get("theirs/x")), "NoSuchKey")
	})
}
