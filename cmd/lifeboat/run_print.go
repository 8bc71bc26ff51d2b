package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

// printPlan shows a plan. Of one that is refused it leaves out the steps, so that the reason stays on the screen.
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
	out.Gap()
	printPlacements(out, plan.Run)
	if refused {
		printList(out, "Before you go on", plan.Notes)
		printChecks(out, "Preflight", plan.Checks)
		return
	}
	printOutline(out, plan.Outline)
	printChecks(out, "Preflight", plan.Checks)
	printList(out, "After the masters are back", plan.Verification)
	printList(out, "Before you go on", plan.Notes)
	printStakes(out, plan)
}

// printStakes ends a plan, so that it is what stays on the screen.
func printStakes(out *ui.Printer, plan restore.Summary) {
	downtime := "The masters are down already, until this starts them."
	switch {
	case plan.Repairs != "":
		downtime = "None: one master is replaced while the others serve."
	case plan.Downtime:
		downtime = "This stops the masters. The Kubernetes API is down until new ones have booted, which can take 11 minutes."
	case slices.Contains([]string{"start", "join"}, lastStep(plan.Run)) && plan.Loses == "":
		downtime = "None: the masters have been started again."
	}
	out.Heading("At stake")
	out.Fields("Cluster", plan.Cluster+" in "+plan.Region, "Downtime", downtime, "Loses", cmp.Or(plan.Loses, "nothing"))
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
	data := cmp.Or(run.Source, run.Set)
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
	out.Heading("Steps")
	out.Table(table)
}

func printChecks(out *ui.Printer, heading string, checks []restore.Check) {
	if len(checks) == 0 {
		return
	}
	out.Heading("%s", heading)
	out.Checks(checks)
}

// printResult tells how a run ended. A repeated one had been verified before this command.
func printResult(out *ui.Printer, result *restore.Result, repeated bool) {
	if result.State == restore.Unfinished || result.State == restore.Discarded && len(result.Steps) == 0 {
		return // the error says where things stand
	}
	if result.State == restore.Discarded {
		out.Gap()
		out.Paragraph("%s is discarded. The masters were not touched.", result.ID)
		return
	}
	if result.State == restore.Abandoned {
		out.Gap()
		out.Paragraph("%s is abandoned. The cluster was not touched; `lifeboat doctor` shows how it is.", result.ID)
		return
	}
	printChecks(out, "Verification", result.Checks)
	out.Heading("Volumes")
	printPlacements(out, result.Run)
	printWarnings(out, result.Warnings)
	if slices.ContainsFunc(result.Checks, func(c restore.Check) bool { return c.Status == check.Fail }) || result.State != restore.Verified {
		return
	}
	printTasks(out, result.Tasks)
	out.Gap()
	what := "is back on the data that " + result.Undoes + " replaced"
	if result.Kind == "restore" {
		what = "is restored to " + text.Time(result.SetTime)
	}
	if repeated {
		out.Paragraph("%s is healthy, and this command changed no data: %s began %s ago, and what was written or deleted since then stands. To do it all once more, add --again.",
			result.Cluster, result.ID, text.Age(result.Started))
	} else if result.Repairs != "" {
		out.Paragraph("%s is repaired, and %s is healthy. It took %s.", result.Repairs, result.Cluster, text.Duration(outage(result.Run)))
	} else {
		out.Paragraph("%s %s. From stopping the masters to verified took %s.", result.Cluster, what, text.Duration(outage(result.Run)))
	}
	if skipped(result.Checks, check.API) && skipped(result.Checks, check.Etcd) {
		out.Warning("only AWS was checked; nothing has shown that etcd or the Kubernetes API works, so the retired volumes are kept until `lifeboat restore --resume --yes` has")
	}
}

func skipped(checks []restore.Check, id string) bool {
	return slices.ContainsFunc(checks, func(c restore.Check) bool { return c.ID == id && c.Status == check.Skipped })
}

// outage returns the time from the first stop to the end of the last step.
func outage(run restore.Run) time.Duration {
	stop := slices.IndexFunc(run.Steps, func(s restore.Step) bool { return s.Name == "stop" })
	return run.Steps[len(run.Steps)-1].Ended.Sub(run.Steps[max(stop, 0)].Started)
}

func lastStep(run restore.Run) string {
	if len(run.Steps) == 0 {
		return "preflight"
	}
	return run.Steps[len(run.Steps)-1].Name
}

func printTasks(out *ui.Printer, tasks []restore.Task) {
	if len(tasks) > 0 {
		out.Heading("Left for you to do")
	}
	for i, task := range tasks {
		out.Item(fmt.Sprintf("%d. ", i+1), "%s", task.Why)
		if task.Script != "" {
			out.Item("   ", "This prints a script for it:")
			out.Command(task.Script)
			continue
		}
		for _, command := range task.Commands {
			out.Command(command)
		}
	}
}
