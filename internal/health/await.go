package health

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// streak is how many clean rounds in a row show health: the load balancer
	// picks another master each time, and a young etcd may fall over again.
	streak  = 3
	fastest = time.Second
	slowest = 15 * time.Second
)

// Await calls round until it has no failure several times in a row, or limit
// ends; a streak that has begun by then may finish. With no limit it calls round
// once. It returns the last results and, if any of them failed, an error of
// kind failure.ErrUnhealthy. An error from round ends it at once.
func Await(ctx context.Context, limit time.Duration, step progress.Step, round func(context.Context) ([]check.Result, error)) ([]check.Result, error) {
	started, clean, reassured := time.Now(), 0, false
	// The pauses grow only while nothing changes, so that the last check to pass is seen soon.
	changed, failing := started, 0
	for {
		results, err := round(ctx)
		if err == nil {
			err = context.Cause(ctx) // what a cancelled round saw is no verdict
		}
		if err != nil {
			return results, err
		}
		failed, waited := check.Failures(results), time.Since(started)
		if len(failed) != failing {
			changed, failing = time.Now(), len(failed)
		}
		pause := fastest
		switch {
		case len(failed) == 0:
			if clean++; limit <= 0 || clean == streak {
				return results, nil
			}
			step.Count(len(results), len(results), "no check fails; checking again")
		case waited >= limit:
			return results, unhealthy(failed, limit)
		default:
			if !reassured {
				step.Say("errors are normal for 11 minutes; waiting up to %s", text.Duration(limit.Round(time.Second)))
			}
			clean, reassured = 0, true
			step.Count(len(results)-len(failed), len(results), "waiting: %s", summary(failed, 1))
			pause = min(max(time.Since(changed)/10, fastest), slowest, limit-waited)
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return results, err
		}
	}
}

func unhealthy(failed []check.Result, limit time.Duration) error {
	if limit <= 0 {
		return failure.Unhealthy("the cluster is not healthy: %s", summary(failed, 3)).
			Next("Run `lifeboat doctor` to look for the cause.").Or("If the masters are still booting, wait with `lifeboat verify --wait 20m`.")
	}
	return failure.Unhealthy("the cluster is still not healthy after %s: %s", limit.Round(time.Second), summary(failed, 3)).
		Next("Run `lifeboat doctor` to look for the cause.").Or("Wait longer with `lifeboat verify --wait 20m`.")
}

func summary(failed []check.Result, most int) string {
	details := lists.Map(failed[:min(most, len(failed))], func(result check.Result) string { return result.Detail })
	if more := len(failed) - most; more > 0 {
		details = append(details, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(details, "; ")
}
