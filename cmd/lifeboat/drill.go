package main

import (
	"context"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/snapshot"
)

type drillOptions struct {
	drill.Options
	run                runOptions
	monitor            monitorOptions
	source             rebuildOptions
	report             string
	initializationRate int32
	yes                bool
}

func newDrillCommand(app *app) *cobra.Command {
	var opts drillOptions
	cmd := &cobra.Command{
		Use:   "drill [SOURCE]",
		Short: "Rehearse a restore, or with --live hold a real one",
		Long: `Rehearse the restore of the latest set, or SOURCE, without touching the running
cluster: run the preflight, make real volumes and delete them, load the
set's data, and compare its object counts with the cluster's. A rehearsal
measures the recovery point, which is the set's age, and no recovery time.

SOURCE is whatever "lifeboat restore" takes, such as an archive with --identity.
Where a restore would rebuild, the drill imports a set too, and deletes it.

With --live the drill is a real restore with real downtime, and only a preview
until you add --yes. It writes a canary, takes a set, writes a second canary and
restores that set. It passes if only the first canary is there afterwards.

Each drill is recorded in the store. One that finds a problem exits 5.`,
		Example: `  lifeboat drill --max-rpo 2h --report drill.html
  lifeboat drill pre-upgrade
  lifeboat drill s3://example-vault/latest --identity key.txt
  lifeboat drill --live
  lifeboat drill --live --yes --max-rto 20m --report game-day.html`,
		Args:              arguments("[SOURCE]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := opts.resolve(cmd, app, args); err != nil {
				return err
			}
			return runDrill(cmd.Context(), app, opts)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.report, "report", "", "write the record to this `FILE` as an HTML page, also if the drill fails")
	flags.Var(limitValue(&opts.MaxRPO), "max-rpo", "fail if the recovery point is older than this, such as 2h")
	opts.source.register(cmd)
	flags.BoolVar(&opts.Live, "live", false, "restore the cluster for real, with downtime")
	addYesFlag(cmd, &opts.yes, "with --live, stop the masters and restore")
	flags.Var(limitValue(&opts.MaxRTO), "max-rto", "with --live, fail if the recovery takes longer than this")
	flags.Int32Var(&opts.initializationRate, "initialization-rate", 0,
		"have EBS fill the new volumes at `MIB` per second (100 to 300; billed)")
	opts.run.register(cmd)
	opts.monitor.register(cmd)
	return cmd
}

// resolve fills in o.Options, and refuses what the kind of drill cannot honour.
func (o *drillOptions) resolve(cmd *cobra.Command, app *app, args []string) error {
	o.Version, o.Restore = thisBuild().Version, o.run.resolve(app)
	o.Restore.InitializationRate, o.Restore.Rebuild = o.initializationRate, o.source.rebuild
	if !o.Live {
		o.source.apply(append(args, snapshot.Latest)[0], &o.Restore)
	}
	given := cmd.Flags().Changed
	switch {
	case !o.Live && given("max-rto"):
		return failure.Usage("--max-rto needs --live: a rehearsal measures no recovery time").
			Next("Leave it out, or see what `lifeboat drill --live` would do.")
	case !o.Live && (given("settle") || given("wait") || given("force-detach") || given("fix-control-files")):
		return failure.Usage("--settle, --wait, --force-detach and --fix-control-files need --live: a rehearsal stops no master").
			Next("Leave them out.")
	case o.Live && (len(args) > 0 || slices.ContainsFunc([]string{"before", "at", "revision", "etcd", "identity"}, given)):
		return failure.Usage("a live drill takes a set of its own, so that it loses only minutes").
			Next("Leave out SOURCE and its flags. To go back to an older set, use `lifeboat restore SET`.")
	case o.Live && o.Restore.Access.CloudOnly:
		return failure.Usage("a live drill writes its canaries through the Kubernetes API").Next("Leave out --cloudonly.")
	case o.Live && given("timeout"):
		return failure.Usage("--timeout could end a live drill while the masters are down").
			Next("Use --wait to limit the verification, and --max-rto for the target.")
	case given("report"):
		return checkOutputPath("--report", o.report, pageOutput)
	}
	return nil
}

func runDrill(ctx context.Context, app *app, opts drillOptions) error {
	if opts.Live && !opts.yes {
		return previewDrill(ctx, app, opts)
	}
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		record, err := holdDrill(ctx, app, opts.Options)
		// Even a drill that never began replaces the page, which may say that the last one passed.
		if unwritten := writeReport(app, opts.report, record); err == nil {
			err = unwritten
		} else if unwritten != nil {
			app.warn("report", "%s", unwritten)
		}
		return []metrics.Run{{
			Cluster: record.Cluster, Started: record.Started, Ended: record.Ended, Success: err == nil, Checks: record.Results(""),
			RecoveryPoint: record.RecoveryPoint.Value(), RecoveryTime: record.RecoveryTime.Value(),
		}}, err
	})
}

func holdDrill(ctx context.Context, app *app, options drill.Options) (*drill.Record, error) {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return drill.Unstarted(ctx, app.name, options, err), err
	}
	if options.Live {
		app.warn("drill", "%s", drill.Stakes)
	}
	record, err := drill.Run(ctx, cluster, options)
	app.show(record, drillView{record}.print)
	return record, err
}

// previewDrill leaves no record, report or metric, since no drill took place.
func previewDrill(ctx context.Context, app *app, opts drillOptions) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	record, err := drill.Preview(ctx, cluster, opts.Options)
	app.show(record, drillView{record}.printPreview)
	return err
}

func writeReport(app *app, path string, record *drill.Record) error {
	if path == "" {
		return nil
	}
	if err := atomicfile.Fill(path, 0o644, func(w io.Writer) error { return drill.WritePage(w, record) }); err != nil {
		return failure.New("the drill's report was not written: %w", err).
			Next("Check the directory's permissions and free space. The store has the record as JSON.")
	}
	app.say("report", "written to %s", path)
	return nil
}
