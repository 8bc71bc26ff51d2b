//go:build e2e

package fakeaws_test

import (
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

func (s *suite) run() map[string]string {
	s.answers = map[string]string{}
	for _, part := range []func(){s.volumes, s.tags, s.snapshots, s.attachments, s.launching, s.network, s.objects, s.groups} {
		part()
	}
	return s.answers
}

func (s *suite) newVolume(in volumeInput) string { return *must(s.createVolume(in)).VolumeId }
func (s *suite) look(id string) types.Volume     { return must(s.describeVolume(id)).Volumes[0] }

func (s *suite) volumes() {
	out := must(s.createVolume(volumeInput{VolumeType: "gp3", Iops: n(4000), Throughput: n(200), TagSpecifications: tagSpec("volume", "a", "<&>")}))
	s.note("new volume", out.State, out.Size, out.AvailabilityZone, tagMap(out.Tags))
	v := s.look(*out.VolumeId)
	s.note("described volume", v.State, v.VolumeType, v.Iops, v.Throughput, v.Encrypted, len(v.Attachments), tagMap(v.Tags))
	v = s.look(s.newVolume(volumeInput{}))
	s.note("default type", v.VolumeType)
	s.note("iops of gp2", v.Iops)
	s.note("iops sent for gp2", code(s.createVolume(volumeInput{Iops: n(100)})))
	s.note("unknown zone", code(s.createVolume(volumeInput{AvailabilityZone: new("nowhere-1a")})))
	s.note("encrypted volume", strings.HasPrefix(*s.look(s.newVolume(volumeInput{Encrypted: new(true)})).KmsKeyId, "arn:aws:kms:"))
	s.note("volume with a bad key", code(s.describeVolume(s.newVolume(volumeInput{Encrypted: new(true), KmsKeyId: new("alias/none")}))))
	once := volumeInput{ClientToken: new("t")}
	first := s.newVolume(once)
	s.note("same token, same volume", s.newVolume(once) == first)
	s.note("dry run", code(s.createVolume(volumeInput{DryRun: new(true)})))
	s.note("delete volume", code(s.deleteVolume(*v.VolumeId)))
	s.note("deleted volume", code(s.describeVolume(*v.VolumeId)), code(s.deleteVolume(*v.VolumeId)), len(s.volumeIDs(filter("volume-id", *v.VolumeId))))
	s.note("encryption by default", must(s.ec2.GetEbsEncryptionByDefault(ctx, nil)).EbsEncryptionByDefault)
	s.note("default key", code(s.ec2.GetEbsDefaultKmsKeyId(ctx, nil)))
}

func (s *suite) tags() {
	id := s.newVolume(volumeInput{TagSpecifications: tagSpec("volume", "x", "1", "y", "2", "z", "3")})
	must(s.createTags(id, "x", "pro*", "empty", ""))
	s.note("overwritten tag", tagMap(s.look(id).Tags))
	count := func(filters ...types.Filter) int { return len(s.volumeIDs(filters...)) }
	s.note("tag filters", count(filter("tag:y", "2")), count(filter("tag:y", "9", "2")), count(filter("tag:y", "2"), filter("tag:z", "9")), count(filter("tag:Y", "2")))
	s.note("wildcards", count(filter("tag:x", "p*")), count(filter("tag:x", "pr?*")), count(filter("tag-key", "emp*")))
	s.note("escaped wildcard", count(filter("tag:x", `pro\*`)))
	s.note("question mark for nothing", count(filter("tag:y", "2?")))
	s.note("several tag keys", count(filter("tag-key", "absent", "y")))
	s.note("unknown filter", code(s.ec2.DescribeVolumes(ctx, &ec2.DescribeVolumesInput{Filters: []types.Filter{filter("colour", "red")}})))
	must(s.deleteTags(id, append(tagList("y", "other", "z", "3", "absent", "1"), types.Tag{Key: new("x")})...))
	s.note("deleted tags", tagMap(s.look(id).Tags))
	must(s.deleteTags(id, tagList("y", "")...))
	s.note("delete by an empty value", tagMap(s.look(id).Tags))
	s.note("delete with no tags", code(s.deleteTags(id)) == "", len(s.look(id).Tags))
	s.note("reserved key", code(s.createTags(s.newVolume(volumeInput{}), "aws:x", "1")))
	s.note("tag an unknown volume", code(s.createTags("vol-0123456789abcdef0", "x", "1")))
	var many []string
	for i := range 51 {
		many = append(many, strconv.Itoa(i), "v")
	}
	s.note("51 tags", code(s.createTags(id, many...)))
}

func (s *suite) snapshots() {
	volume := s.newVolume(volumeInput{Size: n(8)})
	out := must(s.createSnapshot(volume, "set", "1"))
	id := *out.SnapshotId
	s.note("new snapshot", out.State, out.VolumeSize, tagMap(out.Tags))
	snap := s.describeSnapshot(id)
	s.note("described snapshot", snap.State, snap.Progress, *snap.VolumeId == volume, snap.OwnerId, snap.Encrypted, tagMap(snap.Tags))
	s.note("storage tier", snap.StorageTier == types.StorageTierStandard)
	s.note("second snapshot at once", code(s.createSnapshot(volume)))
	found := must(s.ec2.DescribeSnapshots(ctx, &ec2.DescribeSnapshotsInput{
		OwnerIds: []string{"self"}, Filters: []types.Filter{filter("tag:set", "1"), filter("volume-id", volume), filter("status", "completed")},
	}))
	s.note("snapshot filters", len(found.Snapshots))
	restored := s.look(s.newVolume(volumeInput{SnapshotId: &id}))
	s.note("volume from a snapshot", restored.Size, *restored.SnapshotId == id, len(restored.Tags))
	s.note("volume smaller than its snapshot", code(s.createVolume(volumeInput{SnapshotId: &id, Size: n(1)})))
	copied := s.away.describeSnapshot(*must(s.away.ec2.CopySnapshot(ctx, &ec2.CopySnapshotInput{
		SourceRegion: new(home), SourceSnapshotId: &id, TagSpecifications: tagSpec("snapshot", "copy", "1"),
	})).SnapshotId)
	s.note("copy", copied.State, copied.VolumeSize, tagMap(copied.Tags))
	s.note("copy names the volume", *copied.VolumeId == volume)
	s.note("locked snapshots", code(s.ec2.DescribeLockedSnapshots(ctx, nil)))
	s.note("list blocks", code(s.ebs.ListSnapshotBlocks(ctx, &ebs.ListSnapshotBlocksInput{SnapshotId: &id})))
	s.note("delete snapshot", code(s.deleteSnapshot(id)))
	s.note("deleted snapshot", code(s.deleteSnapshot(id)), code(s.createVolume(volumeInput{SnapshotId: &id})))
}

func (s *suite) attachments() {
	id, host := s.newVolume(volumeInput{}), s.group().Instances[0].InstanceId
	attach := func(volume, device string) (*ec2.AttachVolumeOutput, error) {
		return s.ec2.AttachVolume(ctx, &ec2.AttachVolumeInput{VolumeId: &volume, InstanceId: host, Device: &device})
	}
	detach := &ec2.DetachVolumeInput{VolumeId: &id, InstanceId: host, Device: new("/dev/xvdu")}
	s.note("attach", must(attach(id, "/dev/xvdu")).State)
	v := s.look(id)
	s.note("attached volume", v.State, v.Attachments[0].State, v.Attachments[0].Device, v.Attachments[0].DeleteOnTermination)
	s.note("attachment filter", len(s.volumeIDs(filter("attachment.instance-id", *host), filter("volume-id", id))))
	s.note("delete an attached volume", code(s.deleteVolume(id)))
	s.note("attach across zones", code(attach(s.newVolume(volumeInput{AvailabilityZone: new(home + "b")}), "/dev/xvdv")))
	s.note("detach", must(s.ec2.DetachVolume(ctx, detach)).State, s.look(id).State)
	s.note("detach again", code(s.ec2.DetachVolume(ctx, detach)))
}

func (s *suite) launching() {
	i := must(s.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{
		Filters: []types.Filter{filter("tag:role", "master"), filter("instance-state-name", "running")},
	})).Reservations[0].Instances[0]
	s.note("instance", i.State.Name, i.State.Code, i.InstanceType, i.Placement.AvailabilityZone, *i.ImageId == s.image, tagMap(i.Tags)["aws:autoscaling:groupName"])
	s.note("unknown instance", code(s.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{"i-0123456789abcdef0"}})))
	s.note("console", code(s.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: i.InstanceId})))
	versions := func(name string) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
		return s.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{LaunchTemplateName: &name, Versions: []string{"$Latest"}})
	}
	v := must(versions(*masters)).LaunchTemplateVersions[0]
	s.note("template", v.VersionNumber, v.DefaultVersion, v.LaunchTemplateData.KeyName, v.LaunchTemplateData.IamInstanceProfile.Name)
	s.note("unknown template", code(versions("unknown")))
	s.note("image", must(s.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{s.image}})).Images[0].State)
	s.note("unknown image", code(s.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{"ami-0123456789abcdef0"}})))
	s.note("key pair", must(s.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{Filters: []types.Filter{filter("key-name", "ssh")}})).KeyPairs[0].KeyName)
	s.note("unknown key pair", code(s.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{"unknown"}})))
	profile := must(s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new("master")})).InstanceProfile
	s.note("profile", profile.Arn, profile.Roles[0].Arn)
	s.note("unknown profile", code(s.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new("unknown")})))
	s.note("caller", must(s.sts.GetCallerIdentity(ctx, nil)).Account)
}

