package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func printUndelete(out *ui.Printer, plan *undelete.Plan) {
	out.Heading("Undelete in namespace %s of %s, from %s", plan.Namespace, plan.Context, plan.Source)
	if !plan.Start.IsZero() {
		out.Paragraph("The history was read back to %s.", text.Time(plan.Start))
	}
	printUndeleteItems(out, "To create, in this order", plan.With(undelete.Create))
	printUndeleteItems(out, "To update", plan.With(undelete.Update))
	printUndeleteItems(out, "Created", plan.With(undelete.Created))
	printUndeleteItems(out, "Updated", plan.With(undelete.Updated))
	printUndeleteGroups(out, "Already there, and left alone", plan.With(undelete.Exists))
	printUndeleteGroups(out, "Skipped", plan.With(undelete.Skipped))
	if plan.Preview {
		printUndeleteItems(out, "Cannot come back", plan.With(undelete.Failed))
	} else {
		printUndeleteItems(out, "FAILED", plan.With(undelete.Failed))
	}
	for _, warning := range plan.Warnings {
		out.Gap()
		out.Warning("%s", warning)
	}
	out.Gap()
	printUndeleteConclusion(out, plan)
}

func printUndeleteItems(out *ui.Printer, title string, items []*undelete.Item) {
	if len(items) == 0 {
		return
	}
	out.Heading("%s", title)
	for _, item := range items {
		out.Line("  %-52s  %s", item.Title(), deletedAt(item))
		if item.Reason != "" {
			out.Item("      ", "%s", item.Reason)
		}
	}
}

func deletedAt(item *undelete.Item) string {
	switch {
	case !item.Deleted.IsZero():
		return text.Time(item.Deleted)
	case item.Revision == 0 && item.Outcome != undelete.Update && item.Outcome != undelete.Updated:
		return "gone since the set"
	}
	return ""
}

// printUndeleteGroups names objects under their reasons.
func printUndeleteGroups(out *ui.Printer, title string, items []*undelete.Item) {
	if len(items) == 0 {
		return
	}
	byReason := map[string][]string{}
	for _, item := range items {
		name := item.Title()
		if item.Reason == undelete.ReasonEarlier && !item.Deleted.IsZero() {
			name += " (" + text.Time(item.Deleted) + ")"
		}
		byReason[item.Reason] = append(byReason[item.Reason], name)
	}
	out.Heading("%s", title)
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		names := strings.Join(byReason[reason], ", ")
		if reason != "" {
			names = reason + ": " + names
		}
		out.Item("  - ", "%s", names)
	}
}

func printUndeleteConclusion(out *ui.Printer, plan *undelete.Plan) {
	pending := len(plan.With(undelete.Create, undelete.Update))
	done := len(plan.With(undelete.Created, undelete.Updated))
	switch {
	case plan.Refusal() != nil:
		out.Paragraph("Nothing was created.")
	case plan.Preview && pending > 0:
		out.Paragraph("This is a preview. Add --yes to bring back %s.", text.Count(pending, "object"))
	case done+pending > 0:
		out.Paragraph("Brought back %s.", text.Count(done, "object"))
	case len(plan.With(undelete.Failed)) > 0:
		out.Paragraph("Nothing else is missing.")
	default:
		out.Paragraph("There is nothing to bring back. "+
			"For objects that were made and deleted after %s was taken, run `lifeboat snapshot` first.", plan.Source)
		if !plan.Start.IsZero() {
			out.Paragraph("For those deleted before %s, pass an earlier --since or name an earlier set or backup.", text.Time(plan.Start))
		}
	}
}
