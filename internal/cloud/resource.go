package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// resource is something that a call names.
type resource struct {
	id string
	// region is "" for the call's own.
	region string
	// absent is the error code with which the service says that it does not exist.
	absent string
	find   func(ctx context.Context, cfg aws.Config, id string) (bool, error)
}

func (r resource) exists(ctx context.Context, cfg aws.Config) (bool, error) {
	if r.region != "" {
		cfg.Region = r.region
	}
	return r.find(ctx, cfg, r.id)
}

// resourcesOf returns the existing resources that a call's input names.
func resourcesOf(input any) []resource {
	switch in := input.(type) {
	case *ec2.CreateTagsInput:
		return inEC2(in.Resources...)
	case *ec2.DeleteTagsInput:
		return inEC2(in.Resources...)
	case *ec2.CreateSnapshotInput:
		return inEC2(aws.ToString(in.VolumeId))
	case *ec2.DeleteSnapshotInput:
		return inEC2(aws.ToString(in.SnapshotId))
	case *ec2.CopySnapshotInput:
		return []resource{{aws.ToString(in.SourceSnapshotId), aws.ToString(in.SourceRegion), "InvalidSnapshot.NotFound", hasSnapshot}}
	case *ec2.CreateVolumeInput:
		return inEC2(aws.ToString(in.SnapshotId))
	case *ec2.DeleteVolumeInput:
		return inEC2(aws.ToString(in.VolumeId))
	case *ec2.DetachVolumeInput:
		return inEC2(aws.ToString(in.VolumeId), aws.ToString(in.InstanceId))
	case *ec2.GetConsoleOutputInput:
		return inEC2(aws.ToString(in.InstanceId))
	case *ebs.ListSnapshotBlocksInput:
		return inEBS(in.SnapshotId)
	case *ebs.GetSnapshotBlockInput:
		return inEBS(in.SnapshotId)
	case *ebs.CompleteSnapshotInput:
		return inEBS(in.SnapshotId)
	case *autoscaling.UpdateAutoScalingGroupInput:
		return inAutoScaling(in.AutoScalingGroupName)
	case *autoscaling.CompleteLifecycleActionInput:
		return inAutoScaling(in.AutoScalingGroupName)
	}
	return nil
}

func inEC2(ids ...string) []resource {
	var resources []resource
	for _, id := range ids {
		switch prefix, _, _ := strings.Cut(id, "-"); prefix {
		case "vol":
			resources = append(resources, resource{id: id, absent: "InvalidVolume.NotFound", find: hasVolume})
		case "snap":
			resources = append(resources, resource{id: id, absent: "InvalidSnapshot.NotFound", find: hasSnapshot})
		case "i":
			resources = append(resources, resource{id: id, absent: "InvalidInstanceID.NotFound", find: hasInstance})
		}
	}
	return resources
}

func inEBS(snapshot *string) []resource {
	return []resource{{id: aws.ToString(snapshot), absent: "ResourceNotFoundException", find: hasSnapshot}}
}

func inAutoScaling(group *string) []resource {
	return []resource{{id: aws.ToString(group), absent: "ValidationError", find: hasGroup}}
}

// hasVolume does not count a volume that is being deleted, whose tags may be gone already.
func hasVolume(ctx context.Context, cfg aws.Config, id string) (bool, error) {
	found, err := Volumes(ctx, ec2.NewFromConfig(cfg), Filter("volume-id", id))
	return slices.ContainsFunc(found, func(v types.Volume) bool {
		return v.State != types.VolumeStateDeleting && v.State != types.VolumeStateDeleted
	}), err
}

func hasInstance(ctx context.Context, cfg aws.Config, id string) (bool, error) {
	found, err := Instances(ctx, ec2.NewFromConfig(cfg), Filter("instance-id", id))
	return len(found) > 0, err
}

func hasSnapshot(ctx context.Context, cfg aws.Config, id string) (bool, error) {
	found, err := findSnapshot(ctx, cfg, id)
	return found != nil, err
}

func findSnapshot(ctx context.Context, cfg aws.Config, id string) (*types.Snapshot, error) {
	input := &ec2.DescribeSnapshotsInput{Filters: []types.Filter{Filter("snapshot-id", id)}}
	for pages := ec2.NewDescribeSnapshotsPaginator(ec2.NewFromConfig(cfg), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		if len(page.Snapshots) > 0 {
			return &page.Snapshots[0], nil
		}
	}
	return nil, nil
}

func hasGroup(ctx context.Context, cfg aws.Config, name string) (bool, error) {
	input := &autoscaling.DescribeAutoScalingGroupsInput{AutoScalingGroupNames: []string{name}}
	for pages := autoscaling.NewDescribeAutoScalingGroupsPaginator(autoscaling.NewFromConfig(cfg), input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return false, err
		}
		if len(page.AutoScalingGroups) > 0 {
			return true, nil
		}
	}
	return false, nil
}
