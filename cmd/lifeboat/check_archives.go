package main

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

func runCheckArchives(ctx context.Context, app *app, opts checkOptions, args []string) error {
	if len(args) > 0 {
		return failure.Usage("--archive checks the latest archive, and takes no SET").Next("Leave out %q, or --archive.", args[0])
	}
	waivers, err := check.ParseWaivers(opts.skipChecks, check.In(check.OfArchives))
	if err != nil {
		return err
	}
	options := vault.CheckOptions{MaxAge: opts.MaxAge, Deep: opts.Deep, Waivers: waivers}
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		outcomes, err := checkArchives(ctx, app, opts, options)
		showOutcomes(ctx, app, opts.scope, outcomes, func(out *ui.Printer, report *vault.Report) {
			out.Heading("Archives in %s", report.URL)
			out.Checks(report.Checks)
		})
		runs := runsOf(outcomes, func(run *metrics.Run, report *vault.Report) {
			run.Checks = report.Checks
			run.Archive = archiveMetrics(report.Archive)
		})
		for i := range runs {
			runs[i].Command = metrics.CheckArchiveCommand
		}
		return runs, err
	})
}

// checkArchives needs no region for one cluster, and for a directory no credentials:
// the check may well run in the bucket's own account.
func checkArchives(ctx context.Context, app *app, opts checkOptions, options vault.CheckOptions) ([]scheduled.Outcome[vault.Report], error) {
	if opts.scope.all {
		return inScope(ctx, app, opts.scope, func(ctx context.Context, cluster volumes.Cluster) (*vault.Report, error) {
			return vault.Check(ctx, opts.archive, cluster.Name, func() (aws.Config, error) { return cluster.AWS, nil }, options)
		})
	}
	name, unnamed := app.clusterName()
	outcome := scheduled.OneCluster(ctx, volumes.Cluster{Name: name}, func(ctx context.Context, _ volumes.Cluster) (*vault.Report, error) {
		if unnamed != nil {
			return nil, unnamed
		}
		return vault.Check(ctx, opts.archive, name, app.anyRegionConfig(ctx), options)
	})
	return []scheduled.Outcome[vault.Report]{outcome}, outcome.Err
}

func archiveMetrics(a *vault.Archive) *metrics.Archive {
	if a == nil {
		return nil
	}
	figures := &metrics.Archive{Time: a.Time, Size: a.Size}
	if a.Lock != nil {
		figures.LockedUntil = a.Lock.Until
	}
	return figures
}
