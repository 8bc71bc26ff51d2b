package main

import (
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

const practiceNote = "Practice: this ran against an emulator of AWS, and is no evidence about a real cluster."

// drillView prints a drill's record for people.
type drillView struct{ *drill.Record }

func (v drillView) print(out *ui.Printer) {
	v.printChecks(out)
	if v.Verdict == drill.Refused || len(v.Checks) == 0 {
		return // the error says all there is to say
	}
	out.Heading("Steps")
	steps := ui.NewTable("STEP", "STATUS", "TOOK", "CLUSTER?")
	for _, step := range v.Steps {
		state := ""
		if step.Downtime {
			state = "down"
		}
		steps.Row(step.Name, step.Status, text.Duration(step.Duration()), state)
	}
	out.Table(steps)
	printTasks(out, v.Tasks)
	out.Heading("%s", v.Title())
	if v.Practice() {
		out.Paragraph(practiceNote)
		out.Gap()
	}
	var set, downtime, lost string
	if v.WritesLost() > 0 {
		lost = text.Duration(v.WritesLost()) + " before the masters stopped"
	}
	if v.Set != nil {
		set = fmt.Sprintf("%s, of %s", v.Set.ID, text.Time(v.Set.Time))
	}
	if v.StillDown() {
		downtime = "at least " + text.Duration(v.Downtime())
	} else if v.Downtime() > 0 {
		downtime = text.Duration(v.Downtime())
	}
	out.Fields("Drill", v.ID, "Cluster", v.Cluster, "Source", v.Source, "Set", set, "Restore", v.Restore, "Versions", v.Versions.String(),
		"Waivers", strings.Join(v.Waivers, ", "),
		"Recovery point", measured(v.RecoveryPoint), "Recovery time", measured(v.RecoveryTime), "Downtime", downtime, "Writes lost", lost)
	if v.Verdict == drill.Passed || v.Verdict == drill.Partial {
		out.Gap()
		out.Paragraph("%s", v.Summary)
	}
}

func (v drillView) printChecks(out *ui.Printer) {
	for _, phase := range drill.Phases {
		if results := v.Results(phase.Name); len(results) > 0 {
			out.Heading("%s", phase.Title)
			out.Checks(results)
		}
	}
}

func (v drillView) printPreview(out *ui.Printer) {
	if len(v.Checks) == 0 {
		return
	}
	v.printChecks(out)
	out.Heading("A live drill of %s would", v.Cluster)
	for i, step := range []string{
		"Write a canary, which is a ConfigMap in kube-system.",
		"Take a set, and then write a second canary.",
		"Run the whole preflight with that set, and stop there if it fails.",
		"Terminate the masters, swap their volumes for new ones made from the set, and start new masters. " +
			"The old volumes are kept for a rollback.",
		"Check that only the first canary is there, and remove it.",
	} {
		out.Item(fmt.Sprintf("%d. ", i+1), "%s", step)
	}
	out.Gap()
	out.Warning("%s", drill.Stakes)
	out.Gap()
	out.Paragraph("Pause kops and Terraform meanwhile. Afterwards Terraform has to import the new volumes. " +
		"If the restore is no rebuild, the workers have to be replaced too.")
	if v.Verdict == drill.Planned {
		out.Gap()
		out.Paragraph("This is a preview, and nothing was changed. Add --yes to carry it out.")
	}
}

func measured(m drill.Measure) string {
	value := "not measured"
	if m.Seconds != nil {
		value = text.Duration(m.Value())
	}
	if m.Target != nil {
		value += " (target " + text.Duration(m.Limit()) + ")"
	}
	return value
}
