package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/restore"
)

type restoreOptions struct {
	run                runOptions
	source             rebuildOptions
	leaveOut           []string
	initializationRate int32
	yes, again         bool
	resume, abandon    bool
}

func newRestoreCommand(app *app) *cobra.Command {
	var opts restoreOptions
	cmd := &cobra.Command{
		Use:   "restore [SOURCE]",
		Short: "Put a set or another backup back under the cluster, with downtime",
		Long: `Put a set back under the cluster. Without --yes this shows the plan and runs
the preflight, and changes nothing. -v adds the steps, the volumes and the
checks that passed.

The new volumes are made while the masters still run. Then the masters are
stopped, the old volumes are retired by renaming their tags, the new ones get
those tags, and the masters are started and verified. No old volume is deleted,
so "lifeboat rollback" can go back.

Wherever workers run, every member gets a fresh volume, built from one copy of
the data, so that the workers and their pods can stay. With --rebuild=false each
member gets its own snapshot, and every worker must be replaced afterwards.

SOURCE is a set, etcd-manager:latest, etcd-manager:NAME, or the path or s3://
URL of an etcd snapshot file or, with --identity, of an archive. The source
recycle-bin is etcd's own deleted volumes, if a Recycle Bin rule has kept them.

A run that is killed loses nothing: repeat the command, or use --resume, from
any machine. Repeating a finished restore only verifies it, and is refused if
the cluster has lost that data again.

--abandon closes an unfinished run that you no longer want, and touches no
master and no live volume. Use it for a run that stopped before any downtime,
or when the cluster has come back without the run.`,
		Example: `  lifeboat restore latest
  lifeboat restore latest --yes
  lifeboat restore etcd-manager:latest --yes
  lifeboat restore recycle-bin --yes
  lifeboat restore ./main.db --yes
  lifeboat restore latest --before "2026-01-02 15:04Z" --yes
  lifeboat restore pre-upgrade --initialization-rate 300 --yes
  lifeboat restore --resume --yes
  lifeboat restore --abandon --yes`,
		Args:              arguments("[SOURCE]"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runRestore(cmd.Context(), app, opts, args) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	addYesFlag(cmd, &opts.yes, "stop the masters and restore")
	opts.source.register(cmd)
	flags.BoolVar(&opts.resume, "resume", false, "carry on the unfinished restore or rollback")
	flags.BoolVar(&opts.abandon, "abandon", false, "close the unfinished restore or rollback, with no downtime")
	flags.BoolVar(&opts.again, "again", false, "restore a set that was just restored, or take over from an unfinished run")
	flags.StringSliceVar(&opts.leaveOut, "leave-out", nil, "give `MEMBER`, such as main/b, a blank volume instead of its snapshot")
	flags.Int32Var(&opts.initializationRate, "initialization-rate", 0,
		"have EBS fill the new volumes at `MIB` per second (100 to 300; billed), not on first read")
	opts.run.register(cmd)
	for _, other := range []string{"again", "before", "leave-out", "rebuild", "etcd", "at", "revision"} {
		cmd.MarkFlagsMutuallyExclusive("resume", other)
		cmd.MarkFlagsMutuallyExclusive("abandon", other)
	}
	cmd.MarkFlagsMutuallyExclusive("abandon", "resume")
	return cmd
}

func runRestore(ctx context.Context, app *app, opts restoreOptions, args []string) error {
	if (opts.resume || opts.abandon) == (len(args) == 1) {
		return failure.Usage("restore takes either a set, or --resume, or --abandon").
			Next("Say `lifeboat restore latest`, name a set from `lifeboat list`, or carry on with `lifeboat restore --resume`.")
	}
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	options, prepare := opts.run.resolve(app), restore.PrepareResume
	options.Again, options.LeaveOut, options.InitializationRate = opts.again, opts.leaveOut, opts.initializationRate
	if opts.abandon {
		prepare = restore.PrepareAbandon
	} else if !opts.resume {
		opts.source.apply(args[0], &options)
		prepare = restore.Prepare
	}
	plan, err := prepare(ctx, cluster, options)
	if err != nil {
		return err
	}
	return carryOut(ctx, app, plan, opts.yes)
}
