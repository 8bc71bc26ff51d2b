package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

func newStatusCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show the restores and rollbacks, and who holds the lock",
		Long: `Show the cluster's restores and rollbacks, how far the last one got, who holds
the lock, and what is left to do. It changes nothing, and works while a restore
is running on another machine.`,
		Example: `  lifeboat status
  lifeboat status -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runStatus(cmd.Context(), app) },
	}
}

func runStatus(ctx context.Context, app *app) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	history, err := restore.Status(ctx, cluster)
	if err != nil {
		return err
	}
	app.show(history, func(out *ui.Printer) { printHistory(out, history) })
	return nil
}

func printHistory(out *ui.Printer, history *restore.Overview) {
	lock := "free"
	if held := history.Lock; held != nil {
		lock = held.Caller + ", for " + held.Purpose + "; last renewed " + text.Age(held.Renewed) + " ago"
	}
	out.Heading("%s", history.Cluster)
	out.Fields("Store", history.Store, "Lock", lock)
	out.Gap()
	if len(history.Runs) == 0 {
		out.Paragraph("No restore has been run from this store.")
		return
	}
	table := ui.NewTable("RUN", "STATE", "AGE?", "SET, OR RUN UNDONE")
	for _, run := range history.Runs {
		table.Row(run.ID, run.State, text.Age(run.Started), cmp.Or(run.Set, run.Undoes))
	}
	out.Table(table)
	last := history.Runs[0]
	if last.State == restore.Discarded {
		return
	}
	out.Heading("%s", last.ID)
	printRunFields(out, last)
	printPlacements(out, last)
	printWarnings(out, last.Warnings)
	if history.Standing != "" {
		out.Gap()
		out.Paragraph("%s.", history.Standing)
		if history.Lock != nil {
			out.Paragraph("Wait while its lock is being renewed. If it is no longer running:")
		}
		for _, way := range history.Ways {
			out.Item("  - ", "%s", way)
		}
	}
	printTasks(out, history.Tasks)
}