func (s *suite) network() {
	subnet := must(s.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: []types.Filter{filter("subnet-id", s.subnet)}})).Subnets[0]
	s.note("subnet", subnet.AvailabilityZone, subnet.State, *subnet.VpcId == s.vpc, *subnet.AvailableIpAddressCount > 0)
	s.note("unknown subnet", code(s.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{"subnet-01234567"}})))
	groups := must(s.ec2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("group-id", s.securityGroup)}}))
	s.note("security group", len(groups.SecurityGroups))
	s.note("unknown security group", code(s.ec2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{"sg-01234567"}})))
	tables := func(filters ...types.Filter) []types.RouteTable {
		return must(s.ec2.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{Filters: filters})).RouteTables
	}
	s.note("main route table", tables(filter("vpc-id", s.vpc), filter("association.main", "true"))[0].Associations[0].Main)
	routes := tables(filter("association.subnet-id", s.subnet))[0].Routes
	s.note("routes", routes[0].GatewayId, routes[1].DestinationCidrBlock, *routes[1].NatGatewayId == s.nat, routes[1].State)
	s.note("NAT gateway", must(s.ec2.DescribeNatGateways(ctx, &ec2.DescribeNatGatewaysInput{Filter: []types.Filter{filter("nat-gateway-id", s.nat)}})).NatGateways[0].State)
	hosted := must(s.dns.ListHostedZonesByName(ctx, &route53.ListHostedZonesByNameInput{DNSName: new("example.com")})).HostedZones[0]
	s.note("hosted zone", hosted.Name, hosted.Config.PrivateZone, strings.HasPrefix(*hosted.Id, "/hostedzone/"))
	record := must(s.dns.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{
		HostedZoneId: hosted.Id, StartRecordName: new("api.example.com"), StartRecordType: "A", MaxItems: n(1),
	})).ResourceRecordSets[0]
	s.note("record", record.Name, record.Type, record.ResourceRecords[0].Value)
}

