package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/report"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

type reportOptions struct {
	report.Options
	since, file string
}

func newReportCommand(app *app) *cobra.Command {
	var opts reportOptions
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Report on the backups, drills and restores of a period",
		Long: `Report, for an auditor, what is on record since --since: the sets and the gaps
between them, archives, drills and real restores, the worst recovery point that
the schedule gave, and what was never tested. It changes nothing.

--file writes one HTML page that needs no other file, and -o json prints the
same facts. Nothing is claimed for a time from before the log of sets began.`,
		Example: `  lifeboat report --since 90d --file report.html
  lifeboat report --since 2026-01-01T00:00Z --max-rpo 2h -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("file") {
				if err := checkOutputPath("--file", opts.file, pageOutput); err != nil {
					return err
				}
			}
			return runReport(cmd.Context(), app, opts)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.since, "since", "90d", "the start of the period: a `TIME`, or how long ago")
	flags.StringVar(&opts.file, "file", "", "write the report to this `FILE` as an HTML page")
	flags.Var(limitValue(&opts.MaxRPO), "max-rpo", "the target for the recovery point, such as 2h")
	flags.Var(placeValue(&opts.Archive), "archive", "the bucket or directory of the archives (else where the last one went)")
	return cmd
}

func runReport(ctx context.Context, app *app, opts reportOptions) (err error) {
	if opts.Since, err = periodStart(opts.since, time.Now()); err != nil {
		return failure.Usage("--since %q: %w", opts.since, err).
			Next("Give how long ago the period starts, such as 90d, or a time in the past.")
	}
	opts.Version = thisBuild().Version
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	r, err := report.Gather(ctx, cluster, opts.Options)
	if err != nil {
		return err
	}
	for _, unread := range r.Unread {
		app.warn("report", "%s", unread)
	}
	app.show(r, func(out *ui.Printer) { printReport(out, r) })
	if opts.file == "" {
		return nil
	}
	if err := atomicfile.Fill(opts.file, 0o644, r.Write); err != nil {
		return failure.New("the report was not written: %w", err).Next("Check the directory's permissions and free space.")
	}
	app.say("report", "written to %s", opts.file)
	return nil
}

func periodStart(typed string, now time.Time) (time.Time, error) {
	start, err := parse.Time(typed, now)
	if ago, notPeriod := parse.Period(typed); err != nil && notPeriod == nil {
		start, err = now.Add(-ago), nil
	}
	if err == nil && !start.Before(now) {
		err = errors.New("the period is empty")
	}
	return start, err
}

func printReport(out *ui.Printer, r *report.Report) {
	out.Heading("Backups of %s since %s", r.Cluster, text.Time(r.Since))
	if r.Practice {
		out.Paragraph("%s", practiceNote)
	}
	out.Paragraph("%s", r.Summary())
	out.Gap()
	n := r.Count()
	gaps, recovery := "not known", "not measured"
	if r.GapSeconds != nil {
		gaps = fmt.Sprintf("%d longer than %s", len(r.Gaps), text.Duration(report.Duration(r.GapSeconds)))
	}
	if longest := r.RecoveryTime(); longest != nil {
		recovery = text.Duration(report.Duration(longest)) + " at most"
	}
	archives := fmt.Sprintf("%d listed, %d known to be locked", n.Archives, n.Locked)
	if r.ArchivesUnknown {
		archives = "not known"
	}
	out.Fields(
		"Sets", fmt.Sprintf("%d restorable of %d, %d validated, %d kept", n.Restorable, len(r.Backups), n.Validated, n.Existing),
		"Gaps", gaps,
		"Archives", archives,
		"Drills", fmt.Sprintf("%d passed of %d", n.Passed, len(r.Drills)),
		"Restores, rollbacks, repairs", fmt.Sprint(len(r.Restores)),
		"Recovery time", recovery,
	)
	out.Heading("Not tested in this period")
	for _, untested := range r.Untested {
		out.Item("- ", "%s", untested)
	}
}
