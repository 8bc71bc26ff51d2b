package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// monitorOptions are the flags of a command that runs with nobody watching.
type monitorOptions struct {
	file    string
	timeout time.Duration
	cmd     *cobra.Command
	// away holds, by cluster, the region of a run that is not in the cluster's own.
	away *sync.Map
}

func (o *monitorOptions) register(cmd *cobra.Command) {
	o.cmd = cmd
	o.away = new(sync.Map)
	flags := cmd.Flags()
	flags.Var(durationValue(&o.timeout, 0), "timeout", "give up, and report a failure, after this long")
	flags.StringVar(&o.file, "metrics-file", "", "record the run in this `FILE`, for node_exporter's textfile collector")
	// The environment is not the flags' default, which the help would print.
	flags.String("pushgateway", "", "record the run on the Pushgateway at this `URL` ($LIFEBOAT_PUSHGATEWAY)")
	flags.String("heartbeat-url", "", "request this `URL` after a success ($LIFEBOAT_HEARTBEAT_URL)")
}

// watch does work within --timeout, and reports its runs however it ends.
func (o *monitorOptions) watch(ctx context.Context, app *app, work func(context.Context) ([]metrics.Run, error)) error {
	reporter, err := metrics.New(metrics.Targets{
		File:        o.file,
		Pushgateway: flagOrEnv(o.cmd, "pushgateway", "LIFEBOAT_PUSHGATEWAY"),
		Heartbeat:   flagOrEnv(o.cmd, "heartbeat-url", "LIFEBOAT_HEARTBEAT_URL"),
	})
	if err != nil {
		return err
	}
	runs, err := o.limited(ctx, work)
	for i := range runs {
		runs[i].Command = cmp.Or(runs[i].Command, o.cmd.Name())
		if region, away := o.away.Load(runs[i].Cluster); away {
			runs[i].Region = region.(string)
		}
	}
	switch unreported := reporter.Report(ctx, runs...); {
	case unreported == nil:
	case err == nil:
		return fmt.Errorf("%s succeeded, but monitoring was not told: %w", o.cmd.Name(), unreported)
	default:
		app.warn("metrics", "%s", cloud.Brief(unreported))
	}
	return err
}

// noteRegion gives a run outside the cluster's own region series of its own, so
// that a check of the copies neither clears nor raises the cluster's alarms.
func (o *monitorOptions) noteRegion(ctx context.Context, cluster volumes.Cluster) {
	hasMetrics := o.file != "" || flagOrEnv(o.cmd, "pushgateway", "LIFEBOAT_PUSHGATEWAY") != ""
	if hasMetrics && scheduled.Away(ctx, cluster) {
		o.away.Store(cluster.Name, cluster.AWS.Region)
	}
}

func (o *monitorOptions) limited(ctx context.Context, work func(context.Context) ([]metrics.Run, error)) ([]metrics.Run, error) {
	if o.timeout == 0 {
		return work(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, o.timeout, errTimeUp)
	defer cancel()
	runs, err := work(ctx)
	if err != nil && errors.Is(context.Cause(ctx), errTimeUp) {
		err = failure.New("%w after %s: %w", errTimeUp, text.Duration(o.timeout), err).Next("Raise --timeout if this happens again.")
	}
	return runs, err
}
