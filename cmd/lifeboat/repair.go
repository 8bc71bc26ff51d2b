package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func newRepairCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Fix a running cluster, with no downtime",
		Long: `Fix one fault of a cluster that still serves, with no downtime and no lost
write. "lifeboat doctor" says which repair is needed.`,
		Example: `  lifeboat repair member main/b
  lifeboat repair control-files`,
	}
	cmd.AddCommand(newRepairMemberCommand(app), newRepairControlFilesCommand(app))
	return cmd
}

func newRepairControlFilesCommand(app *app) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "control-files",
		Short: "Put etcd-manager's control files back",
		Long: `Put etcd-manager's control files back in the kops state store. Without --yes
this is a preview.

It writes a missing marker first, and then a missing spec. The order matters:
"kops update cluster" writes only the spec, and etcd-manager deletes the data of
a cluster that has a spec and no marker. Queued restore commands are moved to
lifeboat's store.`,
		Example: `  lifeboat repair control-files
  lifeboat repair control-files --yes`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runRepairControlFiles(cmd.Context(), app, yes) },
	}
	addYesFlag(cmd, &yes, "write the files")
	return cmd
}

type controlFilesResult struct {
	*recovery.ControlRepair
	Preview bool `json:"preview"`
}

func runRepairControlFiles(ctx context.Context, app *app, yes bool) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	plan, err := recovery.PrepareControlRepair(ctx, cluster)
	if err != nil {
		return err
	}
	if yes {
		if err := plan.Execute(ctx); err != nil {
			return err
		}
	}
	result := controlFilesResult{plan, !yes}
	app.show(result, result.print)
	return nil
}

func (r controlFilesResult) print(out *ui.Printer) {
	if len(r.Changes) == 0 {
		out.Paragraph("The control files of %s need no repair.", r.Cluster)
		return
	}
	out.Heading("Control files of %s", r.Cluster)
	for _, change := range r.Changes {
		if change.Action == recovery.MoveCommand {
			out.Item("  - ", "Move %s to %s: %s.", change.URL, r.Aside, change.Reason)
		} else {
			out.Item("  - ", "Write %s: %s.", change.URL, change.Reason)
		}
	}
	out.Gap()
	if r.Preview {
		out.Paragraph("This is a preview, and nothing was changed. Add --yes to carry it out. Until then, run neither kops nor Terraform.")
	} else {
		out.Paragraph("The control files are repaired. No master was touched.")
	}
}
