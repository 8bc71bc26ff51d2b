package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
)

func newUnpinCommand(app *app) *cobra.Command {
	var before time.Time
	cmd := &cobra.Command{
		Use:               "unpin SET",
		Short:             "Leave a set to the retention rules again",
		Long:              "Leave a set to the retention rules again. The next prune may remove it.",
		Example:           "  lifeboat unpin pre-upgrade",
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runUnpin(cmd.Context(), app, args[0], before) },
	}
	addBeforeFlag(cmd, &before)
	return cmd
}

func runUnpin(ctx context.Context, app *app, selector string, before time.Time) error {
	cluster, set, err := app.selectSet(ctx, selector, before)
	if err != nil {
		return err
	}
	if err := snapshot.Unpin(ctx, cluster, set); err != nil {
		return err
	}
	app.show(set, func(out *ui.Printer) {
		out.Paragraph("Set %s is not pinned in %s: the retention rules decide how long it stays.", set.ID, set.Region)
	})
	return nil
}
