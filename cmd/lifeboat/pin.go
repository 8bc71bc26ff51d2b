package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
)

type pinOptions struct {
	before      time.Time
	acceptBreak bool
}

func newPinCommand(app *app) *cobra.Command {
	var opts pinOptions
	cmd := &cobra.Command{
		Use:   "pin SET",
		Short: "Keep a set until it is unpinned",
		Long: `Keep a set, whatever the retention rules, until it is unpinned. A pin holds in
one region: pin a copy with --region.

With --accept-break, also declare that the breaks up to this set were intended,
so that snapshot and check pass again and "latest" may be restored.`,
		Example: `  lifeboat pin latest
  lifeboat pin latest --before 2026-01-02T15:04Z
  lifeboat pin latest --accept-break`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runPin(cmd.Context(), app, opts, args[0]) },
	}
	addBeforeFlag(cmd, &opts.before)
	cmd.Flags().BoolVar(&opts.acceptBreak, "accept-break", false, "the breaks up to this set were intended")
	return cmd
}

func runPin(ctx context.Context, app *app, opts pinOptions, selector string) error {
	cluster, set, err := app.selectSet(ctx, selector, opts.before)
	if err != nil {
		return err
	}
	// First, since it refuses where there is no break, and a refusal changes nothing.
	if opts.acceptBreak {
		if err := scheduled.AcceptBreak(ctx, cluster, set); err != nil {
			return err
		}
	}
	if err := snapshot.Pin(ctx, cluster, set); err != nil {
		return err
	}
	app.show(set, func(out *ui.Printer) {
		out.Paragraph("Set %s is pinned in %s: no prune removes it.", set.ID, set.Region)
		if opts.acceptBreak {
			out.Paragraph("The breaks up to it are accepted.")
		}
	})
	return nil
}
