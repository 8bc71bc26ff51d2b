package restore

import (
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// PlannedStep says what a step of a plan will do.
type PlannedStep struct {
	Name string `json:"name"`
	// API is the state of the Kubernetes API meanwhile: "as is", "down", "booting" or "up".
	API  string `json:"api"`
	Does string `json:"does"`
}

// outline describes the steps of a run that has not begun.
func outline(j *journal.Journal, takesSet bool) []PlannedStep {
	var list []PlannedStep
	if j.Selector.Kind == source.RecycleBin {
		list = append(list, PlannedStep{"recycle-bin", "as is", "retire the deleted volumes, and take them out of the bin"})
	}
	if takesSet {
		list = append(list, PlannedStep{"snapshot", "as is", "take a set of the retired volumes, and read it"})
	}
	if j.AwaitsImport() {
		list = append(list, PlannedStep{"import", "as is", "build each member's volume, upload it as a snapshot, and read it back"})
	}
	for _, step := range j.Steps() {
		api, does := describeStep(j, step)
		if !j.StopsMasters() {
			api = "up"
		}
		list = append(list, PlannedStep{string(step), api, does})
	}
	return list
}

func describeStep(j *journal.Journal, step journal.Step) (api, does string) {
	made := lists.Count(j.Placements, func(p journal.Placement) bool { return p.Volume == "" })
	late := lists.Count(j.Placements, func(p journal.Placement) bool { return p.Late })
	switch step {
	case journal.Preflight:
		return "as is", "take the lock; journal the group sizes and every volume's tags"
	case journal.Stage:
		if made == 0 {
			return "as is", "make sure that the volumes are there"
		}
		return "as is", "create " + text.Count(made, "volume") + " that no master can mount yet"
	case journal.Stop:
		names := lists.Map(j.Groups, func(g journal.Group) string { return g.Name })
		return "down", "scale to zero: " + strings.Join(names, ", ")
	case journal.Detach:
		return "down", "wait until the old volumes are free"
	case journal.Retire:
		return "down", "rename the tags of " + text.Count(len(j.Replaced), "volume") + " so that none can be mounted; none is deleted"
	case journal.Remove:
		if j.RemovesMember {
			return "up", "remove the old member from etcd"
		}
		return "up", "leave it to etcd-manager to remove the old member"
	case journal.Release:
		if j.Kind == journal.Repair {
			return "up", "activate the blank volume by giving it the member's tags"
		}
		does = "activate " + text.Count(len(j.Placements), "volume") + " by giving them the members' tags"
		if late > 0 {
			does += fmt.Sprintf(", holding back %d", late)
		}
		return "down", does
	case journal.Start:
		return "booting", "read back that each member has one volume; scale up"
	case journal.Join:
		if late > 0 {
			return "up", "once the first quorum serves, activate the late members"
		}
		return "up", "wait until the masters hold the volumes"
	}
	return "up", "wait until the cluster is healthy"
}
