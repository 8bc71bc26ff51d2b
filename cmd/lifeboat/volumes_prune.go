package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

type volumesPruneOptions struct {
	olderThan time.Duration
	yes       bool
}

// volumePruning is the result of volumes prune.
type volumePruning struct {
	Cluster string             `json:"cluster"`
	Preview bool               `json:"preview"`
	Volumes []restore.Decision `json:"volumes"`
	Deleted []string           `json:"deleted"`
	// Sets hold the data of the retired volumes.
	Sets []string `json:"sets"`
}

func newVolumesPruneCommand(app *app) *cobra.Command {
	var opts volumesPruneOptions
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete retired and abandoned volumes",
		Long: `Delete the volumes that restores retired, and those that were staged and
abandoned. Without --yes this is a preview.

Retired volumes are the only way to roll a restore back. So nothing is deleted
while the store cannot be read, a run is unfinished, or any member lacks a live
volume that a master holds.

They may also hold writes that no backup has. So a set of them is taken first,
which stays for seven days and is never "latest".`,
		Example: `  lifeboat volumes prune
  lifeboat volumes prune --older-than 7d --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runVolumesPrune(cmd.Context(), app, opts) },
	}
	cmd.Flags().Var(durationValue(&opts.olderThan, 0), "older-than", "keep volumes that were retired less than this long ago")
	addYesFlag(cmd, &opts.yes, "delete")
	return cmd
}

func runVolumesPrune(ctx context.Context, app *app, opts volumesPruneOptions) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	plan, err := restore.PreparePrune(ctx, cluster, opts.olderThan)
	if err != nil {
		return err
	}
	pruning := volumePruning{Cluster: cluster.Name, Preview: !opts.yes, Volumes: plan.Decisions()}
	if opts.yes {
		pruning.Deleted, err = plan.Execute(ctx)
		pruning.Sets = plan.Sets()
	}
	app.show(pruning, pruning.print)
	return err
}

func (p volumePruning) print(out *ui.Printer) {
	if len(p.Volumes) == 0 {
		out.Paragraph("%s has no retired or staged volume.", p.Cluster)
		return
	}
	table, unwanted := ui.NewTable("MEMBER", "VOLUME", "ACTION", "REASON"), 0
	for _, d := range p.Volumes {
		action := "keep"
		switch {
		case slices.Contains(p.Deleted, d.Volume.ID):
			action = "deleted"
		case d.Delete && p.Preview:
			action = "delete"
			unwanted++
		case d.Delete:
			action = "LEFT"
		}
		table.Row(d.Volume.String(), d.Volume.ID, action, d.Reason)
	}
	out.Table(table)
	if len(p.Sets) > 0 {
		out.Gap()
		out.Paragraph("The data of the retired volumes stays for seven days, in %s: %s.", text.Count(len(p.Sets), "set"),
			strings.Join(p.Sets, ", "))
	}
	if unwanted > 0 {
		out.Gap()
		out.Paragraph("This is a preview. Add --yes to delete %s; no rollback to them is possible afterwards. "+
			"The data of retired ones stays in a set for seven days.", text.Count(unwanted, "volume"))
	}
}
