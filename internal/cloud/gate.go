package cloud

import (
	"context"
	"strings"
	"time"

	"github.com/aws/smithy-go/middleware"
)

// A Gate stands before every attempt at a change.
type Gate struct {
	// Admit returns an error to stop the change.
	Admit func(context.Context) error
	// Limit is how long an attempt that was admitted may go unanswered.
	Limit time.Duration
}

type gateKey struct{}

// WithGate returns a context whose changes must pass gate. A change that has
// passed is seen through even if ctx ends, so a run stops between changes and
// never in the middle of one.
func WithGate(ctx context.Context, gate Gate) context.Context {
	return context.WithValue(ctx, gateKey{}, gate)
}

// Admit asks ctx's gate, if it has one, whether a change may be made now.
func Admit(ctx context.Context) error {
	if gate, ok := ctx.Value(gateKey{}).(Gate); ok {
		return gate.Admit(ctx)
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
	if gate, ok := ctx.Value(gateKey{}).(Gate); ok {
		if err := gate.Admit(ctx); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, gateError{err}
		}
		ctx = WithIdleTimeout(context.WithoutCancel(ctx), gate.Limit)
	}
	return next.HandleFinalize(ctx, in)
}

// gateError tells the SDK not to retry a change that the gate stopped.
type gateError struct{ error }

func (gateError) RetryableError() bool { return false }
func (s gateError) Unwrap() error      { return s.error }
