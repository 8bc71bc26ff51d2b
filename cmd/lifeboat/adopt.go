package main

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

type adoptOptions struct {
	snapshot.AdoptOptions
	dryRun bool
}

func newAdoptCommand(app *app) *cobra.Command {
	var opts adoptOptions
	cmd := &cobra.Command{
		Use:   "adopt [MEMBER=]SNAPSHOT...",
		Short: "Make a set of snapshots that another tool took",
		Long: `Make a set of snapshots that were taken by hand, by Data Lifecycle Manager or by
AWS Backup. It only adds tags to them, and lifeboat never deletes them.

Each snapshot's member is worked out from its tags or its source volume. Where
neither tells, write the member before the snapshot.`,
		Example: `  lifeboat adopt snap-0a1 snap-0a2 snap-0a3 snap-0b1 snap-0b2 snap-0b3
  lifeboat adopt main/a=snap-0a1 events/a=snap-0b1 --label by-hand --dry-run`,
		Args: arguments("SNAPSHOT..."),
		RunE: func(cmd *cobra.Command, args []string) error { return runAdopt(cmd.Context(), app, opts, args) },
	}
	cmd.Flags().StringVar(&opts.Label, "label", "", "a `LABEL` by which to name the set later")
	cmd.Flags().BoolVar(&opts.dryRun, "dry-run", false, "show the set, and tag nothing")
	return cmd
}

func runAdopt(ctx context.Context, app *app, opts adoptOptions, args []string) error {
	if err := opts.assign(args); err != nil {
		return err
	}
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	plan, err := snapshot.PrepareAdopt(ctx, cluster, opts.AdoptOptions)
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings() {
		app.warn("adopt", "%s", warning)
	}
	set := plan.Set()
	if !opts.dryRun {
		if set, err = plan.Execute(ctx); err != nil {
			return err
		}
	}
	app.show(set, func(out *ui.Printer) {
		printSet(out, set)
		if opts.dryRun {
			out.Gap()
			out.Paragraph("This is a preview. Leave out --dry-run to adopt the snapshots.")
		}
	})
	return nil
}

// assign reads the arguments. One may hold several snapshots, as the quoted
// output of the AWS CLI does.
func (o *adoptOptions) assign(args []string) error {
	o.Members = map[string]volumes.Member{}
	for _, text := range commaList(strings.Join(args, " ")) {
		etcd, name, id, err := parse.Assignment(text)
		if err != nil {
			return failure.Usage("%w", err).Next("Write snap-0123 or main/a=snap-0123; `lifeboat volumes` shows the members.")
		}
		if slices.Contains(o.Snapshots, id) {
			return failure.Usage("%s is named twice", id).Next("Name each snapshot once: one cannot serve two members.")
		}
		if o.Snapshots = append(o.Snapshots, id); etcd != "" {
			o.Members[id] = volumes.Member{Etcd: etcd, Name: name}
		}
	}
	return nil
}
