package cloud

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go/middleware"
	"golang.org/x/time/rate"

	"github.com/lifeboat/lifeboat/internal/pace"
)

const limitID = "LifeboatLimit"

// Limit returns cfg with its EC2 calls paced, for each region and action, at
// four fifths of the rates at which AWS throttles an account. The rest is left
// to the account's other users. All copies of the result share one allowance.
func Limit(cfg aws.Config) aws.Config {
	l := &limits{buckets: map[[2]string]*rate.Limiter{}}
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		if _, limited := stack.Finalize.Get(limitID); limited {
			return nil
		}
		// Inside the retry loop, so that each attempt pays, and before the request is signed.
		pay := middleware.FinalizeMiddlewareFunc(limitID, l.pay)
		if _, retries := stack.Finalize.Get("Retry"); retries {
			return stack.Finalize.Insert(pay, "Retry", middleware.After)
		}
		return nil // a request that is only presigned
	})
	return cfg
}

type batchKey struct{}

type batch struct {
	size int
	paid atomic.Int64
}

// WithBatch returns a context whose first call waits until Limit allows n
// calls, so that the others, of the same action, follow it with no pause.
func WithBatch(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, batchKey{}, &batch{size: n})
}

type limits struct {
	mu      sync.Mutex
	buckets map[[2]string]*rate.Limiter
}

func (l *limits) pay(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	if awsmiddleware.GetServiceID(ctx) == ec2.ServiceID {
		bucket := l.bucket(awsmiddleware.GetRegion(ctx), awsmiddleware.GetOperationName(ctx))
		now := time.Now()
		if delay := bucket.ReserveN(now, min(price(ctx), bucket.Burst())).DelayFrom(now); delay > 0 {
			if err := pace.Sleep(ctx, delay); err != nil {
				return middleware.FinalizeOutput{}, middleware.Metadata{}, shutOut{err}
			}
		}
	}
	return next.HandleFinalize(ctx, in)
}

// price returns how many calls this one pays for.
func price(ctx context.Context) int {
	b, batched := ctx.Value(batchKey{}).(*batch)
	if !batched {
		return 1
	}
	switch nth := b.paid.Add(1); {
	case nth == 1:
		return b.size
	case nth <= int64(b.size):
		return 0
	}
	return 1
}

func (l *limits) bucket(region, action string) *rate.Limiter {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := [2]string{region, action}
	if l.buckets[key] == nil {
		burst, perSecond := allowance(action)
		l.buckets[key] = rate.NewLimiter(perSecond*4/5, burst*4/5)
	}
	return l.buckets[key]
}

// allowance returns the token bucket that AWS documents for an EC2 action.
func allowance(action string) (burst int, perSecond rate.Limit) {
	switch {
	case strings.HasPrefix(action, "Describe"), strings.HasPrefix(action, "Get"):
		return 100, 20
	case action == "CreateTags", action == "DeleteTags":
		return 100, 10
	case action == "CreateSnapshot", action == "DeleteSnapshot", action == "CreateVolume":
		return 100, 5
	case action == "RunInstances":
		return 5, 2
	}
	return 50, 5
}
