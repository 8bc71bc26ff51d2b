package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/wait"
)

type diffOptions struct {
	objectOptions
	inspect.DiffOptions
	spec bool
}

func newDiffCommand(app *app) *cobra.Command {
	var opts diffOptions
	cmd := &cobra.Command{
		Use:   "diff SET [SET] [KIND [NAME...]]",
		Short: "Show which objects or kops specs differ between two sets",
		Long: `Show the Kubernetes objects that the second set adds, removes or changes.

It looks in all namespaces unless you pass -n. Events and Leases change all the
time, so they are compared only when you name them. The exit code is 0 whether
or not the sets differ. --before, --at and --revision narrow only the first
"latest", or else the first set.

With --spec, compare the cluster spec, the instance groups and the kops version
instead. The second set can then be left out, and is the kops state store.

` + sourceHelp,
		Example: `  lifeboat diff latest latest --before "2h ago"
  lifeboat diff latest latest --at "20m ago"
  lifeboat diff pre-upgrade latest deploy/web -n shop --fields
  lifeboat diff etcd-manager:latest latest
  lifeboat diff pre-upgrade --spec`,
		Args: func(cmd *cobra.Command, args []string) error {
			if opts.spec {
				return cmp.Or(arguments("SET", "[SET]")(cmd, args), refuseWithSpec(cmd))
			}
			return arguments("SET", "a second SET", "[KIND]", "[NAME...]")(cmd, args)
		},
		ValidArgsFunction: app.completeSets(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.spec {
				return runDiffSpecs(cmd.Context(), app, opts.sourceOptions, args)
			}
			return runDiff(cmd.Context(), app, opts, args[:2], args[2:])
		},
	}
	opts.register(cmd)
	addShowSecretsFlag(cmd, &opts.ShowSecrets)
	cmd.Flags().BoolVar(&opts.Fields, "fields", false, "show each field that changed, with its old and new value")
	cmd.Flags().BoolVar(&opts.spec, "spec", false, "compare the kops cluster spec and instance groups, not the objects")
	return cmd
}

// refuseWithSpec refuses the flags that choose among objects.
func refuseWithSpec(cmd *cobra.Command) error {
	for _, flag := range []string{"at", "revision", "etcd", "namespace", "all-namespaces", "encryption-config"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf("--%s is for objects, and cannot go with --spec", flag)
		}
	}
	return nil
}

// diffRefs returns the sources to compare. The flags narrow only the first "latest", or else the first source.
func (o sourceOptions) diffRefs(names []string) []source.Source {
	refs := lists.Map(names, o.ref)
	narrowed := max(slices.IndexFunc(refs, source.Source.IsLatest), 0)
	for i := range refs {
		if i != narrowed {
			refs[i].Before = time.Time{}
			refs[i].Moment = source.Moment{}
		}
	}
	return refs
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
	err = wait.Limited(ctx, len(sets), opts.diffRefs(sets), func(ctx context.Context, i int, ref source.Source) (err error) {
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
	app.show(result, func(out *ui.Printer) {
		out.Heading("From %s to %s", sides[0].title(), sides[1].title())
		printDiff(out, result)
	})
	return nil
}

func printDiff(out *ui.Printer, result diffResult) {
	counts := map[string]int{}
	for _, change := range result.Changes {
		counts[change.Change]++
		out.Line("%-8s %s %s", change.Change, change.Kind, change.Path())
		if change.Unreadable != "" {
			out.Line("           compared as bytes: %s", change.Unreadable)
		}
		printFieldChanges(out, change.Fields)
	}
	out.Gap()
	out.Line("%d added, %d removed, %d changed", counts[inspect.Added], counts[inspect.Removed], counts[inspect.Changed])
}

func printFieldChanges(out *ui.Printer, fields []inspect.FieldChange) {
	for _, field := range fields {
		out.Line("           %s: %s -> %s", field.Path, cmp.Or(string(field.Before), "(none)"), cmp.Or(string(field.After), "(none)"))
	}
}
