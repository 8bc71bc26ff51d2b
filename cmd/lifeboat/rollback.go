package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/restore"
)

type rollbackOptions struct {
	run        runOptions
	to         string
	rebuild    *bool
	yes, again bool
}

func newRollbackCommand(app *app) *cobra.Command {
	var opts rollbackOptions
	cmd := &cobra.Command{
		Use:   "rollback",
		Short: "Go back to the volumes that a restore replaced",
		Long: `Go back to the volumes that the last restore replaced, whether or not it
finished. Without --yes this is a preview.

If the restore had not stopped the masters, this only discards what it staged.
Otherwise it takes the same steps as a restore, with the same downtime. In the
outage it gives the old volumes back. Once the restored cluster has served, it
takes a set of them and rebuilds from that, so that the workers can stay.

The restored volumes are retired, not deleted, so a rollback can be undone in
its turn: give its id to --to.`,
		Example: `  lifeboat rollback
  lifeboat rollback --yes
  lifeboat rollback --to restore-20260102-150405-k3xq --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runRollback(cmd.Context(), app, opts) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addYesFlag(cmd, &opts.yes, "stop the masters and go back")
	flags.StringVar(&opts.to, "to", "", "go back to the volumes that the run with this `ID` replaced (see status)")
	flags.BoolVar(&opts.again, "again", false, "repeat a finished rollback, where it would only be verified")
	addRebuildFlag(cmd, &opts.rebuild, "each member gets its old volume")
	opts.run.register(cmd)
	return cmd
}

func runRollback(ctx context.Context, app *app, opts rollbackOptions) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	options := opts.run.resolve(app)
	options.Again, options.Rebuild = opts.again, opts.rebuild
	plan, err := restore.PrepareRollback(ctx, cluster, opts.to, options)
	if err != nil {
		return err
	}
	return carryOut(ctx, app, plan, opts.yes)
}
