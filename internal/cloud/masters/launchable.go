package masters

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const remake = "Run %s to make it again."

// Launchable looks for everything that the groups need to launch an instance and
// that nodeup needs to boot it. It returns a result for each thing that is wrong
// or could not be looked at.
func (f *Fleet) Launchable(ctx context.Context, groups []Group, access kops.Access, cache *store.Cache) []check.Result {
	found := make([][]check.Result, len(groups))
	boots := make([][]kops.Boot, len(groups))
	_ = wait.Each(groups, func(i int, g Group) error {
		found[i], boots[i] = f.launchable(ctx, g)
		return nil
	})
	found = append(found, kops.CheckBoots(ctx, slices.Concat(boots...), access, f.cfg, cache))
	// Groups share an AMI and a profile: say each thing once.
	var results []check.Result
	for _, result := range slices.Concat(found...) {
		if result.Status != "" && !slices.Contains(results, result) {
			results = append(results, result)
		}
	}
	return results
}

func (f *Fleet) launchable(ctx context.Context, g Group) (results []check.Result, boots []kops.Boot) {
	for _, subnet := range g.Subnets {
		results = append(results, f.checkSubnet(ctx, subnet, g))
	}
	launches, err := f.bootables(ctx, g)
	if errors.Is(err, errNoTemplate) {
		gone := check.Failed(check.Launch, "group %s cannot launch: %v", g.Name, err).On(g.Name).WithFix(remake, kops.Update())
		return append(results, gone), nil
	} else if err != nil {
		return append(results, notChecked("the launch template of", g.Name, err)), nil
	}
	for _, launch := range launches {
		results = append(results, f.checkImage(ctx, launch.Image).CausedBy(check.Image))
		if launch.Profile != "" {
			results = append(results, f.checkProfile(ctx, launch.Profile).CausedBy(check.Profile))
		}
		if launch.KeyPair != "" {
			results = append(results, f.checkKeyPair(ctx, launch.KeyPair))
		}
		for _, id := range launch.SecurityGroups {
			results = append(results, f.checkSecurityGroup(ctx, id))
		}
		if launch.boot != nil {
			boots = append(boots, *launch.boot)
		}
	}
	return results, boots
}

// notChecked is the result for a resource that could not be looked at. Each check
// below returns the zero Result when it finds nothing to say.
func notChecked(kind, id string, err error) check.Result {
	return check.Skip(check.Launch, "cannot look at %s %s: %s", kind, id, cloud.Brief(err)).On(id)
}

func presence(kind, id string, found bool, err error) check.Result {
	switch {
	case err != nil && !cloud.NotFound(err):
		return notChecked(kind, id, err)
	case !found:
		return check.Failed(check.Launch, "%s %s is gone, so no new instance can launch", kind, id).On(id).WithFix(remake, kops.Update())
	}
	return check.Result{}
}

func (f *Fleet) checkImage(ctx context.Context, id string) check.Result {
	if !strings.HasPrefix(id, "ami-") {
		return check.Skip(check.Launch, "image %q does not resolve to an AMI id", id).On(id)
	}
	// A deregistered AMI gives an empty list while instances still run from it.
	answer, err := f.ec2.DescribeImages(ctx, &ec2.DescribeImagesInput{ImageIds: []string{id}, IncludeDisabled: aws.Bool(true), IncludeDeprecated: aws.Bool(true)})
	state := "no longer published"
	switch {
	case err != nil && !cloud.NotFound(err) && cloud.Code(err) != "InvalidAMIID.Unavailable":
		return notChecked("AMI", id, err)
	case err == nil && len(answer.Images) > 0:
		if answer.Images[0].State == types.ImageStateAvailable {
			return check.Result{}
		}
		state = string(answer.Images[0].State)
	}
	return check.Failed(check.Launch, "AMI %s is %s, so an instance that stops cannot be replaced", id, state).On(id).
		WithFix("Do not scale anything down. Name a current image with `kops edit instancegroup`, then run %s.", kops.Update())
}

func (f *Fleet) checkProfile(ctx context.Context, name string) check.Result {
	answer, err := cloud.IAM(f.cfg).GetInstanceProfile(ctx, &iam.GetInstanceProfileInput{InstanceProfileName: &name})
	if err == nil && answer.InstanceProfile != nil && len(answer.InstanceProfile.Roles) == 0 {
		return check.Failed(check.Launch, "instance profile %s has no role, so its instances can neither read the state store nor attach volumes", name).
			On(name).WithFix("Run %s to put the role back.", kops.Update()).CuredBy(kops.UpdateCommand)
	}
	return presence("instance profile", name, err == nil, err)
}

func (f *Fleet) checkKeyPair(ctx context.Context, name string) check.Result {
	answer, err := f.ec2.DescribeKeyPairs(ctx, &ec2.DescribeKeyPairsInput{KeyNames: []string{name}})
	return presence("key pair", name, err == nil && len(answer.KeyPairs) > 0, err)
}

func (f *Fleet) checkSecurityGroup(ctx context.Context, id string) check.Result {
	answer, err := f.ec2.DescribeSecurityGroups(ctx, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{id}})
	return presence("security group", id, err == nil && len(answer.SecurityGroups) > 0, err)
}

func (f *Fleet) checkSubnet(ctx context.Context, id string, g Group) check.Result {
	answer, err := f.ec2.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{SubnetIds: []string{id}})
	if err != nil || len(answer.Subnets) == 0 {
		return presence("subnet", id, false, err)
	}
	// The address of a stopped master comes free, but something else may take it.
	subnet := answer.Subnets[0]
	if free := aws.ToInt32(subnet.AvailableIpAddressCount); free == 0 && !aws.ToBool(subnet.Ipv6Native) {
		return check.Failed(check.Launch, "subnet %s of group %s has no free address", id, g.Name).On(id).
			WithFix("Free some addresses in the subnet, for instance by deleting unused network interfaces.")
	}
	return check.Result{}
}
