//go:build e2e

package fakeaws_test

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scalingtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	dnstypes "github.com/aws/aws-sdk-go-v2/service/route53/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/moto"
)

// difference is a step that moto answers otherwise, and why the sandbox keeps its own answer.
type difference struct{ sandbox, moto, why string }

// TestE2EAgainstMoto runs one suite against both emulations. They must agree,
// except in exactly the ways that differences lists.
func TestE2EAgainstMoto(t *testing.T) {
	ours, theirs := furnishSandbox(t).run(), furnishMoto(t).run()
	for step, got := range ours {
		switch known, listed := differences[step]; {
		case listed && (got != known.sandbox || theirs[step] != known.moto):
			t.Errorf("%s: sandbox %q and moto %q, but listed as %q and %q because %s", step, got, theirs[step], known.sandbox, known.moto, known.why)
		case !listed && got != theirs[step]:
			t.Errorf("%s: sandbox %q, moto %q", step, got, theirs[step])
		}
	}
	for step := range differences {
		if _, ran := ours[step]; !ran {
			t.Errorf("%s is listed as a difference but is not a step", step)
		}
	}
	t.Logf("%d steps, %d known differences", len(ours), len(differences))
}

// suite is an emulation with the resources that the sandbox has no calls to create.
type suite struct {
	clients
	away                                   clients
	image, subnet, securityGroup, nat, vpc string
	answers                                map[string]string
}

func furnishSandbox(t *testing.T) *suite {
	a := fakeaws.New(fakeaws.Settings{})
	w := world{T: t, Region: a.Region(home), account: a}
	w.addMasters(fakeaws.Hook{Name: "kops", Result: "ABANDON"})
	w.addBucket()
	nat := w.NATGateways.Add(fakeaws.NATGateway{SubnetID: "subnet-1"}).ID
	w.RouteTables.Add(fakeaws.RouteTable{VPC: "vpc-1", Main: true})
	w.RouteTables.Add(fakeaws.RouteTable{VPC: "vpc-1", Subnets: []string{"subnet-1"}, Routes: []fakeaws.Route{
		{Destination: "172.20.0.0/16", Target: "local"}, {Destination: "0.0.0.0/0", Target: nat},
	}})
	a.HostedZones.Add(fakeaws.HostedZone{Name: "example.com", Records: []fakeaws.Record{{Name: "api.example.com", Type: "A", Values: []string{"203.0.113.123"}}}})
	return &suite{
		clients: serveOnLoopback(t, a), away: w.away(),
		image: "ami-1", subnet: "subnet-1", securityGroup: "sg-1", nat: nat, vpc: "vpc-1",
	}
}

func furnishMoto(t *testing.T) *suite {
	url := moto.Start(t)
	s := &suite{clients: newClients(moto.Config(url, home)), away: newClients(moto.Config(url, away))}
	s.furnishNetwork()
	must(s.s3.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: bucket}))
	must(s.iam.CreateInstanceProfile(ctx, &iam.CreateInstanceProfileInput{InstanceProfileName: new("master")}))
	must(s.iam.CreateRole(ctx, &iam.CreateRoleInput{RoleName: new("role"), AssumeRolePolicyDocument: new("{}")}))
	must(s.iam.AddRoleToInstanceProfile(ctx, &iam.AddRoleToInstanceProfileInput{InstanceProfileName: new("master"), RoleName: new("role")}))
	must(s.ec2.CreateKeyPair(ctx, &ec2.CreateKeyPairInput{KeyName: new("ssh")}))
	s.image = *must(s.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{Owners: []string{"amazon"}})).Images[0].ImageId
	template := must(s.ec2.CreateLaunchTemplate(ctx, &ec2.CreateLaunchTemplateInput{LaunchTemplateName: masters, LaunchTemplateData: &types.RequestLaunchTemplateData{
		ImageId: &s.image, InstanceType: "t3.medium", KeyName: new("ssh"),
		IamInstanceProfile: &types.LaunchTemplateIamInstanceProfileSpecificationRequest{Name: new("master")},
	}}))
	must(s.scaling.CreateAutoScalingGroup(ctx, &autoscaling.CreateAutoScalingGroupInput{
		AutoScalingGroupName: masters, MinSize: n(1), MaxSize: n(1), VPCZoneIdentifier: &s.subnet,
		LaunchTemplate: &scalingtypes.LaunchTemplateSpecification{LaunchTemplateId: template.LaunchTemplate.LaunchTemplateId, Version: new("$Latest")},
		Tags:           []scalingtypes.Tag{{Key: new("role"), Value: new("master"), PropagateAtLaunch: new(true)}},
	}))
	must(s.scaling.PutLifecycleHook(ctx, &autoscaling.PutLifecycleHookInput{
		AutoScalingGroupName: masters, LifecycleHookName: new("kops"), LifecycleTransition: new("autoscaling:EC2_INSTANCE_TERMINATING"),
	}))
	return s
}

