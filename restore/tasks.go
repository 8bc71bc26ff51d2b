package restore

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/volumes"
)

// Task is something that is left for the operator after a run.
type Task struct {
	// ID is "workers", "terraform", "go-back" or "clean-up".
	ID  string `json:"id"`
	Why string `json:"why"`
	// Commands are shell lines, ready to paste.
	Commands []string `json:"commands"`
	// Script, if set, is a shell line that prints a script which does what Commands do, and is safe to repeat.
	Script string `json:"script,omitempty"`
}

// taskWriter writes the tasks of one run.
type taskWriter struct {
	cluster *open.View
	run     *journal.Journal
	// rewound reports that the workers have seen a later revision than etcd now has.
	rewound bool
}

// tasks returns what is left to do after a run. With no volumes in state, all that it retired are taken to exist.
func tasks(cluster *open.View, j *journal.Journal, state runs.State) []Task {
	if !j.Completed() {
		return nil
	}
	w := taskWriter{cluster, j, append(state.Journals.Before(j), j).Rewind() != nil}
	all := []Task{w.workers(), w.terraform(), w.goBack(state), w.cleanUp(state)}
	return slices.DeleteFunc(all, func(task Task) bool { return len(task.Commands) == 0 })
}

// workers puts the unjoined ones first, because kops rolls nothing while an instance has no Node.
func (w taskWriter) workers() Task {
	task := Task{ID: "workers"}
	if !w.run.StopsMasters() {
		return task
	}
	var why []string
	if unjoined := w.run.Unjoined; len(unjoined) > 0 {
		why = append(why, "Replace the "+text.Count(len(unjoined), "worker")+" that the data has no Node for; this does not drain.")
		for _, id := range unjoined {
			task.Commands = append(task.Commands, w.kops([]string{"delete", "instance", id}, "--cloudonly", "--yes"))
		}
	}
	if w.rewound {
		what := "workers"
		if w.run.APIServers {
			what = "API servers and workers"
		}
		why = append(why, "Roll all "+what+": etcd's revision has gone backwards, so no pod starts or stops on a worker from before.",
			"If the cluster does not validate and kops stalls, add --cloudonly, which does not drain.")
		task.Commands = append(task.Commands, kops.Roll(w.cluster.Name, w.cluster.State, w.run.APIServers))
	}
	task.Why = strings.Join(why, " ")
	return task
}

func (w taskWriter) terraform() Task {
	task := Task{
		ID:     "terraform",
		Why:    "If Terraform manages this cluster, import the new volumes before any apply, or it brings back old or blank ones.",
		Script: w.lifeboat("generate", "terraform-import"),
	}
	for _, p := range w.run.Placements {
		address := volumetags.TerraformAddress(volumetags.VolumeName(p.Etcd, p.Name, w.run.Cluster))
		task.Commands = append(task.Commands, text.Line("terraform", "state", "rm", address), text.Line("terraform", "import", address, p.Volume))
	}
	return task
}

func (w taskWriter) goBack(state runs.State) Task {
	task := Task{ID: "go-back", Why: "The old volumes are kept. To go back to their data:"}
	if _, possible := state.WayBack(w.run); possible {
		task.Commands = []string{w.lifeboat("rollback", "--to", w.run.ID)}
	}
	return task
}

func (w taskWriter) cleanUp(state runs.State) Task {
	task := Task{ID: "clean-up", Why: "When you are sure that you will not roll back, delete what was kept for it:"}
	kept := slices.ContainsFunc(state.Volumes, func(v volumes.Volume) bool { return w.run.Replaces(v.ID) })
	if kept || len(state.Volumes) == 0 && len(w.run.Replaced) > 0 {
		task.Commands = append(task.Commands, w.lifeboat("volumes", "prune"))
	}
	for _, set := range state.Pins(w.run) {
		task.Commands = append(task.Commands, w.lifeboat("unpin", set))
	}
	return task
}

// target returns the flags that name the cluster, to kops and to lifeboat.
func (w taskWriter) target() []string {
	flags := []string{"--name", w.cluster.Name}
	if w.cluster.State != "" {
		flags = append(flags, "--state", w.cluster.State)
	}
	return flags
}

func (w taskWriter) kops(command []string, flags ...string) string {
	return text.Line(slices.Concat([]string{"kops"}, command, w.target(), flags)...)
}

func (w taskWriter) lifeboat(command ...string) string {
	line := slices.Concat([]string{"lifeboat"}, command, w.target(), []string{"--region", w.run.Region})
	if w.cluster.Store != "" {
		line = append(line, "--store", w.cluster.Store)
	}
	return text.Line(line...)
}
