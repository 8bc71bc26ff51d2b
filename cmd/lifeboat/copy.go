package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
)

type copyOptions struct {
	snapshot.CopyOptions
	before time.Time
}

func newCopyCommand(app *app) *cobra.Command {
	var opts copyOptions
	cmd := &cobra.Command{
		Use:   "copy SET --to-region REGION",
		Short: "Copy a set to another region, or back",
		Long: `Copy a set to another region, and wait for the copy. It keeps the set's id and
time, and is listed, checked and pruned there with --region. It restores there,
into a cluster of the same name. Repeating the command finishes an interrupted
copy.`,
		Example: `  lifeboat copy latest --to-region us-west-2
  lifeboat copy pre-upgrade --to-region us-west-2 --kms-key alias/backups
  lifeboat copy latest --region us-west-2 --to-region us-east-1   # back home`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runCopy(cmd.Context(), app, opts, args[0]) },
	}
	cmd.Flags().Var(regionValue(&opts.Region), "to-region", "the region to copy to")
	cmd.Flags().StringVar(&opts.KMSKey, "kms-key", "", "encrypt the copy with this KMS `KEY` of that region (else its default key)")
	_ = cmd.MarkFlagRequired("to-region")
	addBeforeFlag(cmd, &opts.before)
	return cmd
}

func runCopy(ctx context.Context, app *app, opts copyOptions, selector string) error {
	cluster, set, err := app.selectSet(ctx, selector, opts.before)
	if err != nil {
		return err
	}
	opts.KMSKey = strings.TrimSpace(opts.KMSKey)
	copied, err := snapshot.Copy(ctx, cluster, set, opts.CopyOptions)
	if copied != nil {
		scheduled.LogCopy(ctx, cluster, copied)
		app.show(copied, func(out *ui.Printer) { printSet(out, copied) })
	}
	return err
}
