package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

type checkOptions struct {
	scheduled.CheckOptions
	archive    string
	skipChecks []string
	scope      scopeOptions
	monitor    monitorOptions
}

func newCheckCommand(app *app) *cobra.Command {
	var opts checkOptions
	cmd := &cobra.Command{
		Use:   "check [SET]",
		Short: "Check that a fresh, valid set could be restored today",
		Long: `Check that the latest set, or SET, is complete, fresh and valid, that etcd's
data was not reset or mostly deleted before it, and that a restore of it could
start today. It exits 5 if any check fails.

The last part is the preflight of restore, which finds a vanished AMI before a
master dies. It is skipped in a region that holds only copies. Nothing is
changed, except that --deep records its verdict on the set.

With --archive it checks the cluster's archives instead, and needs no key: is
the latest one there, fresh, whole, locked and no break?`,
		Example: `  lifeboat check
  lifeboat check --max-age 2h
  lifeboat check pre-upgrade --deep
  lifeboat check --region us-west-2   # the copies there
  lifeboat check --archive s3://example-vault --max-age 26h
  lifeboat check --all-clusters --max-age 2h --metrics-file lifeboat.prom`,
		Args:              arguments("[SET]"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runCheck(cmd.Context(), app, opts, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(limitValue(&opts.MaxAge), "max-age",
		"fail if the set is older than this, such as 2h (default: 25h for the latest set, 8d for an archive)")
	flags.BoolVar(&opts.Deep, "deep", false,
		"read the etcd inside the snapshots; with --archive, download the archive and compare its digest")
	flags.Var(placeValue(&opts.archive), "archive", "check the archives in this bucket or directory, and not the sets")
	addSkipCheckFlag(cmd, &opts.skipChecks, scheduled.CheckIDs())
	opts.scope.register(cmd, scheduled.WithVolumesOrSets)
	opts.monitor.register(cmd)
	return cmd
}

func runCheck(ctx context.Context, app *app, opts checkOptions, args []string) (err error) {
	if opts.archive != "" {
		return runCheckArchives(ctx, app, opts, args)
	}
	if len(args) > 0 {
		opts.Set = args[0]
	}
	if opts.Waivers, err = check.ParseWaivers(opts.skipChecks, scheduled.CheckIDs()); err != nil {
		return err
	}
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		outcomes, err := inScope(ctx, app, opts.scope, func(ctx context.Context, cluster volumes.Cluster) (*scheduled.Report, error) {
			opts.monitor.noteRegion(ctx, cluster)
			return scheduled.Check(ctx, cluster, opts.CheckOptions)
		})
		showOutcomes(ctx, app, opts.scope, outcomes, printAudit)
		return runsOf(outcomes, func(run *metrics.Run, report *scheduled.Report) {
			run.BytesRead = report.BytesRead
			// An old set that was asked for by name is not the newest.
			if run.Checks = report.Checks; snapshot.IsLatest(opts.Set) {
				run.Set = reachMetrics(report.Set, report.Reachable)
			}
		}), err
	})
}

func printAudit(out *ui.Printer, report *scheduled.Report) {
	out.Heading("Backups of %s in %s", report.Cluster, report.Region)
	out.Checks(report.Checks)
	printBytesRead(out, report.BytesRead)
}
