package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

func newVolumesCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "volumes",
		Short: "Show the cluster's etcd volumes, and the member of each",
		Long: `Show the cluster's etcd volumes, and the member of each.

A live volume is tagged as its member: a master would mount it. A staged volume
was made for a restore or a drill and is not in use yet. A retired volume was
replaced by a restore, and is kept so that the restore can be rolled back.`,
		Example: `  lifeboat volumes --name prod.example.com
  lifeboat volumes -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runVolumes(cmd.Context(), app) },
	}
	cmd.AddCommand(newVolumesPruneCommand(app))
	return cmd
}

func runVolumes(ctx context.Context, app *app) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	inventory, err := volumes.Require(ctx, cluster)
	if inventory != nil && len(inventory.Volumes) > 0 {
		app.show(inventory, func(out *ui.Printer) { printInventory(out, inventory) })
	}
	return err
}

func printInventory(out *ui.Printer, inventory *volumes.Inventory) {
	out.Heading("%s in %s", inventory.Cluster, inventory.Region)
	table := ui.NewTable("MEMBER", "STATUS", "VOLUME", "ZONE?", "DISK?", "AGE?", "HELD BY")
	for _, v := range inventory.Volumes {
		table.Row(v.Etcd+"/"+cmp.Or(v.Name, "?"), string(v.Status), v.ID, v.Zone,
			fmt.Sprintf("%s/%dGiB", v.Type, v.SizeGiB), text.Age(v.Created), cmp.Or(v.Instance, "-"))
	}
	out.Table(table)
	printWarnings(out, inventory.Warnings)
}

func printWarnings(out *ui.Printer, warnings []string) {
	if len(warnings) > 0 {
		out.Gap()
	}
	for _, warning := range warnings {
		out.Warning("%s", warning)
	}
}
