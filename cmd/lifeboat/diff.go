package main

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/wait"
)

type diffOptions struct {
	objectOptions
	inspect.DiffOptions
}

func newDiffCommand(app *app) *cobra.Command {
	var opts diffOptions
	cmd := &cobra.Command{
		Use:   "diff SET SET [KIND [NAME...]]",
		Short: "Show which objects differ between two sets",
		Long: `Show the Kubernetes objects that the second set adds, removes or changes.

It looks in all namespaces unless you pass -n. Events and Leases change all the
time, so they are compared only when you name them. The exit code is 0 whether
or not the sets differ. --before, --at and --revision narrow only the first
"latest", or else the first set.

` + sourceHelp,
		Example: `  lifeboat diff latest latest --before "2h ago"
  lifeboat diff latest latest --at "20m ago"
  lifeboat diff pre-upgrade latest deploy/web -n shop --fields
  lifeboat diff etcd-manager:latest latest`,
		Args:              arguments("SET", "a second SET", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runDiff(cmd.Context(), app, opts, args[:2], args[2:])
		},
	}
	opts.register(cmd)
	addShowSecretsFlag(cmd, &opts.ShowSecrets)
	cmd.Flags().BoolVar(&opts.Fields, "fields", false, "show each field that changed, with its old and new value")
	return cmd
}

type diffResult struct {
	From    string           `json:"from"`
	To      string           `json:"to"`
	Changes []inspect.Change `json:"changes"`
}

func runDiff(ctx context.Context, app *app, opts diffOptions, sets, words []string) error {
	q, err := opts.query(words, "")
	if err != nil {
		return err
	}
	sides := make([]*objects, len(sets))
	opener := opts.opener(ctx, app)
	narrowed := max(slices.IndexFunc(sets, func(set string) bool { return opts.ref(set).IsLatest() }), 0)
	err = wait.Limited(ctx, len(sets), sets, func(ctx context.Context, i int, set string) (err error) {
		ref := opts.ref(set)
		if i != narrowed {
			ref.Before = time.Time{}
			ref.Moment = source.Moment{}
		}
		sides[i], err = opts.open(ctx, app, opener, ref)
		return err
	})
	for _, side := range sides {
		if side != nil {
			defer side.Close()
		}
	}
	if err != nil {
		return err
	}
	changes, err := inspect.Diff(ctx, sides[0].Cluster, sides[1].Cluster, q, opts.DiffOptions)
	if err != nil {
		return err
	}
	result := diffResult{sides[0].Name, sides[1].Name, changes}
	app.show(result, func(out *ui.Printer) { printDiff(out, result) })
	return nil
}

func printDiff(out *ui.Printer, result diffResult) {
	out.Heading("From %s to %s", result.From, result.To)
	counts := map[string]int{}
	for _, change := range result.Changes {
		counts[change.Change]++
		out.Line("%-8s %s %s", change.Change, change.Kind, change.Path())
		if change.Unreadable != "" {
			out.Line("           compared as bytes: %s", change.Unreadable)
		}
		for _, field := range change.Fields {
			out.Line("           %s: %s -> %s", field.Path, cmp.Or(string(field.Before), "(none)"), cmp.Or(string(field.After), "(none)"))
		}
	}
	out.Gap()
	out.Line("%d added, %d removed, %d changed", counts[inspect.Added], counts[inspect.Removed], counts[inspect.Changed])
}
