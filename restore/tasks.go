package restore

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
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
}

// tasks returns what is left to do after a run. With no volumes in state, all that it retired are taken to exist.
func tasks(cluster volumes.Cluster, j *journal.Journal, state runs.State) []Task {
	if !j.Completed() {
		return []Task{}
	}
	target := []string{"--name", cluster.Name}
	if cluster.State != "" {
		target = append(target, "--state", cluster.State)
	}
	lifeboat := func(words ...string) string {
		line := slices.Concat([]string{"lifeboat"}, words, target, []string{"--region", j.Region})
		if cluster.Store != "" {
			line = append(line, "--store", cluster.Store)
		}
		return text.Line(line...)
	}
	roles := "node"
	if j.APIServers {
		roles = "apiserver,node"
	}
	list := []Task{{
		ID:       "workers",
		Why:      "Replace the workers and API-server nodes. etcd's revision has jumped, so everything that watches the API holds a stale cache until it restarts.",
		Commands: []string{text.Line(slices.Concat([]string{"kops", "rolling-update", "cluster"}, target, []string{"--instance-group-roles", roles, "--force", "--yes"})...)},
	}, {
		ID:       "terraform",
		Why:      "If Terraform manages this cluster, run these before any apply. Otherwise it puts the old volumes' tags back, or makes blank twins.",
		Commands: terraform(j),
	}}
	var cleanUp []string
	if _, possible := state.WayBack(j); possible {
		list = append(list, Task{ID: "go-back", Why: "The volumes that were replaced are retired, not deleted. To go back to them:", Commands: []string{lifeboat("rollback", "--to", j.ID)}})
	}
	kept := slices.ContainsFunc(state.Volumes, func(v volumes.Volume) bool { return j.Replaces(v.ID) })
	if kept || len(state.Volumes) == 0 && len(j.Replaced) > 0 {
		cleanUp = append(cleanUp, lifeboat("volumes", "prune"))
	}
	if j.Pinned {
		cleanUp = append(cleanUp, lifeboat("unpin", j.Set))
	}
	if len(cleanUp) > 0 {
		list = append(list, Task{ID: "clean-up", Why: "When you are sure that you will not go back, let go of what was kept for it:", Commands: cleanUp})
	}
	return list
}

func terraform(j *journal.Journal) []string {
	var lines []string
	for _, p := range j.Placements {
		address := volumetags.TerraformAddress(volumetags.VolumeName(p.Etcd, p.Name, j.Cluster))
		lines = append(lines, text.Line("terraform", "state", "rm", address), text.Line("terraform", "import", address, p.Volume))
	}
	return lines
}
