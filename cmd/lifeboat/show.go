package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ui"
)

func newShowCommand(app *app) *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use:   "show SET",
		Short: "Show a set and its snapshots",
		Long: `Show a set and its snapshots, from their tags alone: it works with the
cluster's volumes and the store gone.`,
		Example: `  lifeboat show latest
  lifeboat show latest --before "3h ago"
  lifeboat show pre-upgrade -o json`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runShow(cmd.Context(), app, args[0], before) },
	}
	addBeforeFlag(cmd, &before)
	return cmd
}

func runShow(ctx context.Context, app *app, selector string, before time.Time) error {
	_, set, err := app.selectSet(ctx, selector, before)
	if err != nil {
		return err
	}
	app.show(set, func(out *ui.Printer) { printSet(out, set) })
	return nil
}
