package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"
)

// A call is one request to AWS, with the SDK's retries.
type call struct {
	in   middleware.InitializeInput
	next middleware.InitializeHandler
	// cfg makes the clients that look into a failure.
	cfg aws.Config

	out      middleware.InitializeOutput
	metadata middleware.Metadata
	err      error
}

func (c *call) send(ctx context.Context) {
	c.out, c.metadata, c.err = c.next.HandleInitialize(ctx, c.in)
}

// withSecondLook returns cfg with calls that find out what a failure means before they return it.
func withSecondLook(cfg aws.Config) aws.Config {
	plain := cfg
	look := middleware.InitializeMiddlewareFunc("LifeboatSecondLook",
		func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
			c := &call{in: in, next: next, cfg: plain}
			c.send(ctx)
			c.awaitNew(ctx)
			c.awaitBlocks(ctx)
			c.deleteTagsByValue(ctx)
			c.explainDenial(ctx)
			return c.out, c.metadata, c.err
		})
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		return stack.Initialize.Add(look, middleware.After)
	})
	return cfg
}

// explainDenial turns the denial of a call on a resource that does not exist
// into the service's error for that. lifeboat's policies grant by tag, and a
// resource that is gone has none, so AWS may answer that the call is not allowed.
func (c *call) explainDenial(ctx context.Context) {
	response, answered := errors.AsType[*smithyhttp.ResponseError](c.err)
	if !answered || !Denied(c.err) {
		return
	}
	for _, r := range resourcesOf(c.in.Parameters) {
		// If it cannot be looked for, the denial stands.
		if exists, err := r.exists(ctx, c.cfg); err == nil && !exists {
			absence := &smithy.GenericAPIError{Code: r.absent, Message: fmt.Sprintf("%s does not exist.", r.id), Fault: smithy.FaultClient}
			c.err = &smithyhttp.ResponseError{Response: response.Response, Err: absence}
			return
		}
	}
}
