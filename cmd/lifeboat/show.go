package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ui"
)

type showOptions struct {
	sourceOptions
	spec bool
	file string
}

func newShowCommand(app *app) *cobra.Command {
	var opts showOptions
	cmd := &cobra.Command{
		Use:   "show SET",
		Short: "Show a set and its snapshots, or its kops spec",
		Long: `Show a set and its snapshots, from their tags alone: it works with the
cluster's volumes and the store gone.

With --spec, print the cluster spec and the instance groups that the set
recorded, as "kops replace -f" takes them. They can hold secrets. SET can then
also be now, for the kops state store, or with --identity an archive.`,
		Example: `  lifeboat show latest
  lifeboat show latest --before "3h ago"
  lifeboat show pre-upgrade --spec --file old-spec.yaml`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var file *string
			if cmd.Flags().Changed("file") {
				file = &opts.file
			}
			switch {
			case opts.spec:
				return runShowSpec(cmd.Context(), app, opts.sourceOptions, args[0], file)
			case file != nil || opts.identity != "":
				return failure.Usage("--file and --identity go only with --spec").Next("Add --spec, or leave them out.")
			}
			return runShow(cmd.Context(), app, args[0], opts.before)
		},
	}
	addBeforeFlag(cmd, &opts.before)
	cmd.Flags().BoolVar(&opts.spec, "spec", false, "print the kops cluster spec and instance groups")
	cmd.Flags().StringVarP(&opts.file, "file", "f", "", "write the spec to this `FILE`, which only you can read")
	cmd.Flags().StringVar(&opts.identity, "identity", "", identityHelp)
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
