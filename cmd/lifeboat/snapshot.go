package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

type snapshotOptions struct {
	scheduled.Options
	deep          bool
	regions, keys []string
	archiveTo     destinationOptions
	keep          keepOptions
	scope         scopeOptions
	monitor       monitorOptions
}

func newSnapshotCommand(app *app) *cobra.Command {
	var opts snapshotOptions
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Take a set; validate, copy and prune in the same run",
		Long: `Take a set: one EBS snapshot of each etcd member's volume. The cluster keeps
running, and the command waits until the set is complete.

It then validates the etcd data inside the snapshots. With --archive-to it
writes an archive, with --copy-to it copies the set, and with --keep-* it prunes
this region and those it copied to. It prunes, with no preview, only if
everything before that has succeeded.

It exits 5 if the set is corrupt or cannot be read, and after a break, such as a
mass deletion, until you restore or run "lifeboat pin SET --accept-break". The
set is taken all the same.`,
		Example: `  lifeboat snapshot
  lifeboat snapshot --label pre-upgrade --pin
  lifeboat snapshot --copy-to us-west-2 --keep-hourly 24 --keep-daily 14
  lifeboat snapshot --archive-to s3://example-vault --recipient keys.txt
  lifeboat snapshot --all-clusters --timeout 50m --metrics-file lifeboat.prom`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runSnapshot(cmd.Context(), app, opts) },
	}
	opts.register(cmd)
	return cmd
}

func (o *snapshotOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&o.Label, "label", "", "a `LABEL` by which to name the set later")
	flags.BoolVar(&o.Pin, "pin", false, "never prune the set")
	flags.BoolVar(&o.deep, "deep", true, "validate the set; with --deep=false, only if --archive-to or --keep-* needs it")
	flags.Var(listValue(&o.regions, "REGION", parse.Region), "copy-to", "copy the set to this region; may be repeated")
	flags.StringSliceVar(&o.keys, "copy-kms-key", nil, "encrypt the copies with this KMS `KEY`: an alias, or one ARN for each region")
	o.archiveTo.register(cmd, "archive-to")
	o.keep.register(cmd)
	o.scope.register(cmd, volumes.Clusters)
	o.monitor.register(cmd)
}

func runSnapshot(ctx context.Context, app *app, opts snapshotOptions) (err error) {
	opts.Keep = opts.keep.given()
	if opts.Copies, err = scheduled.Destinations(opts.regions, opts.keys); err != nil {
		return err
	}
	opts.SkipValidation = !opts.deep
	switch to, err := opts.archiveTo.destination(); {
	case err == nil:
		opts.Archive = to
	case errors.Is(err, format.ErrKeyFile): // A file can go missing under a job that was right, and the set is still wanted.
		opts.NoRecipients = err
	default:
		return err
	}
	if opts.Keep != nil {
		if err := opts.Keep.Validate(); err != nil {
			return err
		}
	}
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		outcomes, err := inScope(ctx, app, opts.scope, func(ctx context.Context, cluster volumes.Cluster) (*scheduled.Result, error) {
			return scheduled.Run(ctx, cluster, opts.Options)
		})
		showOutcomes(ctx, app, opts.scope, outcomes, printBackup)
		return runsOf(outcomes, func(run *metrics.Run, result *scheduled.Result) {
			run.Set = reachMetrics(result.Set, result.Reachable)
			run.BytesRead = result.BytesRead
			run.Archive = archiveMetrics(result.Archive)
		}), err
	})
}

// runsOf returns outcomes as metrics, to which describe adds what a result tells.
func runsOf[R any](outcomes []scheduled.Outcome[R], describe func(*metrics.Run, *R)) []metrics.Run {
	runs := make([]metrics.Run, len(outcomes))
	for i, outcome := range outcomes {
		runs[i] = metrics.Run{Cluster: outcome.Cluster, Started: outcome.Started, Ended: outcome.Ended, Success: outcome.Err == nil}
		if outcome.Result != nil {
			describe(&runs[i], outcome.Result)
		}
	}
	return runs
}

func setMetrics(set *snapshot.Set) *metrics.Set {
	if set == nil {
		return nil
	}
	return &metrics.Set{Time: set.Time, State: string(set.State), Spread: set.Spread(), LogSpan: scheduled.LogSpan(set)}
}

// reachMetrics is setMetrics with the span that ends with the set, which may be nil.
func reachMetrics(set *snapshot.Set, reachable *scheduled.Span) *metrics.Set {
	figures := setMetrics(set)
	if reachable != nil {
		figures.ReachableFrom = reachable.From
	}
	return figures
}

func printBytesRead(out *ui.Printer, bytes int64) {
	if bytes > 0 {
		out.Gap()
		out.Paragraph("Read %s from the snapshots.", text.Bytes(bytes))
	}
}

func printBackup(out *ui.Printer, result *scheduled.Result) {
	printSet(out, result.Set)
	if result.Proof != nil {
		// The table has said which members are sound.
		findings := slices.DeleteFunc(scheduled.Contents(result.Proof), func(r check.Result) bool { return r.Status == check.Pass })
		if len(findings) > 0 {
			out.Gap()
			out.Checks(findings)
		}
	}
	printBytesRead(out, result.BytesRead)
	if len(result.Copies)+len(result.Pruned) > 0 {
		out.Gap()
	}
	for _, copied := range result.Copies {
		out.Paragraph("The copy in %s is %s.", copied.Region, copied.State)
	}
	for _, pruning := range result.Pruned {
		removed := ""
		if len(pruning.Removed) > 0 {
			removed = ": " + strings.Join(pruning.Removed, ", ")
		}
		out.Paragraph("In %s, kept %s and removed %d%s.", pruning.Region, text.Count(pruning.Kept(), "set"), len(pruning.Removed), removed)
	}
	if result.Archive != nil {
		printArchive(out, result.Archive)
	}
}
