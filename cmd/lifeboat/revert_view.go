package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// writesShown is how many overwritten objects are named without -v. Each takes two rows.
const writesShown = 6

func (o *revertOptions) print(out *ui.Printer, plan *undelete.Plan, command string) {
	o.printWindow(out, plan)
	printWrites(out, "To set back", writesWith(plan, undelete.Update))
	printWrites(out, "Set back", writesWith(plan, undelete.Updated))
	printUndeleteItems(out, "To bring back", plan.With(undelete.Create, undelete.Update))
	printUndeleteItems(out, "Brought back", plan.With(undelete.Created, undelete.Updated))
	printWrites(out, "To delete", writesWith(plan, undelete.Delete))
	printWrites(out, "Deleted", writesWith(plan, undelete.Deleted))
	printUndeleteGroups(out, "Already undone", append(plan.With(undelete.Exists), asItems(writesWith(plan, undelete.Exists))...))
	printUndeleteGroups(out, "Skipped", append(plan.With(undelete.Skipped), asItems(writesWith(plan, undelete.Skipped))...))
	printConflicts(out, plan)
	failed := "FAILED"
	if plan.Preview {
		failed = "Cannot go back"
	}
	printUndeleteItems(out, failed, append(plan.With(undelete.Failed), asItems(writesWith(plan, undelete.Failed))...))
	printUndoWarnings(out, plan)
	printRevertConclusion(out, plan, command)
}

func (o *revertOptions) printWindow(out *ui.Printer, plan *undelete.Plan) {
	when := "since " + text.Time(o.since)
	if o.until.Equal(o.since) {
		when = "at " + text.Time(o.since)
	} else if !o.until.IsZero() {
		when = "from " + text.Time(o.since) + " to " + text.Time(o.until)
	}
	out.Heading("Revert writes in %s", plan.Context)
	out.Fields("Written", when, "By", cmp.Or(o.manager, "anyone"), "Data", plan.Source)
	if len(plan.With(undelete.Create, undelete.Created)) > 0 {
		out.Paragraph("Deleted objects come back too.")
		printWay(out, plan)
	}
}

func writesWith(plan *undelete.Plan, outcomes ...undelete.Outcome) []*undelete.Write {
	return lists.Filter(plan.Writes, func(w *undelete.Write) bool { return slices.Contains(outcomes, w.Outcome) })
}

// asItems lets writes stand in one list with deletions.
func asItems(writes []*undelete.Write) []*undelete.Item {
	return lists.Map(writes, func(w *undelete.Write) *undelete.Item {
		return &undelete.Item{Ref: w.Ref, Outcome: undelete.Update, Reason: w.Reason}
	})
}

func printWrites(out *ui.Printer, title string, writes []*undelete.Write) {
	if len(writes) == 0 {
		return
	}
	out.Heading("%s", title)
	// An object that is deleted, or has a reason, is always named.
	plain := func(w *undelete.Write) bool { return len(w.Fields) > 0 && w.Reason == "" }
	if many := lists.Filter(writes, plain); len(many) > writesShown && !out.Verbose {
		printWritesByKind(out, many)
		writes = slices.DeleteFunc(slices.Clone(writes), plain)
	}
	for _, w := range writes {
		out.Line("  %-52s  %s", w.Title(), strings.Join(w.Managers, ", "))
		if len(w.Fields) > 0 {
			out.Item("      ", "%s", strings.Join(w.Fields, ", "))
		}
		if w.Reason != "" {
			out.Item("      ", "%s", w.Reason)
		}
	}
}

// printWritesByKind counts the objects of each kind, and says who wrote which fields.
func printWritesByKind(out *ui.Printer, writes []*undelete.Write) {
	byKind := map[string][]*undelete.Write{}
	for _, w := range writes {
		byKind[w.Kind] = append(byKind[w.Kind], w)
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		var fields, managers []string
		for _, w := range byKind[kind] {
			fields, managers = append(fields, w.Fields...), append(managers, w.Managers...)
		}
		line := fmt.Sprintf("%d %s: %s", len(byKind[kind]), kind, health.Some(lists.Distinct(fields)))
		if len(managers) > 0 {
			line += ", written by " + health.Some(lists.Distinct(managers))
		}
		out.Item("  - ", "%s", line)
	}
	out.Line("  -v names each object.")
}

func printConflicts(out *ui.Printer, plan *undelete.Plan) {
	writes := lists.Filter(plan.Writes, func(w *undelete.Write) bool { return w.Incomplete() && w.Outcome != undelete.Failed })
	if len(writes) == 0 {
		return
	}
	out.Heading("Conflicts: changed again since, and left alone")
	for _, w := range writes {
		out.Line("  %s", w.Title())
		if len(w.Conflicts) > 0 {
			out.Item("      ", "%s", strings.Join(w.Conflicts, ", "))
		} else {
			out.Item("      ", "%s", w.Reason)
		}
	}
}

func printRevertConclusion(out *ui.Printer, plan *undelete.Plan, command string) {
	pending := len(plan.With(undelete.Create, undelete.Update)) + len(writesWith(plan, undelete.Update, undelete.Delete))
	done := len(plan.With(undelete.Created, undelete.Updated)) + len(writesWith(plan, undelete.Updated, undelete.Deleted))
	switch {
	case plan.Refusal() != nil:
		out.Paragraph("Nothing was changed.")
	case plan.Preview && pending > 0:
		out.Paragraph("This is a preview. To revert %s, run `%s`", text.Count(pending, "object"), command)
	case done+pending > 0:
		out.Paragraph("Reverted %s.", text.Count(done, "object"))
	case len(plan.With(undelete.Failed)) > 0 || slices.ContainsFunc(plan.Writes, (*undelete.Write).Incomplete):
		out.Paragraph("There is nothing else to revert.")
	default:
		out.Paragraph("There is nothing to revert.")
	}
}
