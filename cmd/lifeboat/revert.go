package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/text"
)

type revertOptions struct {
	undoOptions
	until   time.Time
	manager string
	prune   bool
}

func newRevertCommand(app *app) *cobra.Command {
	var opts revertOptions
	cmd := &cobra.Command{
		Use:   "revert [SET] [KIND [NAME...]] -n NAMESPACE|-A --since TIME",
		Short: "Undo the writes of a time window, and keep later work",
		Long: `Undo the writes from --since to --until, with no downtime, and keep all later
work. "lifeboat history" prints this command for each large burst of overwrites.
Without SET it takes a set first. Without --yes it shows a preview, which names
fields and never values.

It works through the API, field by field. A field goes back only if it still has
the value that the window left. Any other is a conflict: it is named and left
alone, and the exit code is 1. Each field gets its old field manager again, so
the next apply has no conflict. Status, finalizers, owner references and what
controllers wrote are left out. It is safe to run again.

What the window deleted comes back as with undelete. What it created is listed,
and deleted only with --prune; a namespace, definition, claim or volume only if
you name it too. Kubernetes does not record who deleted an object, or who only
removed fields in an update, so with --manager those are listed and left.

` + sourceHelp,
		Example: `  lifeboat revert -n shop --since "1h ago"
  lifeboat revert -A --since "70m ago" --until "1h ago" --manager helm --yes
  lifeboat revert cm settings -n shop --since "1h ago" --yes`,
		Args:              arguments("[SET]", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runRevert(cmd.Context(), app, &opts, args)
		},
	}
	opts.register(cmd, `undo the writes since this time, such as "1h ago" (required)`, "undo the writes")
	cmd.Flags().Var(timeValue(&opts.until), "until", "keep the writes after this time (default: the end of the source)")
	cmd.Flags().StringVar(&opts.manager, "manager", "", "undo only the writes of the field manager with this `NAME`, as history shows it")
	cmd.Flags().BoolVar(&opts.prune, "prune", false, "delete the objects that were created in the window")
	return cmd
}

func runRevert(ctx context.Context, app *app, opts *revertOptions, args []string) error {
	switch {
	case opts.since.IsZero():
		return failure.Usage("--since is missing").Next("Pass the time before the first bad write. `lifeboat history` shows it.")
	case !opts.until.IsZero() && opts.until.Before(opts.since):
		return failure.Usage("--until %s is before --since %s", text.Time(opts.until), text.Time(opts.since)).Next("Swap them.")
	case opts.access.cmd.Flags().Changed("manager") && strings.TrimSpace(opts.manager) == "":
		return failure.Usage("--manager is empty").Next("Pass a name that `lifeboat history` shows, or leave it out to undo everyone's writes.")
	}
	return opts.run(ctx, app, args, func(r *undelete.Request) {
		const afterAnySource = 100 // years
		r.Until = cmp.Or(opts.until, opts.since.AddDate(afterAnySource, 0, 0))
		r.Revert = &undelete.Revert{Since: opts.since, Until: opts.until, Manager: opts.manager, Prune: opts.prune}
	}, opts.print)
}
