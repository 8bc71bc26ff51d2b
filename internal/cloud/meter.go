package cloud

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/smithy-go/middleware"
)

// Meter makes the EBS clients of cfg count the bytes that they fetch from snapshots, which AWS bills.
func Meter(cfg *aws.Config) *atomic.Int64 {
	fetched := new(atomic.Int64)
	count := middleware.InitializeMiddlewareFunc("LifeboatMeter",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			out, metadata, err := next.HandleInitialize(ctx, in)
			if block, ok := out.Result.(*ebs.GetSnapshotBlockOutput); ok && err == nil {
				fetched.Add(int64(aws.ToInt32(block.DataLength)))
			}
			return out, metadata, err
		})
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(count, middleware.After)
	})
	return fetched
}
