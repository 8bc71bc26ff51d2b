package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/metrics"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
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
It exits 5 if any check fails. It prints the verdict first, then each cause with
its fix. Every check is listed with -v or -o json.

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

// printDiagnosis opens with the verdict and its causes. Unless verbose, it leaves
// out what passed or repeats, so that it fits on a screen.
func printDiagnosis(out *ui.Printer, report *doctor.Report, verbose bool) {
	out.Heading("Verdict: %s", report.Verdict)
	out.Paragraph("%s", report.Summary)
	shown := *report
	if !verbose {
		shown = report.Brief()
	}
	printSection(out, "Causes", lists.Filter(shown.Causes, func(r check.Result) bool { return !doctor.AboutBackups(r) }))
	printSection(out, "Symptoms", shown.Symptoms)
	printSection(out, "Backups", lists.Filter(shown.Causes, doctor.AboutBackups))
	printSection(out, "Could a restore start now?", shown.Preflight)
	for _, console := range shown.Consoles {
		out.Heading("The console output of %s ends with", console.Instance)
		for _, line := range console.Lines {
			out.Line("  | %s", line)
		}
	}
	out.Gap()
	out.Paragraph("%s in %s: %s", report.Cluster, report.Region, tally(report.Checks, verbose))
}

func printSection(out *ui.Printer, title string, results []check.Result) {
	if len(results) > 0 {
		out.Heading("%s", title)
		out.Checks(withoutRepeatedFixes(slices.Clone(results)))
	}
}

// tally counts the checks that passed, and names those that could not look.
func tally(results []check.Result, verbose bool) string {
	byStatus := map[string][]check.Result{}
	for _, r := range results {
		byStatus[r.Status] = append(byStatus[r.Status], r)
	}
	sentences := text.Count(len(byStatus[check.Pass]), "check") + " passed."
	if skipped := check.IDs(byStatus[check.Skipped]); len(skipped) > 0 {
		sentences += " Not checked: " + strings.Join(skipped, ", ") + "."
	}
	if !verbose {
		sentences += " -v shows every result."
	}
	return sentences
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
