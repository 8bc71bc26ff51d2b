package main

import (
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

// printResult tells how a run ended. A repeated one had been verified before this command.
func printResult(out *ui.Printer, result *restore.Result, repeated bool) {
	switch {
	case result.State == restore.Unfinished || result.State == restore.Discarded && len(result.Steps) == 0:
		return // the error says where things stand
	case result.State == restore.Discarded:
		out.Gap()
		out.Paragraph("%s is discarded. The masters were not touched.", result.ID)
		return
	case result.State == restore.Abandoned:
		out.Gap()
		out.Paragraph("%s is abandoned. The cluster was not touched; `lifeboat doctor` shows how it is.", result.ID)
		return
	}
	if out.Verbose {
		printPlacements(out, result.Run)
	}
	printChecks(out, "Verification", result.Checks)
	printWarnings(out, result.Warnings)
	if result.State != restore.Verified {
		return
	}
	printTasks(out, result.Tasks) // A Pod that lacks its disk changes none of them.
	if len(check.Failures(result.Checks)) == 0 {
		printSuccess(out, result, repeated)
	}
}

func printSuccess(out *ui.Printer, result *restore.Result, repeated bool) {
	took := text.Duration(outage(result.Run))
	switch {
	case repeated:
		out.Gap()
		out.Paragraph("%s is healthy, and this command changed no data: %s began %s ago, and what was written or deleted since then stands. To do it all once more, add --again.",
			result.Cluster, result.ID, text.Age(result.Started))
	case result.Repairs != "":
		out.Heading("%s is repaired, and %s is healthy. It took %s.", result.Repairs, result.Cluster, took)
	default:
		what := "is back on the data that " + result.Undoes + " replaced"
		if result.Kind == "restore" {
			what = "is restored to " + text.Time(result.SetTime)
		}
		out.Heading("%s %s.", result.Cluster, what)
		out.Fields("Downtime", took+", from stopping the masters to verified", "Workers", workersAfter(result), "Disks", disksAfter(result))
	}
	if skipped(result.Checks, check.API) && skipped(result.Checks, check.Etcd) {
		out.Warning("only AWS was checked; nothing has shown that etcd or the Kubernetes API works, so the retired volumes are kept until `lifeboat restore --resume --yes` has")
	}
}

// workersAfter says what verification saw of the workers, or is "".
func workersAfter(result *restore.Result) string {
	if slices.ContainsFunc(result.Tasks, func(task restore.Task) bool { return task.ID == "workers" }) {
		return "pods do not run right until you replace workers, as step 1 says"
	}
	return lists.First(result.Checks, func(c restore.Check) bool { return c.ID == check.WorkerNodes && c.Status == check.Pass }).Detail
}

// disksAfter says what verification saw of the pods' disks, or is "".
func disksAfter(result *restore.Result) string {
	return lists.First(result.Checks, func(c restore.Check) bool {
		return c.ID == check.Workloads && c.Resource == "disks" && c.Status == check.Pass
	}).Detail
}

func skipped(checks []restore.Check, id string) bool {
	return slices.ContainsFunc(checks, func(c restore.Check) bool { return c.ID == id && c.Status == check.Skipped })
}

// outage returns the time from the first stop to the end of the last step.
func outage(run restore.Run) time.Duration {
	stop := slices.IndexFunc(run.Steps, func(s restore.Step) bool { return s.Name == "stop" })
	return run.Steps[len(run.Steps)-1].Ended.Sub(run.Steps[max(stop, 0)].Started)
}

func printTasks(out *ui.Printer, tasks []restore.Task) {
	if len(tasks) > 0 {
		out.Heading("Left for you to do")
	}
	for i, task := range tasks {
		why, commands := task.Why, task.Commands
		if task.Script != "" {
			why, commands = why+" This prints the script:", []string{task.Script}
		}
		out.Item(fmt.Sprintf("%d. ", i+1), "%s", why)
		for _, command := range commands {
			out.Command(command)
		}
	}
}