func (s *suite) objects() {
	star, wrong := new("*"), new(`"0"`)
	etag := must(s.put("d/lock", "1", nil, star)).ETag
	s.note("object", etag, must(s.get("d/lock")))
	s.note("head object", must(s.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new("d/lock")})).ContentLength)
	s.note("failed conditions", code(s.put("d/lock", "2", nil, star)), code(s.put("d/lock", "2", wrong, nil)), code(s.remove("d/lock", wrong)))
	s.note("conditions on no object", code(s.put("none", "2", etag, nil)), code(s.remove("none", etag)))
	s.note("missing object", code(s.get("none")), code(s.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: bucket, Key: new("none")})))
	must(s.put("a b+c", "", nil, nil))
	s.note("listing", s.list(s3.ListObjectsV2Input{MaxKeys: n(1)}), s.list(s3.ListObjectsV2Input{Delimiter: new("/")}), s.list(s3.ListObjectsV2Input{Prefix: new("d/")}))
	s.note("replace and delete by ETag", code(s.remove("d/lock", must(s.put("d/lock", "2", etag, nil)).ETag)))
	s.note("delete if it exists", code(s.remove("a b+c", star)))
	s.note("bucket region", must(s.s3.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: bucket})).BucketRegion)
	s.note("bucket from another region", code(s.away.s3.HeadBucket(ctx, &s3.HeadBucketInput{Bucket: bucket})))
	s.note("missing bucket", code(s.s3.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: new("none")})))
}

func (s *suite) groups() {
	g := s.group()
	host := *g.Instances[0].InstanceId
	s.note("group", g.MinSize, g.MaxSize, g.DesiredCapacity, g.AvailabilityZones, g.LaunchTemplate.LaunchTemplateName, g.LaunchTemplate.Version, g.Instances[0].LifecycleState)
	count := func(in autoscaling.DescribeAutoScalingGroupsInput) int {
		return len(must(s.scaling.DescribeAutoScalingGroups(ctx, &in)).AutoScalingGroups)
	}
	tagged := func(value string) int {
		return count(autoscaling.DescribeAutoScalingGroupsInput{Filters: []scalingtypes.Filter{{Name: new("tag:role"), Values: []string{value}}}})
	}
	s.note("group filters", tagged("master"), tagged("mast*"), count(autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{"none"}}))
	hook := must(s.scaling.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: masters})).LifecycleHooks[0]
	s.note("hook", hook.LifecycleHookName, hook.LifecycleTransition, hook.HeartbeatTimeout, hook.DefaultResult)
	s.note("scheduled actions", len(must(s.scaling.DescribeScheduledActions(ctx, &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: masters})).ScheduledUpdateGroupActions))
	s.note("launch configurations", len(must(s.scaling.DescribeLaunchConfigurations(ctx, nil)).LaunchConfigurations))
	s.note("refreshes", code(s.scaling.DescribeInstanceRefreshes(ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: masters})))
	s.note("activities", len(s.activities()))
	state := func() types.InstanceStateName {
		return must(s.ec2.DescribeInstances(ctx, &ec2.DescribeInstancesInput{InstanceIds: []string{host}})).Reservations[0].Instances[0].State.Name
	}
	s.note("scale to zero", s.resize(n(0), n(0), n(0)))
	s.note("instance under a hook", state())
	s.note("complete the hook", s.complete(host, "kops"))
	s.note("group at zero", state(), len(s.group().Instances))
	s.note("scale up by the minimum", s.resize(n(1), n(1), nil) == "", s.group().DesiredCapacity, len(s.group().Instances))
	s.note("desired above the maximum", s.resize(nil, nil, n(2)))
}
