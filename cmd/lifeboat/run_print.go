package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

// mastersStop is the downtime of a restore.
const mastersStop = "This stops the masters, and the API for up to about 11 minutes."

// printPlan shows what a plan does and what needs attention. One that is refused ends with the reason.
func printPlan(out *ui.Printer, plan restore.Summary, refused bool) {
	switch {
	case plan.Action == "discard" && plan.State == restore.Discarded:
		out.Paragraph("%s was discarded before any downtime, so there is nothing to do. To undo an earlier run, name it with `lifeboat rollback --to`.", plan.ID)
		return
	case plan.Action == "discard":
		out.Heading("Discard %s", plan.ID)
		out.Paragraph("It has not stopped the masters. This deletes the volumes that it staged, and causes no downtime.")
		return
	case plan.Action == "abandon":
		out.Heading("Abandon %s", plan.ID)
		out.Paragraph("This closes the run in its journal. It touches no master and no live volume, and the run cannot be resumed afterwards.")
		for _, note := range plan.Notes {
			out.Item("  - ", "%s", note)
		}
		return
	case plan.Action == "verify":
		out.Heading("Verify %s", plan.ID)
		out.Paragraph("It has made all its changes, so this only verifies the cluster. Add --again to do it all once more.")
		return
	case plan.Action == "resume":
		out.Heading("Resume %s, from step %s", plan.ID, lastStep(plan.Run))
	case plan.Repairs != "":
		out.Heading("Repair %s of %s in %s", plan.Repairs, plan.Cluster, plan.Region)
	case plan.Kind == "rollback":
		out.Heading("Roll back %s in %s", plan.Cluster, plan.Region)
	default:
		out.Heading("Restore %s in %s", plan.Cluster, plan.Region)
	}
	printRunFields(out, plan.Run)
	notes := plan.Attention
	if out.Verbose {
		notes = slices.Concat(plan.Notes, plan.Verification)
		printPlacements(out, plan.Run)
		printOutline(out, plan.Outline)
	}
	printList(out, "Before you go on", notes)
	printChecks(out, "Preflight", plan.Checks)
	if !refused {
		printStakes(out, plan)
	}
}

// printStakes ends a plan, so that it is what stays on the screen.
func printStakes(out *ui.Printer, plan restore.Summary) {
	downtime := "The masters are down already, until this starts them."
	switch {
	case plan.Repairs != "":
		downtime = "None: one master is replaced while the others serve."
	case plan.Downtime:
		downtime = mastersStop
	case slices.Contains([]string{"start", "join"}, lastStep(plan.Run)) && plan.Loses == "":
		downtime = "None: the masters have been started again."
	}
	out.Gap()
	out.Fields("Cluster", plan.Cluster+" in "+plan.Region, "Downtime", downtime, "Loses", cmp.Or(plan.Loses, "nothing"))
}

// printPreviewEnd says how to go on from a plan that was only shown.
func printPreviewEnd(out *ui.Printer, plan restore.Summary) {
	out.Gap()
	out.Paragraph("This is a preview, and nothing was changed.")
	if plan.LosesLess == "" {
		out.Next("Add --yes to carry it out.")
		return
	}
	out.Next("Read the plan that loses less: `%s`", plan.LosesLess)
	out.Or("Add --yes to carry this one out.")
}

func printList(out *ui.Printer, heading string, sentences []string) {
	if len(sentences) > 0 {
		out.Heading("%s", heading)
	}
	for _, sentence := range sentences {
		out.Item("  - ", "%s", sentence)
	}
}

func printRunFields(out *ui.Printer, run restore.Run) {
	// A source is recorded with a placeholder for an archive's key, which says nothing about the data.
	data := cmp.Or(strings.Replace(run.Source, " --identity FILE", "", 1), run.Set)
	if data != "" {
		data = fmt.Sprintf("%s, as of %s (%s ago)", data, text.Time(run.SetTime), text.Age(run.SetTime))
	}
	out.Fields("Data", data, "Undoes", run.Undoes, "Started by", run.Caller, "Waived", strings.Join(run.Waivers, ", "))
}

func printPlacements(out *ui.Printer, run restore.Run) {
	table := ui.NewTable("MEMBER", "STARTS?", "GETS", "REPLACES", "ZONE?", "DISK?")
	for _, m := range run.Members {
		starts, gets := "first", cmp.Or(m.Volume, m.Snapshot, "a blank volume")
		if m.Late {
			starts = "late"
		}
		if run.Repairs != "" {
			starts = ""
		}
		if run.Repairs != "" && !m.Blank {
			continue
		}
		table.Row(m.String(), starts, gets, m.Replaces, m.Zone, fmt.Sprintf("%s/%dGiB", m.Type, m.SizeGiB))
	}
	out.Gap()
	out.Table(table)
}

func printOutline(out *ui.Printer, steps []restore.PlannedStep) {
	if len(steps) == 0 {
		return
	}
	table := ui.NewTable("STEP", "API", "WHAT HAPPENS")
	for _, step := range steps {
		table.Row(step.Name, strings.Replace(step.API, "down", "DOWN", 1), step.Does)
	}
	out.Gap()
	out.Table(table)
}

// printChecks shows the checks that need attention, and counts the rest.
func printChecks(out *ui.Printer, title string, checks []restore.Check) {
	if len(checks) == 0 {
		return
	}
	out.Gap()
	out.Findings(checks)
	out.Paragraph("%s: %s", title, out.Tally(checks))
}

func lastStep(run restore.Run) string {
	if len(run.Steps) == 0 {
		return "preflight"
	}
	return run.Steps[len(run.Steps)-1].Name
}
