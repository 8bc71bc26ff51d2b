package restore

import (
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/volumes"
)

// The states of a run.
const (
	Planned    = "planned"
	Unfinished = "unfinished"
	Verified   = journal.Verified
	// Unverified runs made every change, and did not show the cluster healthy.
	Unverified = journal.Unverified
	Discarded  = journal.Discarded
	Superseded = journal.Superseded
	Abandoned  = journal.Abandoned
)

// Run describes a restore or a rollback, planned or begun.
type Run struct {
	ID string `json:"id"`
	// Kind is "restore", "rollback" or "repair".
	Kind    string `json:"kind"`
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	Caller  string `json:"caller,omitempty"`
	// Set is the set that a run restores, and SetTime the time of its data. For a source that is no set, it is the imported one.
	Set     string    `json:"set,omitempty"`
	SetTime time.Time `json:"setTime,omitzero"`
	// Source is where the data of a rebuild came from, and Revision the one that etcd starts at.
	Source   string `json:"source,omitempty"`
	Revision int64  `json:"revision,omitempty"`
	// Undoes is the run whose replaced volumes a rollback returns to.
	Undoes string `json:"undoes,omitempty"`
	// Repairs is the member that a repair gives a blank volume.
	Repairs string `json:"repairs,omitempty"`
	State   string `json:"state"`
	// CloudOnly marks a verified run that has seen neither etcd nor the API.
	CloudOnly bool        `json:"cloudOnly,omitempty"`
	Started   time.Time   `json:"started"`
	Steps     []Step      `json:"steps"`
	Members   []Placement `json:"members"`
	Groups    []Group     `json:"groups"`
	// Retires holds every volume that the run retires, duplicates too.
	Retires []string `json:"retires"`
	Waivers []string `json:"waivers"`
	// Warnings holds what went other than planned.
	Warnings []string `json:"warnings"`
}

// Step is a step that a run began. A run that goes back has some twice.
type Step struct {
	Name    string    `json:"name"`
	Started time.Time `json:"started"`
	// Ended is zero for the step that the run is in, or stopped in.
	Ended time.Time `json:"ended,omitzero"`
}

// Placement is the volume that a run gives a member.
type Placement struct {
	volumes.Member
	// Volume is empty until it has been made.
	Volume string `json:"volume,omitempty"`
	// Snapshot is what a new volume is made from; Blank marks one made from none.
	Snapshot string `json:"snapshotId,omitempty"`
	Blank    bool   `json:"blank,omitempty"`
	// Replaces is the volume that the member had, if any.
	Replaces string `json:"replaces,omitempty"`
	// Late marks a member that is held back until the first quorum serves.
	Late bool `json:"late"`
	volumes.Shape
	Tags map[string]string `json:"tags"`
}

// Group is a master group, and the number of masters that it returns to.
type Group struct {
	Name    string `json:"name"`
	Masters int32  `json:"masters"`
}

func describe(j *journal.Journal) Run {
	run := Run{
		ID: j.ID, Kind: j.Kind, Cluster: j.Cluster, Region: j.Region, Caller: j.Caller, Set: j.SourceSet(), SetTime: j.SetTime, Undoes: j.Undoes,
		State: j.Outcome, Started: j.Started,
		Waivers: slices.Clone(j.Options.Waivers), Warnings: slices.Clone(j.Notes),
	}
	switch {
	case len(j.Trail) == 0:
		run.State = Planned
	case j.Unfinished():
		run.State = Unfinished
	case j.Outcome == journal.Unverified && !j.Healthy.IsZero():
		run.State, run.CloudOnly = Verified, true
	}
	if j.Rebuilt != nil {
		run.Source, run.Revision = j.Rebuilt.Source.Words(), j.Rebuilt.Revision
	}
	if j.Kind == journal.Repair {
		run.Repairs = j.Repaired().String()
	}
	for i, visit := range j.Trail {
		step := Step{Name: string(visit.Step), Started: visit.At, Ended: j.Healthy}
		if i+1 < len(j.Trail) {
			step.Ended = j.Trail[i+1].At
		}
		run.Steps = append(run.Steps, step)
	}
	for _, p := range j.Placements {
		old, _ := placement.Serving(j, p.Member)
		run.Members = append(run.Members, Placement{
			Member: p.Member, Volume: p.Volume, Snapshot: p.Snapshot, Blank: !p.Existing && p.Snapshot == "",
			Replaces: old.Volume, Late: p.Late, Shape: p.Shape, Tags: maps.Clone(p.Tags),
		})
	}
	for _, g := range j.Groups {
		run.Groups = append(run.Groups, Group{g.Name, g.Size.Desired})
	}
	for _, old := range j.Replaced {
		run.Retires = append(run.Retires, old.Volume)
	}
	return run
}
