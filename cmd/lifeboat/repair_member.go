package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/restore"
)

type repairMemberOptions struct {
	run        runOptions
	yes, again bool
}

func newRepairMemberCommand(app *app) *cobra.Command {
	var opts repairMemberOptions
	cmd := &cobra.Command{
		Use:   "member ETCD/MEMBER",
		Short: "Give one member a blank volume, while the others serve",
		Long: `Give one etcd member a blank volume and a new master. The member then copies
its data from the others. Without --yes this is a preview.

It is refused unless every etcd cluster keeps its quorum while that master is
down. The old volume is retired, not deleted. If the repair is interrupted, run
the same command again, from any machine.`,
		Example: `  lifeboat repair member main/b
  lifeboat repair member main/b --yes`,
		Args: arguments("ETCD/MEMBER"),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRepairMember(cmd.Context(), app, opts, args[0])
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addYesFlag(cmd, &opts.yes, "replace the member and its master")
	flags.BoolVar(&opts.again, "again", false, "repeat a repair that has just ended, where it would only be verified")
	opts.run.registerShared(cmd)
	return cmd
}

func runRepairMember(ctx context.Context, app *app, opts repairMemberOptions, member string) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	options := opts.run.resolve(app)
	options.Again = opts.again
	plan, err := restore.PrepareRepair(ctx, cluster, member, options)
	if err != nil {
		return err
	}
	return carryOut(ctx, app, plan, opts.yes)
}
