package masters

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

// Instance is an EC2 instance of the cluster that is not terminated.
type Instance struct {
	ID   string
	Role string
	// State is EC2's, such as "running" or "shutting-down".
	State   string
	Zone    string
	Subnet  string
	Address string
	// PublicAddress is empty in a private subnet.
	PublicAddress string
	Image         string
	Launched      time.Time
	Tags          map[string]string
}

// Addresses returns those that the instance has, the private one first.
func (i Instance) Addresses() []string {
	return strings.Fields(i.Address + " " + i.PublicAddress)
}

// Running reports whether the instance is up.
func (i Instance) Running() bool { return i.State == string(types.InstanceStateNameRunning) }

// Leaving reports whether the instance is on its way down.
func (i Instance) Leaving() bool {
	return i.State == string(types.InstanceStateNameShuttingDown) || i.State == string(types.InstanceStateNameStopping)
}

// Stopped reports whether the instance is off and stays so until someone starts it.
func (i Instance) Stopped() bool { return i.State == string(types.InstanceStateNameStopped) }

// Group returns the autoscaling group that launched the instance, or "".
func (i Instance) Group() string { return i.Tags["aws:autoscaling:groupName"] }

// UnderKarpenter reports whether Karpenter launched the instance. The second tag is that of its early releases.
func (i Instance) UnderKarpenter() bool {
	return i.Tags["karpenter.sh/nodepool"] != "" || i.Tags["karpenter.sh/provisioner-name"] != ""
}

// Instances returns the masters, by id. It goes by their tags, because a master
// that was detached from its group can still hold or take a volume.
func (f *Fleet) Instances(ctx context.Context) ([]Instance, error) {
	return f.InstancesOf(ctx, RoleMaster)
}

// InstancesOf returns the instances of one role, by id.
func (f *Fleet) InstancesOf(ctx context.Context, role string) ([]Instance, error) {
	found, err := f.instances(ctx, cloud.Filter("tag-key", volumetags.RolePrefix+role))
	return slices.DeleteFunc(found, func(i Instance) bool { return i.Role != role }), err
}

// AllInstances returns the cluster's instances of every role, by id.
func (f *Fleet) AllInstances(ctx context.Context) ([]Instance, error) {
	return f.instances(ctx)
}

func (f *Fleet) instances(ctx context.Context, filters ...types.Filter) ([]Instance, error) {
	found, err := cloud.Instances(ctx, f.ec2, append(filters, cloud.Filter("tag:"+volumetags.Cluster, f.cluster))...)
	if err != nil {
		return nil, fmt.Errorf("cannot list the instances of %s: %w", f.cluster, err)
	}
	var instances []Instance
	for _, source := range found {
		all := cloud.TagMap(source.Tags)
		if source.State == nil || source.State.Name == types.InstanceStateNameTerminated || all[volumetags.Cluster] != f.cluster {
			continue
		}
		instance := Instance{
			ID:            aws.ToString(source.InstanceId),
			Role:          role(all),
			State:         string(source.State.Name),
			Subnet:        aws.ToString(source.SubnetId),
			Address:       aws.ToString(source.PrivateIpAddress),
			PublicAddress: aws.ToString(source.PublicIpAddress),
			Image:         aws.ToString(source.ImageId),
			Launched:      aws.ToTime(source.LaunchTime),
			Tags:          all,
		}
		if instance.Address == "" {
			instance.Address = aws.ToString(source.Ipv6Address)
		}
		if source.Placement != nil {
			instance.Zone = aws.ToString(source.Placement.AvailabilityZone)
		}
		instances = append(instances, instance)
	}
	slices.SortFunc(instances, func(a, b Instance) int { return strings.Compare(a.ID, b.ID) })
	return instances, nil
}
