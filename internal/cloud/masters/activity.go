package masters

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
)

// Hook is a lifecycle hook that holds a terminating instance.
type Hook struct {
	Name    string
	Timeout time.Duration
}

// KopsHook returns the name of the termination hook that kops puts on a group.
// Its handler runs inside the cluster, so with the API down nobody completes it.
func (g Group) KopsHook() string { return g.InstanceGroup + "-NTHLifecycleHook" }

// TerminationHooks returns the hooks that delay a group's scale-down.
func (f *Fleet) TerminationHooks(ctx context.Context, group string) ([]Hook, error) {
	answer, err := f.scaling.DescribeLifecycleHooks(ctx, &autoscaling.DescribeLifecycleHooksInput{AutoScalingGroupName: &group})
	if err != nil {
		return nil, err
	}
	var hooks []Hook
	for _, hook := range answer.LifecycleHooks {
		if strings.HasSuffix(aws.ToString(hook.LifecycleTransition), "TERMINATING") {
			hooks = append(hooks, Hook{aws.ToString(hook.LifecycleHookName), time.Duration(aws.ToInt32(hook.HeartbeatTimeout)) * time.Second})
		}
	}
	return hooks, nil
}

// CompleteKopsHook lets an instance go that waits on kops's hook. One that
// does not wait on it, or no longer does, is no error.
func (f *Fleet) CompleteKopsHook(ctx context.Context, group Group, instance string) error {
	_, err := f.scaling.CompleteLifecycleAction(ctx, &autoscaling.CompleteLifecycleActionInput{
		AutoScalingGroupName: &group.Name, LifecycleHookName: aws.String(group.KopsHook()),
		InstanceId: &instance, LifecycleActionResult: aws.String("CONTINUE"),
	})
	if cloud.Code(err) == "ValidationError" {
		return nil
	}
	return err
}

// Refreshing reports whether an instance refresh is replacing a group's instances.
func (f *Fleet) Refreshing(ctx context.Context, group string) (bool, error) {
	// Refreshes come newest first, and only the newest can be live.
	answer, err := f.scaling.DescribeInstanceRefreshes(ctx, &autoscaling.DescribeInstanceRefreshesInput{AutoScalingGroupName: &group})
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(answer.InstanceRefreshes, func(refresh types.InstanceRefresh) bool {
		return slices.Contains([]types.InstanceRefreshStatus{
			types.InstanceRefreshStatusPending, types.InstanceRefreshStatusInProgress, types.InstanceRefreshStatusBaking,
			types.InstanceRefreshStatusCancelling, types.InstanceRefreshStatusRollbackInProgress,
		}, refresh.Status)
	}), nil
}

// ScheduledActions returns the names of the actions that may resize a group.
func (f *Fleet) ScheduledActions(ctx context.Context, group string) ([]string, error) {
	var names []string
	pages := autoscaling.NewDescribeScheduledActionsPaginator(f.scaling, &autoscaling.DescribeScheduledActionsInput{AutoScalingGroupName: &group})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, action := range page.ScheduledUpdateGroupActions {
			names = append(names, aws.ToString(action.ScheduledActionName))
		}
	}
	return names, nil
}

// LaunchFailure returns why a group's newest activity failed, or "" if it did
// not or is older than since.
func (f *Fleet) LaunchFailure(ctx context.Context, group string, since time.Time) (string, error) {
	pages := autoscaling.NewDescribeScalingActivitiesPaginator(f.scaling, &autoscaling.DescribeScalingActivitiesInput{AutoScalingGroupName: &group})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return "", fmt.Errorf("cannot read the activities of group %s: %w", group, err)
		}
		if len(page.Activities) == 0 {
			continue
		}
		newest := slices.MaxFunc(page.Activities, func(a, b types.Activity) int { return aws.ToTime(a.StartTime).Compare(aws.ToTime(b.StartTime)) })
		failed := newest.StatusCode == types.ScalingActivityStatusCodeFailed || newest.StatusCode == types.ScalingActivityStatusCodeCancelled
		if failed && !aws.ToTime(newest.StartTime).Before(since) {
			return aws.ToString(newest.StatusMessage), nil
		}
		break
	}
	return "", nil
}
