// Package masters finds a cluster's autoscaling groups and instances, says what
// they would launch, and scales them.
package masters

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

// The roles of a group.
const (
	RoleMaster    = "master"
	RoleAPIServer = "apiserver"
	RoleNode      = "node"
	RoleBastion   = "bastion"
)

// Fleet is one cluster's groups and instances.
type Fleet struct {
	cluster string
	cfg     aws.Config
	scaling *autoscaling.Client
	ec2     *ec2.Client
}

// Of returns the fleet of the named cluster. It makes no call.
func Of(cluster string, cfg aws.Config) *Fleet {
	cfg = cloud.Tune(cfg)
	return &Fleet{cluster, cfg, cloud.AutoScaling(cfg), cloud.EC2(cfg)}
}

// Size is how many instances a group is told to have.
type Size struct {
	Min     int32 `json:"min"`
	Max     int32 `json:"max"`
	Desired int32 `json:"desired"`
}

// Group is an autoscaling group.
type Group struct {
	Name string
	// InstanceGroup is kops's name for it.
	InstanceGroup string
	Role          string
	Size          Size
	Zones         []string
	Subnets       []string
	Suspended     []string
	// Deleting reports that the group is on its way out.
	Deleting bool
	// ProtectsNew reports that each instance that it launches is protected from scale-in.
	ProtectsNew bool
	// ClassicBalancers names the Classic Load Balancers that drain an instance before it stops.
	ClassicBalancers []string
	Instances        []GroupInstance
	Tags             map[string]string

	source types.AutoScalingGroup
}

// Has reports whether an instance is in the group.
func (g Group) Has(instance string) bool {
	return slices.ContainsFunc(g.Instances, func(s GroupInstance) bool { return s.Instance == instance })
}

// GroupInstance is an instance as its group sees it.
type GroupInstance struct {
	Instance string
	// Lifecycle is Auto Scaling's state, such as "InService" or "Terminating:Wait".
	Lifecycle string
	Protected bool
}

// Groups returns the groups of the masters, by name.
func (f *Fleet) Groups(ctx context.Context) ([]Group, error) {
	groups, err := f.AllGroups(ctx)
	return slices.DeleteFunc(groups, func(g Group) bool { return g.Role != RoleMaster }), err
}

// AllGroups returns the cluster's groups of every role, by name.
func (f *Fleet) AllGroups(ctx context.Context) ([]Group, error) {
	pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(f.scaling, &autoscaling.DescribeAutoScalingGroupsInput{
		Filters:    []types.Filter{{Name: aws.String("tag:" + volumetags.Cluster), Values: []string{f.cluster}}},
		MaxRecords: aws.Int32(100),
	})
	var groups []Group
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, fmt.Errorf("cannot list the groups of %s: %w", f.cluster, err)
		}
		for _, source := range page.AutoScalingGroups {
			if group := f.group(source); group.Tags[volumetags.Cluster] == f.cluster {
				groups = append(groups, group)
			}
		}
	}
	slices.SortFunc(groups, func(a, b Group) int { return strings.Compare(a.Name, b.Name) })
	return groups, nil
}

func (f *Fleet) group(source types.AutoScalingGroup) Group {
	g := Group{
		Name:     aws.ToString(source.AutoScalingGroupName),
		Size:     Size{aws.ToInt32(source.MinSize), aws.ToInt32(source.MaxSize), aws.ToInt32(source.DesiredCapacity)},
		Zones:    source.AvailabilityZones,
		Subnets:  strings.FieldsFunc(aws.ToString(source.VPCZoneIdentifier), func(r rune) bool { return r == ',' || r == ' ' }),
		Deleting: aws.ToString(source.Status) != "",
		Tags:     map[string]string{},
		source:   source,

		ProtectsNew:      aws.ToBool(source.NewInstancesProtectedFromScaleIn),
		ClassicBalancers: source.LoadBalancerNames,
	}
	for _, tag := range source.Tags {
		g.Tags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
	}
	for _, process := range source.SuspendedProcesses {
		g.Suspended = append(g.Suspended, aws.ToString(process.ProcessName))
	}
	for _, instance := range source.Instances {
		g.Instances = append(g.Instances, GroupInstance{aws.ToString(instance.InstanceId), string(instance.LifecycleState), aws.ToBool(instance.ProtectedFromScaleIn)})
	}
	g.Role, g.InstanceGroup = role(g.Tags), g.Tags["kops.k8s.io/instancegroup"]
	if g.InstanceGroup == "" { // kops before 1.15
		g.InstanceGroup = strings.TrimSuffix(strings.TrimSuffix(g.Name, "."+f.cluster), ".masters")
	}
	return g
}

func role(all map[string]string) string {
	for _, name := range []string{RoleMaster, RoleAPIServer, RoleNode, RoleBastion} {
		if _, ok := all[volumetags.RolePrefix+name]; ok {
			return name
		}
	}
	if _, ok := all[volumetags.RoleControlPlane]; ok {
		return RoleMaster
	}
	return ""
}

// Resize sets a group's sizes and nothing else.
func (f *Fleet) Resize(ctx context.Context, group string, size Size) error {
	_, err := f.scaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{
		AutoScalingGroupName: &group, MinSize: &size.Min, MaxSize: &size.Max, DesiredCapacity: &size.Desired,
	})
	if err != nil {
		return fmt.Errorf("cannot set group %s to %d: %w", group, size.Desired, err)
	}
	return nil
}
