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

	"github.com/lifeboat/lifeboat/internal/wait"
)

// Limit returns cfg with its EC2 calls paced, for each region and action, at
// four fifths of the rates at which AWS throttles an account. The rest is left
// to the account's other users. All copies of the result share one allowance.
func Limit(cfg aws.Config) aws.Config {
	if limitsOf(cfg) != nil {
		return cfg
	}
	l := &limits{buckets: map[[2]string]*rate.Limiter{}}
	cfg.ConfigSources = append(slices.Clone(cfg.ConfigSources), l)
	cfg.APIOptions = append(slices.Clone(cfg.APIOptions), func(stack *middleware.Stack) error {
		if _, sent := stack.Finalize.Get("Retry"); !sent {
			return nil // a request that is only presigned
		}
		// Inside the retry loop, so that each attempt pays, and before the request is signed.
		return stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("LifeboatLimit", l.charge), "Retry", middleware.After)
	})
	return cfg
}

type creditKey struct{}

// Reserve waits until cfg's Limit, if it has one, allows n calls of an action.
// The first n calls made with the returned context then go out with no pause.
func Reserve(ctx context.Context, cfg aws.Config, action string, n int) (context.Context, error) {
	l := limitsOf(cfg)
	if l == nil {
		return ctx, nil
	}
	credit := new(atomic.Int64)
	credit.Store(int64(n))
	return context.WithValue(ctx, creditKey{}, credit), l.pay(ctx, cfg.Region, action, n)
}

type limits struct {
	mu      sync.Mutex
	buckets map[[2]string]*rate.Limiter
}

func limitsOf(cfg aws.Config) *limits {
	for _, source := range cfg.ConfigSources {
		if l, ok := source.(*limits); ok {
			return l
		}
	}
	return nil
}

func (l *limits) charge(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	credit, _ := ctx.Value(creditKey{}).(*atomic.Int64)
	if awsmiddleware.GetServiceID(ctx) == ec2.ServiceID && (credit == nil || credit.Add(-1) < 0) {
		if err := l.pay(ctx, awsmiddleware.GetRegion(ctx), awsmiddleware.GetOperationName(ctx), 1); err != nil {
			return middleware.FinalizeOutput{}, middleware.Metadata{}, gateError{err}
		}
	}
	return next.HandleFinalize(ctx, in)
}

// pay does its own sleeping, because the limiter's Wait gives up early on a
// deadline, with an error that is not the context's.
func (l *limits) pay(ctx context.Context, region, action string, calls int) error {
	bucket, now := l.bucket(region, action), time.Now()
	if delay := bucket.ReserveN(now, min(calls, bucket.Burst())).DelayFrom(now); delay > 0 {
		return wait.Sleep(ctx, delay)
	}
	return nil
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
