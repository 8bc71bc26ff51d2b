package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

type pruneOptions struct {
	keep      keepOptions
	scope     scopeOptions
	deep, yes bool
}

func newPruneCommand(app *app) *cobra.Command {
	var opts pruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete the sets that no retention rule keeps",
		Long: `Delete the sets in one region that no --keep-* rule keeps, and give the reason
for each set. Without --yes this is a preview.

Only sets that can be restored count towards a rule. Whatever the rules, prune
keeps the newest of those, the newest valid one, the last before a break, pinned
ones and the newest copy. It deletes nothing while a restore is unfinished, and
never a snapshot that it did not make.

Before it deletes a set it validates the newest one that stays, unless that has
been done. So a disaster never takes the place of the last good set.`,
		Example: `  lifeboat prune --keep-hourly 24 --keep-daily 14 --keep-monthly 6
  lifeboat prune --keep-within 90d --yes
  lifeboat prune --all-clusters --region us-west-2 --keep-daily 30 --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runPrune(cmd.Context(), app, opts) },
	}
	cmd.Flags().SortFlags = false
	opts.keep.register(cmd)
	cmd.Flags().BoolVar(&opts.deep, "deep", true, "validate sets first; --deep=false goes by the verdicts on record")
	opts.scope.register(cmd, scheduled.WithVolumesOrSets)
	addYesFlag(cmd, &opts.yes, "delete")
	return cmd
}

func runPrune(ctx context.Context, app *app, opts pruneOptions) error {
	if err := opts.keep.rules.Validate(); err != nil {
		return err
	}
	outcomes, err := inScope(ctx, app, opts.scope, func(ctx context.Context, cluster volumes.Cluster) (*scheduled.Pruning, error) {
		pruning, err := scheduled.Prune(ctx, cluster,
			scheduled.PruneOptions{Rules: opts.keep.rules, SkipValidation: !opts.deep, Execute: opts.yes})
		if err == nil && len(pruning.Sets) == 0 && !opts.scope.all {
			if err := open.Known(ctx, cluster); err != nil {
				return nil, err
			}
		}
		return pruning, err
	})
	showOutcomes(ctx, app, opts.scope, outcomes, printPruning)
	return err
}

func printPruning(out *ui.Printer, pruning *scheduled.Pruning) {
	out.Heading("%s has %s in %s", pruning.Cluster, text.Count(len(pruning.Sets)-len(pruning.Removed), "set"), pruning.Region)
	if len(pruning.Sets) == 0 {
		return
	}
	removed := slices.Sorted(slices.Values(pruning.Removed))
	table := ui.NewTable("SET", "AGE", "STATE?", "ACTION", "REASONS")
	for _, d := range pruning.Sets {
		action := "remove"
		switch _, gone := slices.BinarySearch(removed, d.ID); {
		case d.Keep:
			action = "keep"
		case gone:
			action = "removed"
		case !pruning.Preview:
			action = "LEFT"
		}
		table.Row(d.ID, text.Age(d.Time), string(d.State), action, strings.Join(d.Reasons, "; "))
	}
	out.Table(table)
	out.Gap()
	switch unwanted := len(pruning.Sets) - pruning.Kept(); {
	case unwanted == 0:
		out.Paragraph("There is nothing to remove.")
	case pruning.Preview:
		out.Paragraph("This is a preview. Add --yes to remove %s.", text.Count(unwanted, "set"))
	default:
		out.Paragraph("Removed %d of %s that no rule keeps.", len(removed), text.Count(unwanted, "set"))
	}
}
