package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func newLsCommand(app *app) *cobra.Command {
	var opts objectOptions
	cmd := &cobra.Command{
		Use:   "ls SET [KIND [NAME...]]",
		Short: "List the Kubernetes objects in a set",
		Long: `List the Kubernetes objects in a set, without restoring it or creating a volume.

Without KIND, count the objects of each kind. With it, list them. Kinds and
namespaces are as in kubectl get; the kind "all" is everything in a namespace.

` + sourceHelp,
		Example: `  lifeboat ls latest
  lifeboat ls latest deploy,svc -n shop
  lifeboat ls etcd-manager:latest secrets -A`,
		Args:              arguments("SET", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runLs(cmd.Context(), app, opts, args[0], args[1:])
		},
	}
	opts.register(cmd)
	return cmd
}

type lsTotals struct {
	Source    string          `json:"source"`
	Revision  int64           `json:"revision"`
	Resources []inspect.Total `json:"resources"`
}

type lsItems struct {
	Source   string         `json:"source"`
	Revision int64          `json:"revision"`
	Items    []inspect.Item `json:"items"`
}

func runLs(ctx context.Context, app *app, opts objectOptions, set string, words []string) error {
	fallback, list := defaultNamespace, showItems
	if len(words) == 0 {
		fallback, list = "", showTotals
	}
	q, err := opts.query(words, fallback)
	if err != nil {
		return err
	}
	in, err := opts.open(ctx, app, opts.opener(ctx, app), opts.ref(set))
	if err != nil {
		return err
	}
	defer in.Close()
	if shown, err := list(ctx, app, in, q); err != nil || shown > 0 {
		return err
	}
	return in.explainNothing(ctx, app, opts, q)
}

func showItems(ctx context.Context, app *app, in *objects, q inspect.Query) (int, error) {
	items, err := in.List(ctx, q)
	if err != nil {
		return 0, err
	}
	app.show(lsItems{in.Name, in.Report.Revision, items}, func(out *ui.Printer) { printItems(out, items) })
	return len(items), nil
}

func showTotals(ctx context.Context, app *app, in *objects, q inspect.Query) (int, error) {
	totals, err := in.Totals(ctx, q)
	if err != nil {
		return 0, err
	}
	app.show(lsTotals{in.Name, in.Report.Revision, totals}, func(out *ui.Printer) {
		table, sum := ui.NewTable("RESOURCE", "KIND?", "COUNT"), 0
		for _, total := range totals {
			table.Row(total.Resource, total.Kind, strconv.Itoa(total.Count))
			sum += total.Count
		}
		out.Heading("%s in %s, at revision %d", text.Count(sum, "object"), in.Name, in.Report.Revision)
		if sum > 0 {
			out.Table(table)
		}
	})
	return len(totals), nil
}
