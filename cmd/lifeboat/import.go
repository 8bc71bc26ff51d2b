package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

const fileEtcdUsage = "`NAME` of the etcd cluster that a file holds"

type importOptions struct {
	sourceOptions
	skipChecks []string
}

func newImportCommand(app *app) *cobra.Command {
	var opts importOptions
	cmd := &cobra.Command{
		Use:   "import SOURCE",
		Short: "Build a set of fresh volumes from any copy of the data",
		Long: `Build a set from one copy of etcd's data, and do not restore it. The cluster is
not touched. "lifeboat restore SOURCE" does the same and then restores the set.

SOURCE is a set, etcd-manager:latest, etcd-manager:NAME, or the path or s3://
URL of an etcd snapshot file or, with --identity, of an archive. One valid
member of each etcd cluster is enough.

Each member gets a snapshot for this cluster's names, sizes and keys, with the
revision raised so that watchers list again. The set is read back before it
counts as complete. It is never "latest", and prune deletes it once it has been
restored, or after a day.`,
		Example: `  lifeboat import etcd-manager:latest
  lifeboat import ./main.db
  lifeboat import pre-upgrade`,
		Args:              arguments("SOURCE"),
		ValidArgsFunction: app.completeSets(1),
		RunE:              func(cmd *cobra.Command, args []string) error { return runImport(cmd.Context(), app, opts, args[0]) },
	}
	opts.register(cmd)
	cmd.Flags().Lookup("etcd").Usage = fileEtcdUsage
	addSkipCheckFlag(cmd, &opts.skipChecks, []string{check.Set, check.Contents, check.Identity})
	return cmd
}

func runImport(ctx context.Context, app *app, opts importOptions, argument string) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	set, err := restore.Import(ctx, cluster, restore.Options{Source: opts.ref(argument), Identity: opts.identity, SkipChecks: opts.skipChecks})
	if err != nil {
		return err
	}
	app.show(set, func(out *ui.Printer) {
		out.Heading("Imported set %s", set.ID)
		out.Paragraph("%s", strings.Join(set.Notes, " "))
		out.Paragraph("Every snapshot was read back, and is valid. `lifeboat restore %s` shows the plan to restore it.", set.ID)
	})
	return nil
}

// rebuildOptions are the flags by which a restore or a drill takes any source.
type rebuildOptions struct {
	sourceOptions
	rebuild *bool
}

func (o *rebuildOptions) register(cmd *cobra.Command) {
	addRebuildFlag(cmd, &o.rebuild, "each member gets its own snapshot")
	o.sourceOptions.register(cmd)
	cmd.Flags().Lookup("etcd").Usage = fileEtcdUsage
}

// apply names a source in options.
func (o rebuildOptions) apply(argument string, options *restore.Options) {
	options.Source, options.Identity, options.Rebuild = o.ref(argument), o.identity, o.rebuild
}
