package fakeaws_test

import (
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/route53"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func TestDescribeInstances(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id, volume := w.addMasters(), w.Volumes.Add(fakeaws.Volume{}).ID
		w.Instances.Add(fakeaws.Instance{State: "stopped", Tags: fakeaws.Tags{"role": "master"}})
		w.equal(w.Attach(volume, id, "/dev/xvdu"), nil)
		w.Instances.Edit(id, func(i *fakeaws.Instance) { i.Console = "login:" })
		in := &ec2.DescribeInstancesInput{Filters: []types.Filter{filter("tag:role", "master"), filter("instance-state-name", "running")}}
		found := must(w.ec2.DescribeInstances(ctx, in)).Reservations
		i := found[0].Instances[0]
		w.equal([]any{len(found), *i.InstanceId, i.State.Name, *i.PrivateIpAddress, *i.VpcId, *i.BlockDeviceMappings[0].Ebs.VolumeId},
			[]any{1, id, types.InstanceStateNameRunning, "172.20.0.10", "vpc-1", volume})
		w.equal(*must(w.ec2.GetConsoleOutput(ctx, &ec2.GetConsoleOutputInput{InstanceId: &id})).Output, "bG9naW46")
	})
}

func TestImagesHideInThreeWays(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		id := w.addMasters()
		byID := ec2.DescribeImagesInput{ImageIds: []string{"ami-1"}}
		count := func(in ec2.DescribeImagesInput) int { return len(must(w.ec2.DescribeImages(ctx, &in)).Images) }

		w.Images.Edit("ami-1", func(i *fakeaws.Image) { i.Deprecated = time.Now().Add(-time.Hour) })
		w.equal([]int{count(byID), count(ec2.DescribeImagesInput{Filters: []types.Filter{filter("image-id", "ami-1")}})}, []int{1, 0})

		w.Images.Edit("ami-1", func(i *fakeaws.Image) { i.State = "disabled" })
		w.equal([]int{count(byID), count(ec2.DescribeImagesInput{ImageIds: byID.ImageIds, IncludeDisabled: new(true)})}, []int{0, 1})

		w.Images.Edit("ami-1", func(i *fakeaws.Image) { i.State = "deregistered" })
		w.equal(count(byID), 0)
		w.Terminate(id)
		w.equal(code(w.ec2.DescribeImages(ctx, &byID)), "InvalidAMIID.NotFound")
	})
}

func TestTemplateVersions(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.addMasters()
		w.Images.Add(fakeaws.Image{ID: "ami-2", Alias: "/ubuntu"})
		w.Templates.Edit("lt-1", func(t *fakeaws.Template) {
			t.Versions = append(t.Versions, fakeaws.Launch{ImageID: "resolve:ssm:/ubuntu", UserData: "hi", SecurityGroups: []string{"sg-2"}})
		})
		describe := func(version string, resolve bool) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
			return w.ec2.DescribeLaunchTemplateVersions(ctx, &ec2.DescribeLaunchTemplateVersionsInput{
				LaunchTemplateName: masters, Versions: []string{version}, ResolveAlias: &resolve,
			})
		}
		data := func(version string, resolve bool) *types.ResponseLaunchTemplateData {
			return must(describe(version, resolve)).LaunchTemplateVersions[0].LaunchTemplateData
		}
		first, second := data("$Default", false), data("2", false)
		w.equal([]any{*first.IamInstanceProfile.Name, first.NetworkInterfaces[0].Groups}, []any{"master", []string{"sg-1"}})
		w.equal([]any{*second.ImageId, *second.UserData, second.SecurityGroupIds}, []any{"resolve:ssm:/ubuntu", "aGk=", []string{"sg-2"}})
		w.equal(*data("$Latest", true).ImageId, "ami-2")
		w.equal(code(describe("3", false)), "InvalidLaunchTemplateId.VersionNotFound")
	})
}

