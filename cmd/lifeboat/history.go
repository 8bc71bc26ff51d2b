package main

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/ui"
)

type historyOptions struct {
	objectOptions
	since   time.Time
	deleted bool
}

func newHistoryCommand(app *app) *cobra.Command {
	var opts historyOptions
	cmd := &cobra.Command{
		Use:   "history [SET] [KIND [NAME...]]",
		Short: "Show which objects changed, when, and who wrote them",
		Long: `Show which Kubernetes objects were created, updated and deleted, when, and by
which field manager. It prints names and never values. Without SET it takes a
set first, whose log holds the changes.

Without KIND, sum the changes up. With KIND or --deleted, list them. Then show
the largest bursts of deletions and of overwrites, and the commands that undo
them, first those with no downtime. Status and what controllers write do not
count as overwrites. Kubernetes records no writer for a deletion, or for an
update that only removes fields.

It looks in all namespaces unless you pass -n. The renewals of Leases are shown
only when you name leases. Here "latest" is the newest set that can be read,
even if it holds the disaster.

` + sourceHelp,
		Example: `  lifeboat history
  lifeboat history -n shop --deleted --since "2h ago"
  lifeboat history latest deploy web -n shop`,
		Args:              arguments("[SET]", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			set, words := opts.splitSource(cmd.Context(), app, args)
			return runHistory(cmd.Context(), app, opts, set, words)
		},
	}
	opts.registerWhole(cmd)
	opts.registerSelection(cmd)
	cmd.Flags().Var(timeValue(&opts.since), "since", `show the changes since this time, such as "2h ago" (default: up to a day back)`)
	cmd.Flags().BoolVar(&opts.deleted, "deleted", false, "show only deletions")
	return cmd
}

func runHistory(ctx context.Context, app *app, opts historyOptions, set string, words []string) error {
	q, err := opts.query(words, "")
	if err != nil {
		return err
	}
	ref := opts.ref(set)
	in, err := opts.opener(ctx, app).History(ctx, ref, opts.etcdName(), opts.since)
	if err != nil {
		return err
	}
	defer in.Close()
	reader, err := history.NewReader(ctx, in, history.Filter{Query: q, Deleted: opts.deleted}, opts.keys)
	if err != nil {
		return err
	}
	summary, err := reader.Summarize(ctx)
	if err != nil {
		return err
	}
	if app.output == outputJSON {
		return streamHistory(ctx, app, reader, summary)
	}
	view := historyView{Summary: summary, source: []string{in.Name}, words: words, opts: opts}
	if ref.Kind != source.Set {
		view.source = slices.Concat([]string{set}, timeFlag("--before", opts.before), opts.identityFlag())
	}
	app.show(summary, func(out *ui.Printer) {
		view.printHeading(out)
		if len(words) == 0 && !opts.deleted {
			view.printTotals(out)
		} else {
			err = view.printChanges(ctx, out, reader)
		}
		view.printBursts(out)
	})
	return err
}

// streamHistory writes the changes as they come: a day of them may not fit in memory.
func streamHistory(ctx context.Context, app *app, reader *history.Reader, summary *history.Summary) error {
	result := struct {
		*history.Summary
		Changes []history.Change `json:"changes"`
	}{Summary: summary}
	app.result = result
	stream, err := app.stdout.JSONStream(result)
	if err != nil {
		return err
	}
	err = reader.Each(ctx, func(change history.Change) error {
		item, err := json.Marshal(change)
		if err != nil {
			return err
		}
		return stream.Write(item)
	})
	stream.Close(problemOf(ctx, err))
	app.streamed = stream.Started()
	return err
}
