package cloud

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go/middleware"
)

// presignStep is the SDK's name for the step that fills in a CopySnapshot's PresignedUrl.
const presignStep = "Presign"

// shortenPresignedURL keeps a copy's tags and description out of its
// PresignedUrl. EC2 needs only the source and the destination there, and with
// the tags the URL has thousands of characters.
func shortenPresignedURL(stack *middleware.Stack) error {
	if _, presigns := stack.Initialize.Get(presignStep); !presigns {
		return nil
	}
	var whole ec2.CopySnapshotInput
	hide := editCopy("LifeboatHideTags", func(in *ec2.CopySnapshotInput) {
		whole = *in
		in.TagSpecifications = nil
		in.Description = nil
	})
	show := editCopy("LifeboatShowTags", func(in *ec2.CopySnapshotInput) {
		in.TagSpecifications = whole.TagSpecifications
		in.Description = whole.Description
	})
	if err := stack.Initialize.Insert(hide, presignStep, middleware.Before); err != nil {
		return err
	}
	return stack.Initialize.Insert(show, presignStep, middleware.After)
}

func editCopy(id string, edit func(*ec2.CopySnapshotInput)) middleware.InitializeMiddleware {
	return middleware.InitializeMiddlewareFunc(id,
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			if input, ok := in.Parameters.(*ec2.CopySnapshotInput); ok {
				edited := *input
				edit(&edited)
				in.Parameters = &edited
			}
			return next.HandleInitialize(ctx, in)
		})
}
