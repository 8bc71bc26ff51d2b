package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/metrics"
	"github.com/lifeboat/lifeboat/internal/text"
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
It exits 5 if any check fails. Checks that pass are listed with -v or -o json.

The verdict is one of healthy, restore, do-not-restore, do-not-scale-down, wait,
resume and unknown.`,
		Example: `  lifeboat doctor
  lifeboat doctor --cloudonly     # with no way to reach the cluster
  lifeboat doctor --max-age 2h -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd.Context(), app, opts) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(limitValue(&opts.MaxAge), "max-age", "fail if the newest set is older than this (else warn after 26h)")
	addSkipCheckFlag(cmd, &opts.SkipChecks, doctor.CheckIDs())
	opts.access.register(cmd)
	opts.monitor.register(cmd)
	return cmd
}

func runDoctor(ctx context.Context, app *app, opts doctorOptions) error {
	opts.Access = health.Access(opts.access.resolve(app))
	return opts.monitor.watch(ctx, app, func(ctx context.Context) ([]metrics.Run, error) {
		run := metrics.Run{Cluster: app.name, Started: time.Now()}
		report, err := examine(ctx, app, opts.Options)
		if err == nil {
			app.show(report, func(out *ui.Printer) { printDiagnosis(out, report, app.verbose) })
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

// printDiagnosis ends with the verdict, so that it is what stays on the screen.
func printDiagnosis(out *ui.Printer, report *doctor.Report, passes bool) {
	out.Heading("%s in %s", report.Cluster, report.Region)
	for _, section := range []struct {
		title  string
		checks []check.Result
	}{{"Health", report.Symptoms}, {"Could a restore start now?", report.Preflight}, {"Causes", report.Causes}} {
		out.Heading("%s", section.title)
		shown := slices.DeleteFunc(slices.Clone(section.checks), func(r check.Result) bool { return r.Status == check.Pass && !passes })
		out.Checks(withoutRepeatedFixes(shown))
		if hidden := len(section.checks) - len(shown); hidden > 0 {
			out.Paragraph("%s passed.", text.Count(hidden, "check"))
		}
	}
	for _, console := range report.Consoles {
		out.Heading("The console output of %s ends with", console.Instance)
		for _, line := range console.Lines {
			out.Line("  | %s", line)
		}
	}
	out.Heading("Verdict: %s", report.Verdict)
	out.Paragraph("%s", report.Summary)
}

// withoutRepeatedFixes gives a run of results with one fix that fix once, at its end.
func withoutRepeatedFixes(results []check.Result) []check.Result {
	for i := 1; i < len(results); i++ {
		if results[i].Fix == results[i-1].Fix {
			results[i-1].Fix = ""
		}
	}
	return results
}
