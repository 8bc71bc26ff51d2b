package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

// diagnosis is the JSON of doctor.
type diagnosis struct {
	*doctor.Report
	// Commands are those of the steps, each as a list of arguments. They end at a step by hand, on which the rest depends.
	Commands [][]string `json:"commands"`
}

func diagnosisOf(report *doctor.Report, flags text.Flags) diagnosis {
	d := diagnosis{Report: report}
	for _, step := range report.Steps {
		if step.Command == "" {
			break
		}
		d.Commands = append(d.Commands, text.Commands(flags.Command(step.Command))...)
	}
	return d
}

// printDiagnosis opens with the verdict and its causes, and ends with what to do.
func printDiagnosis(out *ui.Printer, report *doctor.Report) {
	summary, shown := report.Reason, report.Brief()
	if out.Verbose {
		summary = report.Summary
		shown = doctor.Brief{Findings: slices.Concat(report.Causes, report.Symptoms), Obstacles: report.Preflight, Consoles: report.Consoles}
	}
	out.Heading("Verdict: %s", report.Verdict)
	out.Paragraph("%s", summary)
	out.Gap()
	out.Checks(withoutFix(shown.Findings, report.Steps.String()))
	if len(shown.Obstacles) > 0 {
		out.Heading("Could a restore start now?")
		out.Checks(shown.Obstacles)
	}
	for _, console := range shown.Consoles {
		out.Heading("The console output of %s ends with", console.Instance)
		for _, line := range console.Lines {
			out.Line("  | %s", line)
		}
	}
	out.Gap()
	out.Fields("Also failing", strings.Join(shown.Effects, ", "), "Can wait", strings.Join(shown.Later, ", "))
	out.Paragraph("%s in %s: %s", report.Cluster, report.Region, out.Tally(report.Checks))
	printChoice(out, report.Choice)
	if len(report.Steps) > 1 {
		out.Gap()
		for i, step := range report.Steps {
			out.Item(fmt.Sprintf("%d. ", i+1), "%s", step.Text)
		}
	}
}

// withoutFix leaves out a fix that is printed elsewhere.
func withoutFix(results []check.Result, fix string) []check.Result {
	results = slices.Clone(results)
	for i := range results {
		if results[i].Fix == fix {
			results[i].Fix = ""
		}
	}
	return results
}

func printChoice(out *ui.Printer, choice *doctor.Choice) {
	if choice == nil {
		return
	}
	out.Gap()
	out.Fields("Restore", choice.Data, "Loses", choice.Loses, "Downtime", mastersStop)
	for _, caution := range choice.Cautions {
		out.Paragraph("%s", caution)
	}
}
