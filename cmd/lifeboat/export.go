package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

type exportOptions struct {
	sourceOptions
	file string
}

func newExportCommand(app *app) *cobra.Command {
	var opts exportOptions
	cmd := &cobra.Command{
		Use:   "export SET --file FILE",
		Short: "Write a set's data as a standard etcd snapshot file",
		Long: `Write one etcd cluster of a set as a snapshot file that etcdutl snapshot restore
accepts. It has every write that was acknowledged before the set was taken.

The file holds every Secret of the cluster. Only you can read it. It appears
whole or not at all, and replaces a file of the same name.

` + sourceHelp,
		Example: `  lifeboat export latest --file main.db
  lifeboat export latest --etcd events --file events.db`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runExport(cmd.Context(), app, opts, args[0]) },
	}
	opts.register(cmd)
	cmd.Flags().StringVarP(&opts.file, "file", "f", "", "the `FILE` to write")
	return cmd
}

type exportResult struct {
	Source   string `json:"source"`
	File     string `json:"file"`
	Bytes    int64  `json:"bytes"`
	Revision int64  `json:"revision"`
	Objects  int    `json:"objects"`
}

func runExport(ctx context.Context, app *app, opts exportOptions, set string) error {
	if err := checkOutputPath("--file", opts.file); err != nil {
		return err
	}
	in, err := app.opener(ctx).Open(ctx, opts.ref(set), opts.etcdName())
	if err != nil {
		return err
	}
	defer in.Close()
	size, err := in.Export(ctx, opts.file)
	if err != nil {
		return failure.New("%w", err).Next("The file is as it was. Check the directory's permissions and free space.")
	}
	result := exportResult{in.Name, opts.file, size, in.Report.Revision, in.Report.Objects}
	app.show(result, func(out *ui.Printer) {
		out.Paragraph("Wrote %s (%s): %s from %s, at revision %d. It holds the cluster's Secrets.",
			result.File, text.Bytes(size), text.Count(result.Objects, "object"), result.Source, result.Revision)
	})
	return nil
}
