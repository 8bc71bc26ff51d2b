package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// namesShown is how many objects of a list are named, unless there is something to say about them.
const namesShown = 12

func printUndelete(out *ui.Printer, plan *undelete.Plan, command string) {
	scope := "all namespaces"
	if plan.Namespace != "" {
		scope = "namespace " + plan.Namespace
	}
	out.Heading("Undelete in %s of %s", scope, plan.Context)
	out.Fields("Data", plan.Source)
	printWay(out, plan)
	printUndeleteItems(out, "To bring back", plan.With(undelete.Create))
	printUndeleteItems(out, "To update", plan.With(undelete.Update))
	printUndeleteItems(out, "Brought back", plan.With(undelete.Created))
	printUndeleteItems(out, "Updated", plan.With(undelete.Updated))
	printUndeleteGroups(out, "Already there, and left alone", plan.With(undelete.Exists))
	printUndeleteGroups(out, "Skipped", plan.With(undelete.Skipped))
	if plan.Preview {
		printUndeleteItems(out, "Cannot come back", plan.With(undelete.Failed))
	} else {
		printUndeleteItems(out, "FAILED", plan.With(undelete.Failed))
	}
	printUndoWarnings(out, plan)
	printUndeleteConclusion(out, plan, command)
}

// printWay says which way deleted objects take.
func printWay(out *ui.Printer, plan *undelete.Plan) {
	if plan.Through == undelete.Etcd {
		out.Paragraph("Objects come back through etcd, %s.", plan.Why)
	} else {
		out.Paragraph("Objects come back through the API, as new objects, because %s.", plan.Why)
	}
	if plan.Pauses && plan.Preview {
		out.Paragraph("kube-controller-manager will pause for about 15 seconds, and restart.")
	}
}

func printUndoWarnings(out *ui.Printer, plan *undelete.Plan) {
	for _, warning := range plan.Warnings {
		out.Gap()
		out.Warning("%s", warning)
	}
	out.Gap()
}

// nameSome names a few objects, and counts the rest by kind. The JSON has them all.
func nameSome(items []*undelete.Item, name func(*undelete.Item) string) string {
	if len(items) <= namesShown {
		return strings.Join(lists.Map(items, name), ", ")
	}
	counts := map[string]int{}
	for _, item := range items {
		counts[item.Kind]++
	}
	return strings.Join(lists.Map(slices.Sorted(maps.Keys(counts)), func(kind string) string { return fmt.Sprint(counts[kind], " ", kind) }), ", ")
}

func printUndeleteItems(out *ui.Printer, title string, items []*undelete.Item) {
	if len(items) == 0 {
		return
	}
	out.Heading("%s", title)
	if plain := lists.Filter(items, func(item *undelete.Item) bool { return item.Reason == "" }); len(plain) > namesShown {
		out.Item("  ", "%s (-o json names them)", nameSome(plain, (*undelete.Item).Title))
		items = lists.Filter(items, func(item *undelete.Item) bool { return item.Reason != "" })
	}
	for _, item := range items {
		out.Line("  %-44s  %s", item.Title(), deletedAt(item))
		if item.Reason != "" {
			out.Item("      ", "%s", item.Reason)
		}
	}
}

func deletedAt(item *undelete.Item) string {
	switch {
	case !item.Deleted.IsZero():
		return "deleted " + text.Time(item.Deleted)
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
	name := func(item *undelete.Item) string {
		if item.Reason == undelete.ReasonEarlier && !item.Deleted.IsZero() {
			return item.Title() + " (" + text.Time(item.Deleted) + ")"
		}
		return item.Title()
	}
	byReason := map[string][]*undelete.Item{}
	for _, item := range items {
		byReason[item.Reason] = append(byReason[item.Reason], item)
	}
	out.Heading("%s", title)
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		names := nameSome(byReason[reason], name)
		if reason != "" {
			names = reason + ": " + names
		}
		out.Item("  - ", "%s", names)
	}
}

func printUndeleteConclusion(out *ui.Printer, plan *undelete.Plan, command string) {
	pending := len(plan.With(undelete.Create, undelete.Update))
	done := len(plan.With(undelete.Created, undelete.Updated))
	switch {
	case plan.Refusal() != nil:
		out.Paragraph("Nothing was created.")
	case plan.Preview && pending > 0:
		out.Paragraph("This is a preview. To bring back %s, run `%s`", text.Count(pending, "object"), command)
	case done+pending > 0:
		out.Paragraph("Brought back %s.", text.Count(done, "object"))
	case len(plan.With(undelete.Failed)) > 0:
		out.Paragraph("Nothing else is missing.")
	default:
		out.Paragraph("There is nothing to bring back.")
		if !plan.Start.IsZero() {
			out.Paragraph("For objects deleted before %s, pass an earlier --since or name an earlier set or backup.", text.Time(plan.Start))
		}
	}
}
