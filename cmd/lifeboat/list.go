package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func newListCommand(app *app) *cobra.Command {
	var scope scopeOptions
	var archives string
	var backups bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List every copy of etcd's data, newest first",
		Long: `List the cluster's sets in one region, with etcd-manager's newest backup, the
newest archive and etcd's deleted volumes in the Recycle Bin, newest first. The
JSON has the sets alone.

A set is complete, pending, partial (a member has no snapshot) or failed. Its
contents are valid or corrupt once they have been read. BREAK means that etcd's
data was reset or mostly deleted before that set, so it may hold a disaster.
Below the sets are the spans of time that "lifeboat restore --at" can go back
to, as far as validation recorded them.

With --archive it lists archives instead, and needs no key. Without a cluster's
name it lists those of every cluster there.`,
		Example: `  lifeboat list
  lifeboat list --region us-west-2   # the copies there
  lifeboat list --etcd-manager
  lifeboat list --archive s3://example-vault
  lifeboat list --all-clusters -o json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if backups {
				return runListBackups(cmd.Context(), app)
			}
			if archives != "" {
				return runListArchives(cmd.Context(), app, archives, scope)
			}
			return runList(cmd.Context(), app, scope)
		},
	}
	cmd.Flags().Var(placeValue(&archives), "archive", "list the archives in this bucket or directory, and not the sets")
	cmd.Flags().BoolVar(&backups, "etcd-manager", false, "list etcd-manager's own backups, and not the sets")
	scope.register(cmd, scheduled.WithVolumesOrSets)
	cmd.MarkFlagsMutuallyExclusive("etcd-manager", "archive")
	cmd.MarkFlagsMutuallyExclusive("etcd-manager", "all-clusters")
	return cmd
}

// holdings is what one cluster has in one region.
type holdings struct {
	cluster, region string
	sets            []*snapshot.Set
	copies          []catalogue.Copy
	reach           scheduled.Reach
}

// listedSet is a set, and the span that ends with it.
type listedSet struct {
	*snapshot.Set
	Reachable *scheduled.Span `json:"reachable,omitempty"`
}

func runList(ctx context.Context, app *app, scope scopeOptions) error {
	outcomes, err := inScope(ctx, app, scope, func(ctx context.Context, cluster volumes.Cluster) (*holdings, error) {
		return listHoldings(ctx, open.ViewOf(cluster), scope.all, app.output != outputJSON)
	})
	outcomes = slices.DeleteFunc(outcomes, func(o scheduled.Outcome[holdings]) bool { return o.Result == nil })
	if len(outcomes) == 0 {
		return err
	}
	var sets []listedSet
	for _, outcome := range outcomes {
		for _, set := range outcome.Result.sets {
			sets = append(sets, listedSet{set, outcome.Result.reach.Of(set)})
		}
	}
	slices.SortStableFunc(sets, func(a, b listedSet) int { return b.Time.Compare(a.Time) })
	app.show(sets, func(out *ui.Printer) {
		for _, outcome := range outcomes {
			outcome.Result.print(out)
		}
	})
	return err
}

// listHoldings lists the sets and, if asked, the other copies that can be found.
func listHoldings(ctx context.Context, cluster *open.View, mayBeEmpty, withOthers bool) (*holdings, error) {
	sets, err := snapshot.List(ctx, cluster)
	if err == nil && len(sets) == 0 && !mayBeEmpty {
		err = open.Known(ctx, cluster)
	}
	if err != nil {
		return nil, err
	}
	survey, err := reader.NewSurvey(ctx, cluster.Read(ctx, open.Journals))
	if withOthers && cluster.HasStore() { // The sets need no store, so what cannot be read there is left out.
		_ = survey.ReadBackups(ctx, kops.MainEtcd)
		_ = survey.ReadArchive(ctx, "")
	}
	if withOthers && len(sets) > 0 {
		_ = survey.ReadBin(ctx)
	}
	return &holdings{cluster.Name, cluster.AWS.Region, sets, survey.Copies(), scheduled.ReachOf(ctx, cluster, sets)}, err
}

func (c *holdings) print(out *ui.Printer) {
	out.Heading("%s has %s in %s", c.cluster, text.Count(len(c.sets), "set"), c.region)
	if len(c.sets) == 0 {
		out.Paragraph("Take one with `lifeboat snapshot --name %s`.", text.Quote(c.cluster))
	}
	if len(c.copies) == 0 {
		return
	}
	table := ui.NewTable("SOURCE", "AGE", "STATE", "CONTENTS", "LABEL?", "NOTES")
	var warnings []string
	byID := map[string]*snapshot.Set{}
	for _, set := range c.sets {
		byID[set.ID] = set
	}
	newestBackup, _ := lists.Find(c.copies, isManagerBackup)
	for _, one := range c.copies {
		if one.Set == nil {
			if !isManagerBackup(one) || one.Source == newestBackup.Source {
				table.Row(one.Source.String(), text.Age(one.Time), "", "", "", c.noteOnOther(one))
			}
			continue
		}
		set := byID[one.Set.ID]
		table.Row(set.ID, text.Age(set.Time), string(set.State), verdictWord(set.Verdict), set.Label, strings.Join(notesOn(set), ", "))
		warnings = append(warnings, warningsOn(set)...)
	}
	out.Table(table)
	printSpans(out, c.reach.Spans())
	printWarnings(out, warnings)
}

func isManagerBackup(c catalogue.Copy) bool { return c.Source.Kind == source.Backup }

func (c *holdings) noteOnOther(one catalogue.Copy) string {
	switch older := lists.Count(c.copies, isManagerBackup) - 1; {
	case one.Broken:
		return "BREAK"
	case one.Source.Kind == source.RecycleBin:
		return text.Count(len(one.Deleted), "deleted volume")
	case !isManagerBackup(one):
		return "archive"
	case older > 0:
		return fmt.Sprintf("and %d older", older)
	}
	return ""
}

func printSpans(out *ui.Printer, spans []scheduled.Span) {
	if len(spans) == 0 {
		return
	}
	out.Heading("--at can go back to any second of these spans")
	table := ui.NewTable("FROM (ABOUT)", "TO", "LENGTH")
	for _, span := range spans {
		table.Row(text.Time(span.From), text.Time(span.To), text.Duration(span.To.Sub(span.From).Round(time.Second)))
	}
	out.Table(table)
}
