// Package journal keeps the record of each restore and rollback in the store.
// A journal is written before each change and holds intent, so any machine can
// carry a run on, or turn it back, from wherever it stopped.
package journal

import (
	"crypto/sha256"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// Format is the version that journals are written in.
const Format = 3

// Step is how far a run has got.
type Step string

// The steps of a run, in order.
const (
	Preflight Step = "preflight"
	Stage     Step = "stage"
	Stop      Step = "stop"
	Detach    Step = "detach"
	Retire    Step = "retire"
	Release   Step = "release"
	Remove    Step = "remove"
	Start     Step = "start"
	Join      Step = "join"
	Verify    Step = "verify"
)

// Steps lists the steps of a restore or rollback in order.
var Steps = []Step{Preflight, Stage, Stop, Detach, Retire, Release, Start, Join, Verify}

// The outcomes of a run. An unfinished one has none.
const (
	// Verified runs made every change and showed the cluster healthy.
	Verified = "verified"
	// Unverified runs made every change, and have not seen etcd or the API healthy.
	Unverified = "unverified"
	// Discarded runs ended before any downtime, and left nothing behind.
	Discarded = "discarded"
	// Superseded runs were unfinished when a later one took over.
	Superseded = "superseded"
	// Abandoned runs were closed as they stood, after the cluster had come back without them.
	Abandoned = "abandoned"
)

// Journal is the record of one run.
type Journal struct {
	Format  int    `json:"format"`
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Cluster string `json:"cluster"`
	Region  string `json:"region"`
	Caller  string `json:"caller"`
	// Writes counts the saves, which makes each one's body unique.
	Writes int `json:"writes"`

	// Set is what the new volumes are made from, and Selector how the operator named the data.
	Set      string        `json:"set,omitempty"`
	Selector source.Source `json:"selector,omitzero"`
	SetTime  time.Time     `json:"setTime,omitzero"`
	// Pinned reports that this run pinned its SourceSet.
	Pinned bool `json:"pinned,omitempty"`
	// SystemUID is the kube-system UID in the set, where it was read.
	SystemUID string `json:"systemUID,omitempty"`
	// Objects counts the data's objects of some resources, where it was read.
	Objects map[string]int `json:"objects,omitempty"`
	// Rebuilt is nil unless the set was imported.
	Rebuilt *Rebuilt `json:"rebuilt,omitempty"`
	// Undoes is the run whose replaced volumes a rollback returns to.
	Undoes string `json:"undoes,omitempty"`
	// InOutage marks a rollback from volumes that never served, so that no worker has seen other data.
	InOutage bool `json:"inOutage,omitempty"`
	// RemovesMember reports that a repair reached etcd, and so removes the old member itself.
	RemovesMember bool `json:"removesMember,omitempty"`

	Started time.Time `json:"started"`
	// ScaledUp is set just before the groups get their sizes back.
	ScaledUp time.Time `json:"scaledUp,omitzero"`
	// Ended is when the run made its last change.
	Ended time.Time `json:"ended,omitzero"`
	// Healthy is when the cluster passed verification. For an unverified run only
	// AWS was checked, and for an abandoned one it is when etcd was seen to serve.
	Healthy time.Time `json:"healthy,omitzero"`
	// Served reports that verification saw etcd serve, even if it then failed.
	Served bool `json:"served,omitempty"`
	// Trail holds every step that was begun. The last one is the current step.
	Trail []Visit `json:"trail"`
	// TookOver reports that the run began in the outage of an unfinished one.
	TookOver bool `json:"tookOver,omitempty"`
	// Exposed reports that a master could have mounted the placed volumes.
	Exposed bool `json:"exposed,omitempty"`
	// Masters holds the instances that ran before that. Any other is a newcomer.
	Masters []string `json:"masters,omitempty"`
	// Discarding reports that a run is being undone before any downtime.
	Discarding bool   `json:"discarding,omitempty"`
	Outcome    string `json:"outcome,omitempty"`

	Options Options        `json:"options"`
	Checks  []check.Result `json:"checks"`
	Groups  []Group        `json:"groups"`
	// APIServerGroups stop with the masters, and get their sizes back after join.
	APIServerGroups []Group `json:"apiServerGroups,omitempty"`
	// APIServers reports whether there are API servers that outlive the masters.
	APIServers bool `json:"apiServers,omitempty"`
	// Placements says which volume each member gets.
	Placements []Placement `json:"placements"`
	// Absent holds the members that get none, because their zone is left out.
	Absent []volumes.Member `json:"absent,omitempty"`
	// Replaced holds every volume that the run retires, with its tags as they were.
	Replaced []Replaced `json:"replaced"`
	// Unjoined holds the workers that the data has no Node for, but not Karpenter's.
	// Until verification has listed the Nodes, it goes by their launch times.
	Unjoined []string `json:"unjoined,omitempty"`
	// DownSince is a time since which the API cannot have served, or zero. A worker
	// that was launched later has never registered, and so joins by itself.
	DownSince time.Time `json:"downSince,omitzero"`
	// TroubledDisks holds the pods' disks that the run leaves deleted or wrongly attached.
	// Until DisksCompared, it holds those that the plan found deleted and could not bring back.
	TroubledDisks []string `json:"troubledDisks,omitempty"`
	DisksCompared bool     `json:"disksCompared,omitempty"`
	// Notes holds what the operator was warned of along the way.
	Notes []string `json:"notes,omitempty"`

	key     string
	version store.Version
	// unconfirmed holds the digests of the saves that failed since, and may have taken effect.
	unconfirmed [][sha256.Size]byte
	// oldest marks the first journal in the store.
	oldest bool
}

// Visit is the beginning of a step.
type Visit struct {
	Step Step      `json:"step"`
	At   time.Time `json:"at"`
}

// Options are the operator's choices that outlive the command that made them.
type Options struct {
	Waivers            check.Waivers `json:"waivers,omitempty"`
	FixControlFiles    bool          `json:"fixControlFiles,omitempty"`
	ForceDetach        bool          `json:"forceDetach,omitempty"`
	InitializationRate int32         `json:"initializationRate,omitempty"`
	// LeaveOutZones are zones that have failed: nothing is made or awaited there.
	LeaveOutZones []string `json:"leaveOutZones,omitempty"`
}

// Group is an autoscaling group and the size that it returns to.
type Group struct {
	Name  string       `json:"name"`
	Zones []string     `json:"zones"`
	Size  masters.Size `json:"size"`
}

// NeverRegistered reports whether a worker was launched into the outage that the run ends.
func (j *Journal) NeverRegistered(launched time.Time) bool {
	return !j.DownSince.IsZero() && !launched.Before(j.DownSince.Truncate(time.Second)) // EC2 gives launch times in whole seconds.
}

// Step returns the step that the run is in.
func (j *Journal) Step() Step {
	if len(j.Trail) == 0 {
		return Preflight
	}
	return j.Trail[len(j.Trail)-1].Step
}

// Reached reports whether the run ever began step.
func (j *Journal) Reached(step Step) bool {
	return slices.ContainsFunc(j.Trail, func(v Visit) bool { return v.Step == step })
}

// LastBegan returns when the run last began step, or the zero time.
func (j *Journal) LastBegan(step Step) time.Time {
	for _, visit := range slices.Backward(j.Trail) {
		if visit.Step == step {
			return visit.At
		}
	}
	return time.Time{}
}

// Disruptive reports whether the masters may have been stopped, by this run or by
// the one that it took over from. Such a run cannot simply be discarded.
func (j *Journal) Disruptive() bool { return j.TookOver || j.Reached(Stop) }

// Unfinished reports whether the run has changes left to make.
func (j *Journal) Unfinished() bool { return j.Outcome == "" }

// Completed reports whether the run put its volumes in place.
func (j *Journal) Completed() bool { return j.Outcome == Verified || j.Outcome == Unverified }
