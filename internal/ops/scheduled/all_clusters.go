package scheduled

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// clustersAtOnce is how many clusters are worked on at once. Most of the time goes on
// waiting for snapshots, and cloud.Limit paces the calls.
const clustersAtOnce = 16

// A Job works on one cluster. It may return a result with an error.
type Job[R any] func(context.Context, volumes.Cluster) (*R, error)

// Outcome is how a job went for one cluster.
type Outcome[R any] struct {
	Cluster        string
	Result         *R
	Err            error
	Started, Ended time.Time
}

// OneCluster does job for cluster, unless ctx has ended.
func OneCluster[R any](ctx context.Context, cluster volumes.Cluster, job Job[R]) Outcome[R] {
	outcome := Outcome[R]{Cluster: cluster.Name, Started: time.Now()}
	if ctx.Err() != nil {
		outcome.Err = fmt.Errorf("not started: %w", context.Cause(ctx))
	} else {
		outcome.Result, outcome.Err = job(ctx, cluster)
	}
	outcome.Ended = time.Now()
	return outcome
}

// EachCluster does job for the clusters that are like region but for their names, and
// returns an outcome for each, in the order of names. Events name their cluster.
func EachCluster[R any](ctx context.Context, region volumes.Cluster, names []string, job Job[R]) []Outcome[R] {
	outcomes := make([]Outcome[R], len(names))
	// The errors are in the outcomes.
	_ = wait.Limited(ctx, clustersAtOnce, names, func(_ context.Context, i int, name string) error {
		cluster := region
		cluster.Name = name
		if region.Progress != nil {
			cluster.Progress = func(e volumes.Event) {
				e.Step = name + " " + e.Step
				e.Message = text.Flags{Name: name}.Message(e.Message)
				region.Progress(e)
			}
		}
		outcomes[i] = OneCluster(ctx, cluster, job)
		return nil
	})
	return outcomes
}

// ErrOf returns an error with a line for each cluster that failed, or nil. Its
// kind is ErrUnhealthy if theirs all are. It is never a refusal, which would
// promise that nothing was changed for any cluster.
func ErrOf[R any](outcomes []Outcome[R]) error {
	var lines []string
	kind, next := failure.Unhealthy, "Deal with the checks that failed for each of them."
	for _, outcome := range outcomes {
		if outcome.Err == nil {
			continue
		}
		lines = append(lines, outcome.Cluster+": "+text.Flags{Name: outcome.Cluster}.Message(cloud.Brief(outcome.Err)))
		if !errors.Is(failure.Kind(outcome.Err), failure.ErrUnhealthy) {
			kind, next = failure.New, "Run the command for each of them, with --name in place of --all-clusters, to see what to do."
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return kind("%d of %d clusters failed:\n%s", len(lines), len(outcomes), strings.Join(lines, "\n")).Next("%s", next)
}