func (s *suite) furnishNetwork() {
	block := new("172.20.0.0/16")
	s.vpc = *must(s.ec2.CreateVpc(ctx, &ec2.CreateVpcInput{CidrBlock: block})).Vpc.VpcId
	s.subnet = *must(s.ec2.CreateSubnet(ctx, &ec2.CreateSubnetInput{VpcId: &s.vpc, CidrBlock: new("172.20.0.0/20"), AvailabilityZone: new(zone)})).Subnet.SubnetId
	s.securityGroup = *must(s.ec2.CreateSecurityGroup(ctx, &ec2.CreateSecurityGroupInput{VpcId: &s.vpc, GroupName: masters, Description: masters})).GroupId
	s.nat = *must(s.ec2.CreateNatGateway(ctx, &ec2.CreateNatGatewayInput{SubnetId: &s.subnet})).NatGateway.NatGatewayId
	table := must(s.ec2.CreateRouteTable(ctx, &ec2.CreateRouteTableInput{VpcId: &s.vpc})).RouteTable.RouteTableId
	must(s.ec2.AssociateRouteTable(ctx, &ec2.AssociateRouteTableInput{RouteTableId: table, SubnetId: &s.subnet}))
	must(s.ec2.CreateRoute(ctx, &ec2.CreateRouteInput{RouteTableId: table, DestinationCidrBlock: new("0.0.0.0/0"), NatGatewayId: &s.nat}))
	hosted := must(s.dns.CreateHostedZone(ctx, &route53.CreateHostedZoneInput{Name: new("example.com"), CallerReference: new("1")}))
	must(s.dns.ChangeResourceRecordSets(ctx, &route53.ChangeResourceRecordSetsInput{HostedZoneId: hosted.HostedZone.Id, ChangeBatch: &dnstypes.ChangeBatch{
		Changes: []dnstypes.Change{{Action: "CREATE", ResourceRecordSet: &dnstypes.ResourceRecordSet{
			Name: new("api.example.com"), Type: "A", TTL: new(int64(60)), ResourceRecords: []dnstypes.ResourceRecord{{Value: new("203.0.113.123")}},
		}}},
	}}))
}

// note records a step's answer, with pointers followed. An empty answer, which
// is the code of a call that succeeded, becomes "ok".
func (s *suite) note(step string, values ...any) {
	var words []string
	for _, value := range values {
		v := reflect.Indirect(reflect.ValueOf(value))
		if v.IsValid() {
			words = append(words, fmt.Sprint(v))
		} else {
			words = append(words, "nil")
		}
	}
	s.answers[step] = cmp.Or(strings.Join(words, " "), "ok")
}

// crash is how moto answers what it does not implement.
const crash = "HTTP 500"

// differences holds for moto 5.1.22, the version that .ci/install pins.
var differences = map[string]difference{
	"iops of gp2":                      {"100", "nil", "EC2 reports the baseline of gp2"},
	"iops sent for gp2":                {"InvalidParameterCombination", "InvalidParameterDependency", "users of EC2 report this code"},
	"unknown zone":                     {"InvalidZone.NotFound", "ok", "moto does not check zones"},
	"volume with a bad key":            {"InvalidVolume.NotFound", "ok", "EC2 checks the key after it replies, and deletes the volume"},
	"same token, same volume":          {"true", "false", "moto ignores client tokens"},
	"volume smaller than its snapshot": {"InvalidParameterValue", "ok", "moto does not compare the sizes"},
	"attach across zones":              {"InvalidVolume.ZoneMismatch", "ok", "a volume attaches only within its zone"},
	"detach again":                     {"IncorrectState", "InvalidAttachment.NotFound", "public code expects this of EC2 for an available volume"},

	"escaped wildcard":          {"1", "0", "moto matches with shell patterns, which have no backslash"},
	"question mark for nothing": {"1", "0", "EC2's guide says that ? is zero or one character"},
	"several tag keys":          {"1", "0", "the values of a filter are alternatives"},
	"unknown filter":            {"InvalidParameterValue", crash, "moto takes it for a filter that it lacks"},
	"delete with no tags":       {"true 0", "true 2", "EC2 deletes every user tag when none is named"},
	"reserved key":              {"InvalidParameterValue", "ok", "keys that start with aws: cannot be set"},

	"second snapshot at once": {"SnapshotCreationPerVolumeRateExceeded", "ok", "moto has no rate limits"},
	"storage tier":            {"true", "false", "moto has no storage tiers"},
	"copy names the volume":   {"false", "true", "the volume id of a copy is a dummy"},
	"list blocks":             {"ok", crash, "moto serves blocks only of snapshots made with StartSnapshot"},

	"delete if it exists":        {"ok", "PreconditionFailed", "S3 takes If-Match: * on a delete"},
	"bucket from another region": {"MovedPermanently", "ok", "moto serves every bucket from every region"},

	"activities":                {"1", "0", "moto records no activities"},
	"instance under a hook":     {"running", "terminated", "moto stores lifecycle hooks but does not run them"},
	"desired above the maximum": {"ValidationError", "ok", "moto does not compare the sizes"},

	"default key":       {"ok", crash, "moto lacks the call"},
	"locked snapshots":  {"ok", crash, "moto lacks the call"},
	"refreshes":         {"ok", crash, "moto lacks the call"},
	"complete the hook": {"ok", crash, "moto lacks the call"},
}