func TestRouteThroughADeletedGatewayIsABlackHole(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		nat := w.NATGateways.Add(fakeaws.NATGateway{}).ID
		w.RouteTables.Add(fakeaws.RouteTable{Main: true, Routes: []fakeaws.Route{{Destination: "0.0.0.0/0", Target: "igw-1"}}})
		w.RouteTables.Add(fakeaws.RouteTable{Subnets: []string{"subnet-1"}, Routes: []fakeaws.Route{{Destination: "0.0.0.0/0", Target: nat}}})
		route := func(f types.Filter) types.Route {
			return must(w.ec2.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{Filters: []types.Filter{f}})).RouteTables[0].Routes[0]
		}
		private := filter("association.subnet-id", "subnet-1")
		w.equal(*route(filter("association.main", "true")).GatewayId, "igw-1")
		w.equal([]any{*route(private).NatGatewayId, route(private).State}, []any{nat, types.RouteStateActive})
		w.NATGateways.Edit(nat, func(g *fakeaws.NATGateway) { g.State = "deleted" })
		w.equal(route(private).State, types.RouteStateBlackhole)
		gateways := must(w.ec2.DescribeNatGateways(ctx, &ec2.DescribeNatGatewaysInput{Filter: []types.Filter{filter("nat-gateway-id", nat)}}))
		w.equal(gateways.NatGateways[0].State, types.NatGatewayStateDeleted)
	})
}

func TestWhatALaunchNeedsCanBeLookedUp(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		look := func() []string {
			return []string{
				code(w.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{"subnet-1"}})),
				code(w.ec2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{"sg-1"}})),
				code(w.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{"ssh"}})),
				code(w.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new("master")})),
			}
		}
		w.equal(look(), []string{"InvalidSubnetID.NotFound", "InvalidGroup.NotFound", "InvalidKeyPair.NotFound", "NoSuchEntity"})
		w.addMasters()
		w.equal(look(), make([]string, 4))
		w.equal(*must(w.ec2.DescribeSubnets(ctx, nil)).Subnets[0].AvailableIpAddressCount > 0, true)
		w.equal(*must(w.ec2.DescribeSecurityGroups(ctx, nil)).SecurityGroups[0].GroupId, "sg-1")
		w.equal(*must(w.ec2.DescribeKeyPairs(ctx, nil)).KeyPairs[0].KeyName, "ssh")
		profile := must(w.iam.GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: new("master")}))
		w.equal(*profile.InstanceProfile.Roles[0].RoleName, "role")
	})
}

func TestRoute53StartsAtANameAndDoesNotFilter(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		w.account.HostedZones.Add(fakeaws.HostedZone{Name: "alpha.com"})
		w.account.HostedZones.Add(fakeaws.HostedZone{Name: "example.com", Records: []fakeaws.Record{
			{Name: "www.example.com", Type: "A", Alias: "lb.example.net"},
			{Name: "api.example.com", Type: "A", Values: []string{"203.0.113.123"}},
		}})
		zones := must(w.dns.ListHostedZonesByName(ctx, &route53.ListHostedZonesByNameInput{DNSName: new("beta.com")})).HostedZones
		w.equal([]any{len(zones), *zones[0].Name}, []any{1, "example.com."})

		in := &route53.ListResourceRecordSetsInput{HostedZoneId: zones[0].Id, MaxItems: n(1)}
		page := must(w.dns.ListResourceRecordSets(ctx, in))
		w.equal([]any{*page.ResourceRecordSets[0].ResourceRecords[0].Value, page.IsTruncated}, []any{"203.0.113.123", true})
		in.StartRecordName, in.StartRecordType = page.NextRecordName, page.NextRecordType
		w.equal(*must(w.dns.ListResourceRecordSets(ctx, in)).ResourceRecordSets[0].AliasTarget.DNSName, "lb.example.net.")
		w.equal(code(w.dns.ListResourceRecordSets(ctx, &route53.ListResourceRecordSetsInput{HostedZoneId: new("Z1")})), "NoSuchHostedZone")
	})
}

func TestTablesHandOutCopies(t *testing.T) {
	inWorld(t, fakeaws.Settings{}, func(w world) {
		tags := fakeaws.Tags{"a": "1"}
		v := w.Volumes.Add(fakeaws.Volume{Tags: tags})
		tags["b"], v.Tags["c"], w.volume(v.ID).Tags["d"], w.Volumes.All()[0].Tags["e"] = "", "", "", ""
		w.equal(w.volume(v.ID).Tags, fakeaws.Tags{"a": "1"})
	})
}
