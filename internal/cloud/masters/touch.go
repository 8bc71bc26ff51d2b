package masters

import (
	"context"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
)

// Touch updates a group and changes nothing, which shows that the caller may
// resize it. It names no size, so it cannot undo what a run does at that moment.
func (f *Fleet) Touch(ctx context.Context, group string) error {
	if _, err := f.scaling.UpdateAutoScalingGroup(ctx, &autoscaling.UpdateAutoScalingGroupInput{AutoScalingGroupName: &group}); err != nil {
		return fmt.Errorf("cannot update group %s: %w", group, err)
	}
	return nil
}
