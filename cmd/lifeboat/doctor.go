package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ui"
)

type doctorOptions struct {
	doctor.Options
	access  accessOptions
	monitor monitorOptions
}

func newDoctorCommand(app *app) *cobra.Command {
	var opts doctorOptions
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Say what is wrong, and whether a restore would help",
		Long: `Say what is wrong with the cluster, and whether a restore would help. Often it
would not.

It changes nothing, and works with the Kubernetes API down. It looks for known
causes, checks the cluster's health, and asks whether a restore could start now.
It exits 5 if any check fails. It prints the verdict, each cause with its fix,
and the one command that loses least. -v lists every check and every other copy
of the data.

The verdict is one of healthy, restore, do-not-restore, do-not-scale-down, wait,
resume, recover and unknown.`,
		Example: `  lifeboat doctor
  lifeboat doctor --cloudonly     # with no way to reach the cluster
  lifeboat doctor --max-age 2h -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), app, opts) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(limitValue(&opts.MaxAge), "max-age", "fail if the newest set is older than this (else warn after 25h)")
	cmd.Flags().Var(placeValue(&opts.Archive), "archive", "the bucket or directory of the cluster's archives (else where lifeboat's store says that they went)")
	addSkipCheckFlag(cmd, &opts.SkipChecks, doctor.CheckIDs())
	opts.access.register(cmd)
	opts.monitor.register(cmd)
	return cmd
}

func runDoctor(ctx context.Context, app *app, opts doctorOptions) error {
	opts.Access = opts.access.resolve(app)
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		run := metrics.Run{Cluster: app.name, Started: time.Now()}
		report, err := examine(ctx, app, opts.Options)
		if err == nil {
			app.show(diagnosisOf(report, app.stdout.Flags), func(out *ui.Printer) { printDiagnosis(out, report) })
			run.Checks, run.Set, err = report.Checks, setMetrics(report.Latest), report.Err()
		}
		run.Ended, run.Success = time.Now(), err == nil
		return []metrics.Run{run}, err
	})
}

func examine(ctx context.Context, app *app, options doctor.Options) (*doctor.Report, error) {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return nil, err
	}
	return doctor.Examine(ctx, cluster, options)
}
