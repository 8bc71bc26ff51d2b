package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

var exportChecks = []string{check.Contents}

type exportOptions struct {
	sourceOptions
	file       string
	skipChecks []string
}

func newExportCommand(app *app) *cobra.Command {
	var opts exportOptions
	cmd := &cobra.Command{
		Use:   "export SET --file FILE",
		Short: "Write a set's data as a standard etcd snapshot file",
		Long: `Write one etcd cluster of a set as a snapshot file that etcdutl snapshot restore
accepts. It has every write that was acknowledged before the set was taken.

The file holds every Secret of the cluster. Only you can read it. It appears
whole or not at all. It replaces an earlier snapshot file of the same name,
unless that is the source, and no other kind of file.

` + sourceHelp,
		Example: `  lifeboat export latest --file main.db
  lifeboat export latest --etcd events --file events.db`,
		Args:              arguments("SET"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runExport(cmd.Context(), app, opts, args[0]) },
	}
	opts.register(cmd)
	cmd.Flags().StringVarP(&opts.file, "file", "f", "", "the `FILE` to write")
	addSkipCheckFlag(cmd, &opts.skipChecks, exportChecks)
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
	waivers, err := check.ParseWaivers(opts.skipChecks, exportChecks)
	if err != nil {
		return err
	}
	if err := checkOutputPath("--file", opts.file, snapshotOutput); err != nil {
		return err
	}
	in, err := opts.opener(ctx, app).Open(ctx, opts.ref(set), opts.etcdName())
	if err != nil {
		return err
	}
	defer in.Close()
	if sameFile(in.Name, opts.file) {
		return failure.Refused("%s is the source itself", opts.file).Next("Pass --file with another name.")
	}
	if doubt := in.Report.Doubt(); doubt != nil && !waivers.Cover(check.Result{ID: check.Contents, Resource: opts.etcdName()}) {
		return failure.Refused("the data in %s may be wrong, and a snapshot file might keep no sign of that: %s", in.Name, doubt).
			Next("Use an earlier backup. To export this one all the same, pass --skip-check contents.")
	}
	size, err := in.Export(ctx, opts.file)
	if len(failure.Steps(err)) > 0 {
		return err
	} else if err != nil {
		return failure.New("%w", err).Next("The file is as it was. Check the directory's permissions and free space.")
	}
	result := exportResult{in.Name, opts.file, size, in.Report.Revision, in.Report.Objects}
	app.show(result, func(out *ui.Printer) {
		out.Paragraph("Wrote %s (%s): %s from %s, at revision %d. It holds the cluster's Secrets.",
			result.File, text.Bytes(size), text.Count(result.Objects, "object"), result.Source, result.Revision)
	})
	return nil
}
