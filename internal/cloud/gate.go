package cloud

import (
	"context"
	"strings"

	"github.com/aws/smithy-go/middleware"
)

// A Gate is asked before every attempt at a change. An error stops the change.
type Gate func(context.Context) error

type gateKey struct{}

// WithGate returns a context whose changes must pass gate. A change that has
// passed is seen through even if ctx ends, so a run stops between changes and
// never in the middle of one.
func WithGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// Admit asks ctx's gate, if it has one, whether a change may be made now.
func Admit(ctx context.Context) error {
	if gate, _ := ctx.Value(gateKey{}).(Gate); gate != nil {
		return gate(ctx)
	}
	return nil
}

func addGate(stack *middleware.Stack) error {
	for _, reading := range []string{"Describe", "Get", "Head", "List"} {
		if strings.HasPrefix(stack.ID(), reading) {
			return nil
		}
	}
	// Last in the finalize step is inside the retry loop: each attempt is admitted.
	return stack.Finalize.Add(middleware.FinalizeMiddlewareFunc("LifeboatGate", passGate), middleware.After)
}

func passGate(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	if gate, _ := ctx.Value(gateKey{}).(Gate); gate != nil {
		if err := gate(ctx); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, shutOut{err}
		}
		ctx = context.WithoutCancel(ctx)
	}
	return next.HandleFinalize(ctx, in)
}

// shutOut tells the SDK not to retry a change that the gate stopped.
type shutOut struct{ error }

func (shutOut) RetryableError() bool { return false }
func (s shutOut) Unwrap() error      { return s.error }
